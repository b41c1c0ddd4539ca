#include <span>

#include "commands/db_index.h"
#include "engine/call.h"
#include "engine/client.h"

namespace ebb {
namespace {

Status Ping(Call& call) {
  if (call.args.size() > 2) return Fail(errors::kWrongArity, call.command.name);
  return call.args.size() == 1 ? call.reply.Simple("PONG") : call.reply.Bulk(call.args[1]);
}

Status Echo(Call& call) { return call.reply.Bulk(call.args[1]); }

Status Select(Call& call) {
  call.client.db = EBB_TRY(ParseDb(call, call.args[1]))->index();
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "ping", .run = Ping, .arity = AtLeast(1),
     .flags = kFast | kWhileSubscribed, .acl = Acl::kConnection,
     .syntax = "[message]", .summary = "Shows that the server answers."},
    {.name = "echo", .run = Echo, .arity = 2,
     .flags = kLoading | kStale | kFast, .acl = Acl::kConnection,
     .syntax = "message", .summary = "Gives its argument back."},
    {.name = "select", .run = Select, .arity = 2,
     .flags = kLoading | kStale | kFast, .acl = Acl::kConnection,
     .syntax = "index", .summary = "Moves this connection to another database."},
};
// clang-format on

}  // namespace

std::span<const Command> ConnectionCommands() { return kRows; }

}  // namespace ebb
