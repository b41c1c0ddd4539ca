// MULTI and its companions. Commands are queued, and refused, in Dispatcher::Execute().
#include <optional>
#include <span>
#include <vector>

#include "admin/context.h"
#include "sessions/transaction.h"

namespace ebb {
namespace transaction_commands {
namespace {

using enum ClientFlag;

constexpr const char* kDiscardedBecause = "EXECABORT Transaction discarded because of: {}";

Status Multi(Call& call) {
  if (call.client.Is(kInMulti)) return Fail("ERR MULTI calls can not be nested");
  call.client.BeginTransaction();
  return call.reply.Ok();
}

// What EXEC may require of a key: NX key, XX key, IFEQ key value or IFNE key value.
struct Condition {
  // Takes one from the front of `rest`, which is the end of `words`.
  static std::optional<Condition> Take(Args words, Args& rest) {
    Condition condition = {.key_index = words.size() - rest.size() + 1};
    const bool is_ifeq = rest.Eat("IFEQ", 2);
    const bool compares = is_ifeq || rest.Eat("IFNE", 2);
    condition.wanted = compares ? is_ifeq : rest.Eat("XX", 1);
    if (!compares && !condition.wanted && !rest.Eat("NX", 1)) return std::nullopt;
    rest.Take();
    if (compares) condition.value = rest.Take();
    return condition;
  }

  Result<bool> Holds(const Call& call) const {
    const Entry* entry = call.db.Peek(call.key(key_index));
    if (entry == nullptr || !value) return (entry != nullptr) == wanted;
    if (entry->type() != Type::kString) return Fail(kDiscardedBecause, errors::kWrongType);
    return (entry->value() == value) == wanted;
  }

  size_t key_index;
  bool wanted = false;  // That the key exists, and has the value if there is one.
  std::optional<std::string_view> value{};
};
using Conditions = std::vector<Condition>;

// Nothing if they are malformed.
std::optional<Conditions> ParseConditions(Args words) {
  Conditions conditions;
  for (Args rest = words.From(1); !rest.empty();) {
    const std::optional<Condition> condition = Condition::Take(words, rest);
    if (!condition) return std::nullopt;
    conditions.push_back(*condition);
  }
  return conditions;
}

void FindConditionKeys(Args words, KeyVisitor visit) {
  for (const Condition& condition : ParseConditions(words).value_or(Conditions()))
    visit(condition.key_index, use::kRead);
}

Status RunUnlessAborted(AdminCall& call, const Conditions& conditions) {
  const Transaction& transaction = *call.client.transaction;
  if (transaction.spoiled())
    return Fail("EXECABORT Transaction discarded because of previous errors.");
  if (call.partition.watches.AnyChanged(call.client)) return call.reply.NullArray();
  for (const Condition& condition : conditions) {
    if (!EBB_TRY(condition.Holds(call))) return call.reply.NullArray();
  }
  call.partition.watches.Forget(call.client);  // So that its own writes need not look for watchers.
  call.reply.Array(transaction.size());
  transaction.ForEach([&](const Request& request) {
    call.admin.dispatcher.ExecuteNested(call.client, request, call.reply);
  });
  return {};
}

Status Exec(AdminCall& call) {
  const std::optional<Conditions> conditions = ParseConditions(call.args);
  if (conditions && !call.client.Is(kInMulti)) return Fail("ERR EXEC without MULTI");
  const Status status =
      conditions ? RunUnlessAborted(call, *conditions)
                 : Fail(kDiscardedBecause, "wrong number of arguments for 'exec' command");
  call.admin.dispatcher.EndTransaction(call.client);
  return status;
}

Status Discard(AdminCall& call) {
  if (!call.client.Is(kInMulti)) return Fail("ERR DISCARD without MULTI");
  call.admin.dispatcher.EndTransaction(call.client);
  return call.reply.Ok();
}

Status Watch(Call& call) {
  if (call.client.Is(kInMulti)) return Fail("ERR WATCH inside MULTI is not allowed");
  for (size_t i = 1; i < call.args.size(); ++i)
    call.partition.watches.Add(call.client, call.db, call.key(i));
  return call.reply.Ok();
}

Status Unwatch(Call& call) {
  call.partition.watches.Forget(call.client);
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kAnyState = kNoScript | kLoading | kStale;
constexpr Flags<CommandFlag> kQuick = kAnyState | kFast | kAllowBusy;

// clang-format off
constexpr Command kRows[] = {
    {.name = "multi", .run = Multi, .arity = 1, .flags = kQuick | kNeverQueued | kPeersApply,
     .acl = Acl::kTransaction, .summary = "Starts queueing commands, to run as one."},
    {.name = "exec", .run = Exec, .arity = AtLeast(1), .find_keys = FindConditionKeys,
     .flags = kAnyState | kSkipSlowlog | kNeverQueued | kRunsQueue | kPeersApply,
     .acl = Acl::kTransaction,
     .syntax = "[<IFEQ key value|IFNE key value|NX key|XX key> "
               "[<IFEQ key value|IFNE key value|NX key|XX key> ...]]",
     .summary = "Runs the queued commands, unless a watched key has changed or a condition fails."},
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
