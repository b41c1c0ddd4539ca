// ACL: users and their permissions.
#include <openssl/rand.h>

#include <algorithm>
#include <span>
#include <vector>

#include "admin/context.h"
#include "base/log.h"
#include "base/text/format.h"
#include "base/text/hex.h"
#include "catalog/flag_names.h"

namespace ebb {
namespace acl_commands {
namespace {

Status SetUser(AdminCall& call) {
  if (const Status valid = CheckUserName(call.args[2]); !valid)
    return Fail("ERR {}", valid.error().text);
  const auto applied = call.admin.acl.SetUser(call.args[2], call.args.From(3));
  if (applied) return call.reply.Ok();
  const auto& [why, rule] = applied.error();
  if (why == std::string_view(RuleError::kUnclosed)) {
    return call.FailWith(
        Format("ERR Unmatched parenthesis in acl selector starting at '{}'.", rule));
  }
  return call.FailWith(Format("ERR Error in ACL SETUSER modifier '{}': {}", rule, why));
}

void WritePermissions(const Selector& selector, Reply& reply) {
  reply.Field("commands").Bulk(selector.DescribeCommands());
  reply.Field("keys").Bulk(selector.DescribeKeys());
  reply.Field("channels").Bulk(selector.DescribeChannels());
}

Status GetUser(AdminCall& call) {
  Reply& reply = call.reply;
  const User* user = call.admin.acl.Find(call.args[2]);
  if (user == nullptr) return reply.Null();
  reply.Map(6);
  const std::vector<std::string_view> flags = user->flag_names();
  reply.Field("flags").Set(flags.size());
  for (const std::string_view flag : flags) reply.Bulk(flag);
  reply.Field("passwords").BulkArray(user->password_hashes());
  WritePermissions(user->selectors().front(), reply);
  const std::span<const Selector> others = user->selectors().subspan(1);
  reply.Field("selectors").Array(others.size());
  for (const Selector& selector : others) {
    reply.Map(3);
    WritePermissions(selector, reply);
  }
  return {};
}

Status DelUser(AdminCall& call) {
  const Args names = call.args.From(2);
  if (std::ranges::count(names, kDefaultUser) > 0)
    return Fail("ERR The 'default' user cannot be removed");
  int64_t deleted = 0;
  for (const std::string_view name : names) deleted += call.admin.acl.DeleteUser(name) ? 1 : 0;
  return call.reply.Integer(deleted);
}

Status List(AdminCall& call) {
  const AccessControl::Users& users = call.admin.acl.users();
  call.reply.Array(users.size());
  for (const auto& [name, user] : users) call.reply.Bulk("user " + user->Describe());
  return {};
}

Status ListNames(AdminCall& call) {
  const AccessControl::Users& users = call.admin.acl.users();
  call.reply.Array(users.size());
  for (const auto& [name, user] : users) call.reply.Bulk(name);
  return {};
}

Status WhoAmI(Call& call) { return call.reply.Bulk(call.client.user->name()); }

Status Categories(Call& call) {
  if (call.args.size() > 3) return call.FailSubcommand();
  if (call.args.size() == 2) return call.reply.BulkArray(CategoryNames());
  const Flags<Acl> category = FindCategory(call.args[2]);
  if (category.empty()) return Fail("ERR Unknown category '{}'", call.args[2].substr(0, 128));
  std::vector<std::string_view> names;
  for (const Command& command : call.commands().rows()) {
    if (command.categories().HasAny(category)) names.push_back(command.name);
  }
  return call.reply.BulkArray(names);
}

Status GeneratePassword(Call& call) {
  if (call.args.size() > 3) return call.FailSubcommand();
  const int64_t bits = call.args.size() == 3 ? EBB_TRY(ToInteger(call.args[2])) : 256;
  if (bits <= 0 || bits > 4096) {
    return Fail(
        "ERR ACL GENPASS argument must be the number of bits for the output password, a positive "
        "number up to 4096");
  }
  std::vector<unsigned char> bytes((bits + 7) / 8);
  if (RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) != 1)
    return Fail("ERR The system gave no random bytes");
  return call.reply.Bulk(ToHex(bytes).substr(0, (bits + 3) / 4));
}

void WriteRecord(const DenialLog::Record& record, Instant now, Reply& reply) {
  constexpr std::string_view kReasons[] = {"command", "key", "channel", "auth", "tls-cert"};
  reply.Map(10);
  reply.Field("count").Integer(record.count);
  reply.Field("reason").Bulk(kReasons[static_cast<size_t>(record.reason)]);
  reply.Field("context").Bulk(record.context);
  reply.Field("object").Bulk(record.object);
  reply.Field("username").Bulk(record.user_name);
  reply.Field("age-seconds").Double(static_cast<double>(now - record.updated_at) / 1000);
  reply.Field("client-info").Bulk(record.client_info);
  reply.Field("entry-id").Integer(record.id);
  reply.Field("timestamp-created").Integer(record.created_at);
  reply.Field("timestamp-last-updated").Integer(record.updated_at);
}

Status Log(AdminCall& call) {
  if (call.args.size() > 3) return call.FailSubcommand();
  DenialLog& denials = call.admin.acl.denials;
  Args words = call.args.From(2);
  if (words.Eat("RESET")) {
    denials.Clear();
    return call.reply.Ok();
  }
  const int64_t wanted = words.empty() ? 10 : EBB_TRY(ToInteger(words.front()));
  const size_t count = std::clamp<int64_t>(wanted, 0, std::ssize(denials.records()));
  call.reply.Array(count);
  for (size_t i = 0; i < count; ++i) WriteRecord(denials.records()[i], call.now, call.reply);
  return {};
}

Status DryRun(AdminCall& call) {
  const User* user = call.admin.acl.Find(call.args[2]);
  if (user == nullptr) return Fail("ERR User '{}' not found", call.args[2]);
  const Args words = call.args.From(3);
  const Command* command = call.commands().Resolve(words);
  if (command == nullptr) return Fail("ERR Command '{}' not found", words.front());
  EBB_TRY(call.admin.dispatcher.admission.CheckForm({command, words}));
  const std::optional<Denial> denial = user->Check(*command, words);
  if (!denial) return call.reply.Ok();
  return call.reply.Bulk(Explain(*denial, *user, *command, words, /*in_full=*/true));
}

Status RequireFile(const Config& config) {
  if (!config.aclfile.empty()) return {};
  return Fail(
      "ERR This Redis instance is not configured to use an ACL file. You may want to specify users "
      "via the ACL SETUSER command and then issue a CONFIG REWRITE (assuming you have a Redis "
      "configuration file set) in order to store users in the Redis configuration.");
}

Status Load(AdminCall& call) {
  EBB_TRY(RequireFile(call.config));
  const Outcome<> loaded = call.admin.acl.LoadFile();
  if (loaded) return call.reply.Ok();
  return call.FailWith(Format(
      "ERR {}. WARNING: ACL errors detected, no change to the previously active ACL rules was "
      "performed",
      loaded.error()));
}

Status Save(AdminCall& call) {
  EBB_TRY(RequireFile(call.config));
  const Outcome<> saved = call.admin.acl.SaveFile();
  if (saved) return call.reply.Ok();
  log::Warning("ACL SAVE failed: {}", saved.error());
  return Fail(
      "ERR There was an error trying to save the ACLs. Please check the server logs for more "
      "information");
}

template <size_t kFirst>
bool IsSecretFrom(const AdminCall& /*call*/, size_t index) {
  return index >= kFirst;
}

constexpr Flags<CommandFlag> kAnyone = kNoScript | kLoading | kStale;
constexpr Flags<CommandFlag> kOperator = kAnyone | kAdmin;

// clang-format off
constexpr Command kRows[] = {
    {.name = "acl", .arity = AtLeast(2), .summary = "Manages users and their permissions."},
    {.name = "acl|setuser", .run = SetUser, .arity = AtLeast(3), .flags = kOperator,
     .syntax = "username [rule [rule ...]]",
     .summary = "Makes or changes a user, by all of the rules or none.",
     .is_secret = IsSecretFrom<2>},
    {.name = "acl|getuser", .run = GetUser, .arity = 3, .flags = kOperator,
     .syntax = "username", .summary = "Gives a user's flags, password hashes and permissions.",
     .is_secret = IsSecretFrom<2>},
    {.name = "acl|deluser", .run = DelUser, .arity = AtLeast(3), .flags = kOperator,
     .syntax = "username [username ...]", .summary = "Removes users, and closes their connections.",
     .is_secret = IsSecretFrom<2>},
    {.name = "acl|list", .run = List, .arity = 2, .flags = kOperator,
     .summary = "Gives each user as a line of an ACL file."},
    {.name = "acl|users", .run = ListNames, .arity = 2, .flags = kOperator,
     .summary = "Names the users."},
    {.name = "acl|whoami", .run = WhoAmI, .arity = 2, .flags = kAnyone,
     .summary = "Names this connection's user."},
    {.name = "acl|cat", .run = Categories, .arity = AtLeast(2), .flags = kAnyone,
     .syntax = "[category]", .summary = "Names the categories, or the commands in one."},
    {.name = "acl|genpass", .run = GeneratePassword, .arity = AtLeast(2), .flags = kAnyone,
     .syntax = "[bits]", .summary = "Makes up a password, of 256 random bits unless told."},
    {.name = "acl|log", .run = Log, .arity = AtLeast(2), .flags = kOperator,
     .syntax = "[count|RESET]",
     .summary = "Gives the latest refused commands and logins, or forgets them."},
    {.name = "acl|dryrun", .run = DryRun, .arity = AtLeast(4), .flags = kOperator,
     .syntax = "username command [arg [arg ...]]",
     .summary = "Says whether a user may run a command, without running it.",
     .is_secret = IsSecretFrom<4>},
    {.name = "acl|load", .run = Load, .arity = 2, .flags = kOperator,
     .summary = "Replaces the users with those of the ACL file, unless it has a fault."},
    {.name = "acl|save", .run = Save, .arity = 2, .flags = kOperator,
     .summary = "Writes the users to the ACL file."},
};
// clang-format on

}  // namespace
}  // namespace acl_commands

std::span<const Command> AclCommands() { return acl_commands::kRows; }

}  // namespace ebb
