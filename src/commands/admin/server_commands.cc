// Small commands about the server as a whole.

#include <chrono>
#include <span>

#include "admin/context.h"
#include "base/log.h"
#include "base/text/format.h"
#include "config/version.h"

namespace ebb {
namespace server_commands {
namespace {

Status Time(Call& call) {
  const int64_t micros = call.partition.keyspace.wall_time() / std::chrono::microseconds(1);
  return call.reply.BulkArray(
      std::array{NumberText(micros / 1'000'000), NumberText(micros % 1'000'000)});
}

struct ShutdownOptions {
  bool save = false, no_save = false, now = false, force = false, abort = false;
};

Result<ShutdownOptions> ParseShutdown(Args args) {
  ShutdownOptions how;
  while (!args.empty()) {
    if (args.Eat("SAVE")) how.save = true;
    else if (args.Eat("NOSAVE")) how.no_save = true;
    else if (args.Eat("NOW")) how.now = true;
    else if (args.Eat("FORCE")) how.force = true;
    else if (args.Eat("ABORT")) how.abort = true;
    else return Fail(errors::kSyntax);
  }
  if (how.save && how.no_save) return Fail(errors::kSyntax);
  if (how.abort && (how.save || how.no_save || how.now || how.force)) return Fail(errors::kSyntax);
  return how;
}

// Success has no reply: the connection closes.
Status ShutDown(AdminCall& call) {
  const ShutdownOptions how = EBB_TRY(ParseShutdown(call.args.From(1)));
  Shutdown& shutdown = call.admin.replication.shutdown;
  if (how.abort) {
    if (!shutdown.waiting()) return Fail("ERR No shutdown in progress.");
    shutdown.Abort();
    return call.reply.Ok();
  }
  if (call.admin.state.busy() && !call.admin.state.loading && !how.no_save)
    return Fail(call.admin.state.busy_refusal);
  log::Notice("A client has asked for a shutdown");
  using enum Persistence::FinalSave;
  const auto save = how.save ? kAlways : (how.no_save ? kNever : kIfSavePoints);
  EBB_TRY(shutdown.Begin({.save = save, .now = how.now || !call.may_block(), .force = how.force}));
  return shutdown.waiting() ? shutdown.Await(call) : Status();
}

Status Lolwut(Call& call) {
  if (Args args = call.args.From(1); args.Eat("VERSION", 1)) EBB_TRY(ToInteger(args.front()));
  return call.reply.Text(
      Format("Ebb {}, compatible with Redis ver. {}\n", EbbVersion(), kRedisVersion));
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "time", .run = Time, .arity = 1, .flags = kLoading | kStale | kFast,
     .summary = "Gives the Unix time, in seconds and microseconds."},
    {.name = "shutdown", .run = ShutDown, .arity = AtLeast(1),
     .flags = kAdmin | kNoScript | kLoading | kStale | kNoMulti | kAllowBusy,
     .syntax = "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]",
     .summary = "Ends the server, once its replicas have caught up."},
    {.name = "lolwut", .run = Lolwut, .arity = AtLeast(1), .flags = kReadOnly | kFast,
     .syntax = "[VERSION version]", .summary = "Gives the server's version."},
};
// clang-format on

}  // namespace
}  // namespace server_commands

std::span<const Command> ServerCommands() { return server_commands::kRows; }

}  // namespace ebb
