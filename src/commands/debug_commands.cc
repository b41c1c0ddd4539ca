// DEBUG: levers for test suites. It is off unless enable-debug-command says otherwise.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <thread>
#include <utility>

#include "base/log.h"
#include "commands/persistence_commands.h"
#include "engine/engine.h"
#include "types/encoding.h"

namespace ebb {
namespace {

Status Sleep(Call& call) {
  std::this_thread::sleep_for(EBB_TRY(ParseTimeoutSeconds(call.args[2])));
  return call.reply.Ok();
}

Status SetActiveExpire(Call& call) {
  call.engine.expirer.set_enabled(EBB_TRY(ToInteger(call.args[2])) != 0);
  return call.reply.Ok();
}

Status Log(Call& call) {
  log::Warning("DEBUG LOG: {}", call.args[2]);
  return call.reply.Ok();
}

// It shows a key that is due, too.
Status DescribeObject(Call& call) {
  const Entry* entry = call.db.table().Get(call.key(2));
  if (entry == nullptr) return Fail(errors::kNoSuchKey);
  return call.reply.Simple(fmt::format("Value at:{} refcount:1 encoding:{} memory:{}",
                                       fmt::ptr(entry), EncodingOf(*entry), entry->MemoryUsage(0)));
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
    {.name = "help", .run = Help, .arity = 2},
};

Status Debug(Call& call) {
  if (!call.client.IsIn(call.config.enable_debug_command)) {
    return Fail(
        "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", "
        "you "
        "can run it from a local connection, otherwise you need to set this option in the "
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
     .flags = kAdmin | kNoScript | kLoading | kStale,
     .syntax = "<SLEEP seconds | SET-ACTIVE-EXPIRE flag | LOG message | OBJECT key | PROTOCOL "
               "type | RELOAD [NOSAVE] | LOADAOF | HELP>", .summary = "Serves test suites. Needs enable-debug-command."},
};
// clang-format on

}  // namespace

std::span<const Command> DebugCommands() { return kRows; }

}  // namespace ebb
