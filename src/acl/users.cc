// Where the users come from, and how they change.
#include <algorithm>
#include <cassert>
#include <utility>

#include "acl/access_control.h"
#include "base/file.h"
#include "base/log.h"

namespace ebb {
namespace {

constexpr size_t kMaxFileBytes = 16 << 20;

void ApplyValid(User& user, std::initializer_list<std::string_view> rules,
                const RuleContext& context) {
  [[maybe_unused]] const auto applied = user.Apply(Args(rules.begin(), rules.size()), context);
  assert(applied);
}

}  // namespace

AccessControl::AccessControl(Env& env, Sessions& sessions, const Partition& partition)
    : env_(env),
      sessions_(sessions),
      partition_(partition),
      default_user_(std::make_shared<User>(StockUser())) {
  users_.emplace(kDefaultUser, default_user_);
}

const User* AccessControl::Find(std::string_view name) const {
  const auto found = users_.find(name);
  return found == users_.end() ? nullptr : found->second.get();
}

Expected<void, RuleError> AccessControl::SetUser(std::string_view name, Args rules) {
  const User* old = Find(name);
  User user = old != nullptr ? *old : User(name, context());
  EBB_TRY(user.Apply(rules, context()));
  Put(std::move(user));
  if (old != nullptr) ReviewClients();
  return {};
}

bool AccessControl::DeleteUser(std::string_view name) {
  const auto found = users_.find(name);
  if (found == users_.end()) return false;
  Revoke(found);
  ReviewClients();
  return true;
}

Outcome<> AccessControl::Start() {
  const Config& config = env_.config;
  if (config.aclfile.empty()) Adopt(EBB_TRY(ParseUserLines(config.users, context())));
  else if (config.users.empty()) EBB_TRY(LoadFile());
  else return Problem("users may be declared in the aclfile or by user lines, but not by both");

  if (!config.requirepass.empty() && default_user_->Describe() != StockUser().Describe())
    log::Warning("requirepass is ignored, because the default user is declared");
  return {};
}

Outcome<> AccessControl::LoadFile() {
  const Config& config = env_.config;
  const Outcome<std::string> text = ReadFile(config.aclfile, kMaxFileBytes);
  if (!text) return Problem("Error loading ACLs: " + text.error());
  Adopt(EBB_TRY(ParseAclFile(*text, config.aclfile, context())));
  return {};
}

Outcome<> AccessControl::SaveFile() const {
  std::string text;
  for (const auto& [name, user] : users_) text += "user " + user->Describe() + '\n';
  return ReplaceFile(env_.config.aclfile, text);
}

void AccessControl::UpdateUserLines() {
  if (!env_.config.aclfile.empty()) return;
  std::vector<std::vector<std::string>>& lines = env_.settings.config().users;
  const Roster declared = ParseUserLines(lines, context()).value_or(Roster());
  const std::string stock = StockUser().Describe();

  // A line that is still true stays as its author wrote it.
  std::erase_if(lines, [&](const std::vector<std::string>& line) {
    const User* user = Find(line.front());
    const auto was = declared.find(line.front());
    return user == nullptr || was == declared.end() || was->second.Describe() != user->Describe();
  });
  for (const auto& [name, user] : users_) {
    const std::string description = user->Describe();
    // A needless line for the default user would override a later edit of requirepass.
    if (description == stock) continue;
    if (std::ranges::any_of(lines, [&](const auto& line) { return line.front() == name; }))
      continue;
    const std::vector<std::string_view> words = SplitAtSpaces(description);
    lines.emplace_back(words.begin(), words.end());
  }
}

RuleContext AccessControl::context() const {
  return {env_.commands, env_.config.acl_pubsub_default == InitialChannels::kAll};
}

User AccessControl::StockUser() const {
  User user(kDefaultUser, context());
  ApplyValid(user, {"on", "~*", "&*", "+@all"}, context());
  ApplyRequirepass(user);
  return user;
}

void AccessControl::ApplyRequirepass(User& user) const {
  const std::string& password = env_.config.requirepass;
  ApplyValid(user, {"resetpass", password.empty() ? "nopass" : '>' + password}, context());
}

void AccessControl::Put(User user) {
  std::shared_ptr<User>& shared = users_[user.name()];
  if (shared == nullptr) shared = std::make_shared<User>(std::move(user));
  else *shared = std::move(user);
}

// A client that deletes its own user may still have the rest of a transaction to run.
void AccessControl::Revoke(Users::const_iterator place) {
  ApplyValid(*place->second, {"reset"}, context());
  users_.erase(place);
}

void AccessControl::Adopt(Roster roster) {
  roster.emplace(kDefaultUser, StockUser());
  for (auto next = users_.begin(); next != users_.end();) {
    const auto place = next++;
    if (!roster.contains(place->first)) Revoke(place);
  }
  for (auto& [name, user] : roster) Put(std::move(user));
  ReviewClients();
}

}  // namespace ebb
