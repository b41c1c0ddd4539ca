// DUMP, RESTORE and MIGRATE: one key's value, on its way between servers.
#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "admin/context.h"
#include "commands/lifetime.h"
#include "keyspace/keyspace.h"
#include "net/blocking_client.h"
#include "persist/rdb/payload.h"

namespace ebb {
namespace dump_commands {
namespace {

Status Dump(Call& call) {
  const Entry* entry = call.db.Read(call.key(1));
  return entry != nullptr ? call.reply.Bulk(rdb::DumpValue(*entry, call.config))
                          : call.reply.Null();
}

struct RestoreOptions {
  bool replace = false;
  TimeForm form = TimeForm::kMillisFromNow;
  std::optional<int64_t> idle_seconds;
  std::optional<int64_t> use_count;
};

Result<RestoreOptions> ParseRestore(Args args) {
  RestoreOptions how;
  while (!args.empty()) {
    if (args.Eat("REPLACE")) {
      how.replace = true;
    } else if (args.Eat("ABSTTL")) {
      how.form = TimeForm::kUnixMillis;
    } else if (!how.use_count && args.Eat("IDLETIME", 1)) {
      how.idle_seconds = EBB_TRY(ToInteger(args.Take()));
      if (how.idle_seconds < 0) return Fail("ERR Invalid IDLETIME value, must be >= 0");
    } else if (!how.idle_seconds && args.Eat("FREQ", 1)) {
      how.use_count = EBB_TRY(ToInteger(args.Take()));
      if (!std::in_range<uint8_t>(*how.use_count)) {
        return Fail("ERR Invalid FREQ value, must be >= 0 and <= 255");
      }
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return how;
}

Result<Deadline> ParseLife(const Call& call, TimeForm form) {
  const int64_t amount = EBB_TRY(ToInteger(call.args[2]));
  if (amount < 0) return Fail("ERR Invalid TTL value, must be >= 0");
  if (amount == 0) return kNever;
  if (const std::optional<Deadline> deadline = ToDeadline(amount, form, call.now)) return *deadline;
  return Fail(errors::kInvalidExpireTime, call.command.name);
}

// With an absolute deadline, and a payload that as many replicas as possible can read.
void JournalRestore(Call& call, const Entry& entry, TimeForm form) {
  std::vector<std::string_view> words(call.args.begin(), call.args.end());
  words[0] = "RESTORE";  // It may have come as RESTORE-ASKING.
  std::optional<NumberText> when;
  if (entry.deadline() != kNever && IsRelative(form)) {
    words[2] = when.emplace(entry.deadline().unix_ms());
    words.emplace_back("ABSTTL");
  }
  std::string payload;
  if (rdb::VersionOfPayload(words[3]) > rdb::Version::kRedis50) {
    words[3] = payload = rdb::DumpValue(entry, call.config);
  }
  call.JournalWords(Args(words));
}

Status Restore(Call& call) {
  const RestoreOptions how = EBB_TRY(ParseRestore(call.args.From(4)));
  KeyWriter key = call.Write(1);
  if (key.exists() && !how.replace) return Fail("BUSYKEY Target key name already exists.");
  Deadline deadline = EBB_TRY(ParseLife(call, how.form));
  if (deadline != kNever && IsRelative(how.form)) deadline = key.ChooseDeadline(deadline, true);
  Table aside(call.storage(), Table::Role::kMembers);
  EntryRef value = aside.Find(call.key(1));
  if (const Outcome<> restored = rdb::RestoreValue(call.args[3], call.config, value); !restored) {
    return call.FailWith(restored.error());
  }

  if (call.ExpiresAtOnce(deadline)) {
    ExpireOnArrival(call, key, call.config.lazyfree_lazy_server_del);
    return call.reply.Ok();
  }
  value.SetDeadline(deadline);
  EntryRef& ref = key.Overwrite();
  ref.AssignMoved(value);
  key.Commit({"restore", EventClass::kGeneric});
  const Usage& usage = call.db.keyspace().usage();
  if (how.idle_seconds) usage.SetIdleSeconds(ref.entry(), *how.idle_seconds);
  if (how.use_count) usage.SetUseCount(ref.entry(), *how.use_count);
  if (call.journalling()) JournalRestore(call, ref.entry(), how.form);
  return call.reply.Ok();
}

struct MigrateOptions {
  bool copy = false;
  bool replace = false;
  std::vector<std::string_view> login;  // The whole of an AUTH command.
  KeySpec::Range keys = {3, 4};
};

Result<MigrateOptions> ParseMigrate(Args all) {
  MigrateOptions how;
  for (Args args = all.From(6); !args.empty();) {
    if (args.Eat("COPY")) {
      how.copy = true;
    } else if (args.Eat("REPLACE")) {
      how.replace = true;
    } else if (args.Eat("AUTH", 1)) {
      how.login = {"AUTH", args.Take()};
    } else if (args.Eat("AUTH2", 2)) {
      how.login = {"AUTH", args.Take(), args.Take()};
    } else if (!args.Eat("KEYS")) {
      return Fail(errors::kSyntax);
    } else if (!all[3].empty()) {
      return Fail(
          "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string");
    } else {
      how.keys = {all.size() - args.size(), all.size()};
      break;
    }
  }
  return how;
}

void FindMigratedKeys(Args args, KeyVisitor visit) {
  const KeySpec::Range keys = ParseMigrate(args).value_or(MigrateOptions()).keys;
  for (size_t index = keys.begin; index < keys.end; ++index) visit(index, use::kReadAndDelete);
}

bool IsPassword(const AdminCall& call, size_t index) {
  constexpr size_t kFirstOption = 6;
  const auto follows = [&](size_t distance, std::string_view keyword) {
    return index >= kFirstOption + distance &&
           EqualsIgnoringCase(call.args[index - distance], keyword);
  };
  return follows(1, "AUTH") || follows(1, "AUTH2") || follows(2, "AUTH2");
}

// Gives the indexes of the keys that exist.
std::vector<size_t> QueueRestores(Call& call, const MigrateOptions& how, BlockingClient& target) {
  std::vector<size_t> sent;
  for (size_t index = how.keys.begin; index < how.keys.end; ++index) {
    const Entry* entry = call.db.Read(call.key(index));
    if (entry == nullptr) continue;
    const Deadline deadline = entry->deadline();
    const NumberText life(deadline == kNever ? 0
                                             : std::max<Instant>(deadline.unix_ms() - call.now, 1));
    const std::string payload = rdb::DumpValue(*entry, call.config);
    const std::array<std::string_view, 5> words = {"RESTORE", call.args[index], life, payload,
                                                   "REPLACE"};
    target.Queue(Args(words).first(how.replace ? 5 : 4));
    sent.push_back(index);
  }
  return sent;
}

// Fails with the reply for our own client.
Status AwaitSuccess(const Call& call, BlockingClient& target) {
  const std::string line = EBB_TRY(target.ReadLine());
  if (line.starts_with('+')) return {};
  return call.FailWith("ERR Target instance replied with error: " +
                       line.substr(line.empty() ? 0 : 1));
}

// As in Redis, the server waits for the target, so that a key is never in both places or neither.
Status Migrate(AdminCall& call) {
  const MigrateOptions how = EBB_TRY(ParseMigrate(call.args));
  const int64_t timeout = std::min<int64_t>(EBB_TRY(ToInteger(call.args[5])), INT32_MAX);
  EBB_TRY(ToInteger(call.args[4]));
  BlockingClient target(std::chrono::milliseconds(timeout > 0 ? timeout : 1000));
  bool has_keys = false;
  for (size_t index = how.keys.begin; index < how.keys.end; ++index) {
    has_keys |= call.db.Peek(call.key(index)) != nullptr;
  }
  if (!has_keys) return call.reply.Simple("NOKEY");

  // No key is sent until it is sure to reach the right database.
  EBB_TRY(target.Connect(std::string(call.args[1]), std::string(call.args[2]),
                         call.admin.tls.for_migration()));
  if (!how.login.empty()) target.Queue(how.login);
  target.Queue(std::array<std::string_view, 2>{"SELECT", call.args[4]});
  if (!how.login.empty()) EBB_TRY(AwaitSuccess(call, target));
  EBB_TRY(AwaitSuccess(call, target));

  std::string first_error;
  std::vector<std::string_view> deletion = {"DEL"};
  for (const size_t index : QueueRestores(call, how, target)) {
    const Status restored = AwaitSuccess(call, target);
    if (!restored && first_error.empty()) first_error = restored.error().Message();
    if (KeyWriter key = call.Write(index); restored && !how.copy && key.exists()) {
      key.Erase();
      deletion.push_back(call.args[index]);
    }
  }
  if (deletion.size() > 1) call.JournalWords(Args(deletion));
  if (!first_error.empty()) return call.FailWith(first_error);
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "dump", .run = Dump, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kOnlyLooks, .acl = Acl::kKeyspace,
     .syntax = "key", .summary = "Gives a value in the form that RESTORE takes."},
    {.name = "restore", .run = Restore, .arity = AtLeast(4), .keys = KeyAt(1, use::kOverwrite),
     .flags = kWrite | kDenyOom | kCarriesPayload, .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
     .summary = "Makes a key from what DUMP gave, on Ebb, Redis or Valkey."},
    {.name = "restore-asking", .run = Restore, .arity = AtLeast(4),
     .keys = KeyAt(1, use::kOverwrite), .flags = kWrite | kDenyOom,
     .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
     .summary = "RESTORE, as it stands in the log and stream of a cluster's node."},
    {.name = "migrate", .run = Migrate, .arity = AtLeast(6),
     .keys = KeyAt(3, use::kReadAndDelete), .find_keys = FindMigratedKeys,
     .flags = kWrite | kOnlyLooks, .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "host port key destination-db timeout [COPY] [REPLACE] "
               "[AUTH password | AUTH2 username password] [KEYS key [key ...]]",
     .summary = "Moves keys to another server, while every client waits.", .is_secret = IsPassword},
};
// clang-format on

}  // namespace
}  // namespace dump_commands

std::span<const Command> DumpCommands() { return dump_commands::kRows; }

}  // namespace ebb
