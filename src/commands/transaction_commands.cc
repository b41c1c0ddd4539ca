// MULTI and its companions. Commands are queued, and refused, in Engine::Execute().
#include <span>

#include "engine/engine.h"
#include "engine/transaction.h"
#include "engine/watches.h"

namespace ebb {
namespace transaction_commands {
namespace {

using enum ClientFlag;

Status Multi(Call& call) {
  if (call.client.Is(kInMulti)) return Fail("ERR MULTI calls can not be nested");
  call.client.BeginTransaction();
  return call.reply.Ok();
}

Status RunUnlessAborted(Call& call) {
  const Transaction& transaction = *call.client.transaction;
  if (transaction.spoiled())
    return Fail("EXECABORT Transaction discarded because of previous errors.");
  if (call.engine.watches->AnyChanged(call.client)) return call.reply.NullArray();
  call.engine.watches->Forget(call.client);  // So that its own writes need not look for watchers.
  transaction.Run(call);
  return {};
}

Status Exec(Call& call) {
  if (!call.client.Is(kInMulti)) return Fail("ERR EXEC without MULTI");
  const Status status = RunUnlessAborted(call);
  call.engine.EndTransaction(call.client);
  return status;
}

Status Discard(Call& call) {
  if (!call.client.Is(kInMulti)) return Fail("ERR DISCARD without MULTI");
  call.engine.EndTransaction(call.client);
  return call.reply.Ok();
}

Status Watch(Call& call) {
  if (call.client.Is(kInMulti)) return Fail("ERR WATCH inside MULTI is not allowed");
  for (size_t i = 1; i < call.args.size(); ++i)
    call.engine.watches->Add(call.client, call.db, call.key(i));
  return call.reply.Ok();
}

Status Unwatch(Call& call) {
  call.engine.watches->Forget(call.client);
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kAnyState = kNoScript | kLoading | kStale;
constexpr Flags<CommandFlag> kQuick = kAnyState | kFast | kAllowBusy;

// clang-format off
constexpr Command kRows[] = {
    {.name = "multi", .run = Multi, .arity = 1, .flags = kQuick | kNeverQueued,
     .acl = Acl::kTransaction, .summary = "Starts queueing commands, to run as one."},
    {.name = "exec", .run = Exec, .arity = 1,
     .flags = kAnyState | kSkipSlowlog | kNeverQueued | kRunsQueue, .acl = Acl::kTransaction,
     .summary = "Runs the queued commands, unless a watched key has changed."},
    {.name = "discard", .run = Discard, .arity = 1, .flags = kQuick | kNeverQueued,
     .acl = Acl::kTransaction, .summary = "Drops the queued commands."},
    {.name = "watch", .run = Watch, .arity = AtLeast(2), .keys = KeyRange(1, -1, use::kInspect),
     .flags = kQuick | kNeverQueued, .acl = Acl::kTransaction,
     .syntax = "key [key ...]",
     .summary = "Makes the next EXEC fail if one of the keys changes or dies first."},
    {.name = "unwatch", .run = Unwatch, .arity = 1, .flags = kQuick, .acl = Acl::kTransaction,
     .summary = "Stops watching keys."},
};
// clang-format on

}  // namespace
}  // namespace transaction_commands

std::span<const Command> TransactionCommands() { return transaction_commands::kRows; }

}  // namespace ebb
