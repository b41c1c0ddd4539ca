#include "acl/user.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text/format.h"
#include "base/text/hex.h"

namespace ebb {
namespace {

constexpr size_t kHashSize = size_t{2} * SHA256_DIGEST_LENGTH;

bool IsHash(std::string_view text) {
  return text.size() == kHashSize &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Makes one rule of the words of each selector.
Expected<std::vector<std::string>, RuleError> JoinSelectors(Args words) {
  std::vector<std::string> rules;
  while (!words.empty()) {
    const std::string_view first = words.Take();
    std::string& rule = rules.emplace_back(first);
    while (rule.starts_with('(') && !rule.ends_with(')')) {
      if (words.empty())
        return std::unexpected(RuleError{RuleError::kUnclosed, std::string(first)});
      rule.append(" ").append(words.Take());
    }
  }
  return rules;
}

}  // namespace

std::string HashPassword(std::string_view password) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  const auto* bytes = reinterpret_cast<const unsigned char*>(password.data());
  // Going on would give every password the same hash.
  if (SHA256(bytes, password.size(), digest.data()) == nullptr) std::abort();
  return ToHex(digest);
}

User::User(std::string_view name, const RuleContext& context)
    : name_(name), selectors_{Selector(context.commands, context.all_channels)} {}

Expected<void, RuleError> User::Apply(Args rules, const RuleContext& context) {
  unrestricted_ = false;
  for (const std::string& rule : EBB_TRY(JoinSelectors(rules))) {
    if (const Status applied = ApplyOne(rule, context); !applied)
      return std::unexpected(RuleError{applied.error().text, rule});
  }
  unrestricted_ = std::ranges::any_of(selectors_, &Selector::AllowsEverything);
  return {};
}

Status User::ApplyOne(std::string_view rule, const RuleContext& context) {
  if (rule.empty()) return {};
  if (rule.find_first_of("><#!") == 0) return ChangePasswords(rule);
  if (rule.starts_with('(')) return AddSelector(rule.substr(1, rule.size() - 2), context);

  const auto is = [rule](std::string_view keyword) { return EqualsIgnoringCase(rule, keyword); };
  if (is("on") || is("off")) {
    enabled_ = is("on");
  } else if (is("nopass") || is("resetpass")) {
    takes_any_password_ = is("nopass");
    password_hashes_.clear();
  } else if (is("sanitize-payload") || is("skip-sanitize-payload")) {
    sanitizes_payloads_ = is("sanitize-payload");
  } else if (is("clearselectors")) {
    selectors_.erase(selectors_.begin() + 1, selectors_.end());
  } else if (is("reset")) {
    *this = User(name_, context);
  } else {
    return selectors_.front().Apply(rule);
  }
  return {};
}

Status User::ChangePasswords(std::string_view rule) {
  const char sign = rule.front();
  const std::string_view text = rule.substr(1);
  const std::string hash = sign == '>' || sign == '<' ? HashPassword(text) : std::string(text);
  if (!IsHash(hash)) {
    return Fail(
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal "
        "characters");
  }
  if (sign == '<' || sign == '!') {
    if (std::erase(password_hashes_, hash) > 0) return {};
    return Fail("The password you are trying to remove from the user does not exist");
  }
  if (std::ranges::count(password_hashes_, hash) == 0) password_hashes_.push_back(hash);
  takes_any_password_ = false;
  return {};
}

Status User::AddSelector(std::string_view rules, const RuleContext& context) {
  Selector selector(context.commands, context.all_channels);
  for (const std::string_view rule : SplitAtSpaces(rules)) {
    // Saved and read back, it would end the selector early.
    if (rule.ends_with(')')) return Fail(Selector::kBadSyntax);
    EBB_TRY(selector.Apply(rule));
  }
  selectors_.push_back(std::move(selector));
  return {};
}

bool User::AcceptsHash(std::string_view hash) const {
  bool known = takes_any_password_;
  for (const std::string& own : password_hashes_)
    known |= CRYPTO_memcmp(own.data(), hash.data(), kHashSize) == 0;
  return known && enabled_;
}

std::optional<Denial> User::Check(const Command& command, Args args) const {
  Denial nearest{Denial::Reason::kCommand};
  for (const Selector& selector : selectors_) {
    const std::optional<Denial> denial = selector.Check(command, args);
    if (!denial) return std::nullopt;
    nearest = std::max(nearest, *denial);
  }
  return nearest;
}

bool User::MayReadAnyKeyIn(const Command& command, Args args) const {
  return std::ranges::any_of(selectors_, [&](const Selector& selector) {
    return selector.AllowsEveryKey(use::kRead) && !selector.Check(command, args);
  });
}

bool User::MayListenTo(std::string_view channel, bool is_pattern) const {
  return std::ranges::any_of(selectors_, [&](const Selector& selector) {
    return selector.AllowsChannel(channel, is_pattern);
  });
}

std::vector<std::string_view> User::flag_names() const {
  std::vector<std::string_view> names = {enabled_ ? "on" : "off"};
  if (takes_any_password_) names.emplace_back("nopass");
  names.emplace_back(sanitizes_payloads_ ? "sanitize-payload" : "skip-sanitize-payload");
  return names;
}

std::string User::Describe() const {
  std::string text = Format("{} {}", name_, Join(flag_names(), " "));
  for (const std::string& hash : password_hashes_) text += " #" + hash;
  text += ' ' + selectors_.front().Describe();
  for (const Selector& selector : selectors().subspan(1)) text += " (" + selector.Describe() + ')';
  return text;
}

}  // namespace ebb
