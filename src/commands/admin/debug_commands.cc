// DEBUG: levers for test suites. It is off unless enable-debug-command says otherwise.

#include <algorithm>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "admin/context.h"
#include "base/log.h"
#include "base/text/format.h"
#include "commands/admin/data_digest.h"
#include "commands/admin/persistence_commands.h"
#include "commands/keys/db_index.h"
#include "commands/string/strings.h"
#include "persist/rdb/payload.h"
#include "types/encoding.h"
#include "types/members/member_table.h"

namespace ebb {
namespace debug_commands {
namespace {

Status Sleep(Call& call) {
  std::this_thread::sleep_for(EBB_TRY(ParseTimeoutSeconds(call.args[2])));
  return call.reply.Ok();
}

Status SetActiveExpire(Call& call) {
  call.partition.expirer.set_enabled(EBB_TRY(ToInteger(call.args[2])) != 0);
  return call.reply.Ok();
}

Status Log(Call& call) {
  log::Warning("DEBUG LOG: {}", call.args[2]);
  return call.reply.Ok();
}

template <bool Config::* kFlag>
Status SetFlag(AdminCall& call) {
  call.admin.env.settings.config().*kFlag = EBB_TRY(ToInteger(call.args[2])) != 0;
  return call.reply.Ok();
}

Status SendError(Call& call) { return Fail("{}", call.args[2]); }

// For a lever of machinery that Ebb lacks.
Status Ignore(Call& call) { return call.reply.Ok(); }

Status ChangeReplicationId(AdminCall& call) {
  History& history = call.admin.replication.history;
  history.id = call.storage().random.HexDigits(kReplicationIdSize);
  history.ancestor.reset();
  return call.reply.Ok();
}

// Each key is journalled as a SET, so that replicas and the log agree.
Status Populate(AdminCall& call) {
  if (call.args.size() > 5) return call.FailSubcommand();
  const int64_t count = EBB_TRY(ToIntegerIn(call.args[2], 0, INT64_MAX, errors::kNotPositive));
  const std::string_view prefix = call.args.size() > 3 ? call.args[3] : "key";
  const int64_t size = call.args.size() > 4
                           ? EBB_TRY(ToIntegerIn(call.args[4], 0, INT64_MAX, errors::kNotPositive))
                           : 0;
  if (call.admin.state.loading) return Fail(errors::kLoadingData);
  EBB_TRY(CheckStringSize(call, size, 0));
  EBB_TRY(call.admin.dispatcher.admission.CheckEffects(call.client, kWrite | kDenyOom));
  for (int64_t number = 0; number < count; ++number) {
    const std::string name = Format("{}:{}", prefix, number);
    KeyWriter key = call.db.Write(call.storage().hash(name));
    if (key.exists()) continue;
    std::string value = Format("value:{}", number);
    if (size != 0) value.resize(size);
    StoreString(call, key, value, {});
  }
  return call.reply.Ok();
}

// A key that is due is found, too.
Result<const Entry*> FindKey(const Call& call) {
  call.db.keyspace().RevealMembers();
  const Entry* entry = call.db.table().Get(call.key(2));
  if (entry == nullptr) return Fail(errors::kNoSuchKey);
  return entry;
}

Status DescribeObject(Call& call) {
  constexpr size_t kTagVersionAndChecksum = 11;
  const Entry& entry = *EBB_TRY(FindKey(call));
  std::string text = Format("Value at:{} refcount:1 encoding:{} serializedlength:{} memory:{}",
                            static_cast<const void*>(&entry), EncodingOf(entry),
                            rdb::DumpValue(entry, call.config).size() - kTagVersionAndChecksum,
                            entry.MemoryUsage(0));
  const Usage& usage = call.db.keyspace().usage();
  if (const auto idle = usage.IdleSeconds(entry))
    text += Format(" lru:{} lru_seconds_idle:{}", usage.seconds() - *idle, *idle);
  return call.reply.Simple(text);
}

Replied Describe(Reply& reply, const Table& table) {
  return reply.Text(
      Format(" table size: {}\n number of elements: {}\n", table.bucket_count(), table.size()));
}

Status DescribeDbTable(Call& call) {
  return Describe(call.reply, EBB_TRY(ParseDb(call, call.args[2]))->table());
}

Status DescribeMemberTable(Call& call) {
  const Entry& entry = *EBB_TRY(FindKey(call));
  const auto* members =
      entry.holds_object() ? dynamic_cast<const MemberTable*>(&entry.object()) : nullptr;
  if (members == nullptr)
    return Fail("ERR The value stored at the specified key is not represented using an hash table");
  return Describe(call.reply, members->table());
}

Status DigestData(Call& call) {
  call.partition.keyspace.RevealMembers();
  return call.reply.Simple(DigestOfData(call.partition.keyspace));
}

Status DigestValues(Call& call) {
  call.partition.keyspace.RevealMembers();
  call.reply.Array(call.args.size() - 2);
  for (size_t i = 2; i < call.args.size(); ++i)
    call.reply.Simple(DigestOfValue(call.db.table().Get(call.key(i)), call.config));
  return {};
}

Replied CountToThree(Reply& reply, Aggregate kind) {
  reply.Begin(kind, 3);
  for (int number = 0; number < 3; ++number) {
    reply.Integer(number);
    if (kind == Aggregate::kMap) reply.Bool(number == 1);
  }
  return {};
}

Replied SampleAttribute(Reply& reply) {
  if (reply.resp3()) {
    reply.Begin(Aggregate::kAttribute, 1);
    reply.Field("key-popularity").Array(2);
    reply.Field("key:123").Integer(90);
  }
  return reply.Bulk("Some real reply following the attribute");
}

Status SamplePush(Call& call) {
  if (!call.reply.resp3()) return Fail("ERR RESP2 is not supported by this command");
  Reply& push = call.client.Interject();
  push.Push(2);
  push.Field("server-cpu-usage").Integer(42);
  return call.reply.Bulk("Some real reply following the push reply");
}

// A value of each type in the protocol. Client libraries' tests expect these very ones.
Status SampleReply(Call& call) {
  Args type = call.args.From(2);
  Reply& reply = call.reply;
  if (type.Eat("string")) return reply.Bulk("Hello World");
  if (type.Eat("integer")) return reply.Integer(12345);
  if (type.Eat("double")) return reply.Decimal("3.141");
  if (type.Eat("bignum")) return reply.BigNumber("1234567999999999999999999999999999999");
  if (type.Eat("null")) return reply.Null();
  if (type.Eat("array")) return CountToThree(reply, Aggregate::kArray);
  if (type.Eat("set")) return CountToThree(reply, Aggregate::kSet);
  if (type.Eat("map")) return CountToThree(reply, Aggregate::kMap);
  if (type.Eat("attrib")) return SampleAttribute(reply);
  if (type.Eat("push")) return SamplePush(call);
  if (type.Eat("verbatim")) return reply.Text("This is a verbatim\nstring");
  if (type.Eat("true")) return reply.Bool(true);
  if (type.Eat("false")) return reply.Bool(false);
  return Fail(
      "ERR Wrong protocol type name. Please use one of the following: "
      "string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false");
}

Status Help(Call& call) {
  call.reply.Array(2);
  call.reply.Simple("DEBUG <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
  return call.reply.Simple(call.command.syntax);
}

// Not in the command table, because Redis's DEBUG is one command to COMMAND and to ACLs.
constexpr Command kLevers[] = {
    {.name = "sleep", .run = Sleep, .arity = 3},
    {.name = "set-active-expire", .run = SetActiveExpire, .arity = 3},
    {.name = "log", .run = Log, .arity = 3},
    {.name = "object", .run = DescribeObject, .arity = 3},
    {.name = "protocol", .run = SampleReply, .arity = 3},
    {.name = "reload", .run = DebugReload, .arity = AtLeast(2)},
    {.name = "loadaof", .run = DebugLoadLog, .arity = 2},
    {.name = "populate", .run = Populate, .arity = AtLeast(3)},
    {.name = "digest", .run = DigestData, .arity = 2},
    {.name = "digest-value", .run = DigestValues, .arity = AtLeast(2)},
    {.name = "htstats", .run = DescribeDbTable, .arity = AtLeast(3)},
    {.name = "htstats-key", .run = DescribeMemberTable, .arity = AtLeast(3)},
    {.name = "error", .run = SendError, .arity = 3},
    {.name = "change-repl-id", .run = ChangeReplicationId, .arity = 2},
    {.name = "set-disable-deny-scripts", .run = SetFlag<&Config::scripts_may_debug>, .arity = 3},
    {.name = "set-skip-checksum-validation",
     .run = SetFlag<&Config::ignore_payload_checksums>,
     .arity = 3},
    {.name = "help", .run = Help, .arity = 2},

    {.name = "dict-resizing", .run = Ignore, .arity = 3},
    {.name = "keysizes-hist-assert", .run = Ignore, .arity = 3},
    {.name = "allocsize-slots-assert", .run = Ignore, .arity = 3},
    {.name = "pause-cron", .run = Ignore, .arity = 3},
    {.name = "quicklist-packed-threshold", .run = Ignore, .arity = 3},
    {.name = "reply-copy-avoidance", .run = Ignore, .arity = 3},
    {.name = "replybuffer", .run = Ignore, .arity = 4},
};

Status Debug(AdminCall& call) {
  if (!call.client.IsIn(call.config.enable_debug_command)) {
    return Fail(
        "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", "
        "you can run it from a local connection, otherwise you need to set this option in the "
        "configuration file, and then restart the server.");
  }
  for (const Command& lever : kLevers) {
    if (EqualsIgnoringCase(call.args[1], lever.name) && lever.Takes(call.args.size()))
      return lever.run(call);
  }
  return call.FailSubcommand();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "debug", .run = Debug, .arity = AtLeast(2),
     .flags = kAdmin | kNoScript | kLoading | kStale | kDebugging,
     .syntax = "<SLEEP seconds | SET-ACTIVE-EXPIRE flag | LOG message | OBJECT key | PROTOCOL "
               "type | RELOAD [NOSAVE] [NOFLUSH] [MERGE] | LOADAOF | POPULATE count [prefix [size]] "
               "| DIGEST | DIGEST-VALUE [key [key ...]] | HTSTATS db | HTSTATS-KEY key | ERROR text "
               "| CHANGE-REPL-ID | SET-DISABLE-DENY-SCRIPTS flag | SET-SKIP-CHECKSUM-VALIDATION "
               "flag | HELP>",
     .summary = "Serves test suites. Needs enable-debug-command."},
};
// clang-format on

}  // namespace
}  // namespace debug_commands

std::span<const Command> DebugCommands() { return debug_commands::kRows; }

}  // namespace ebb
