// Leases and locks: the commands that let one client of many go ahead.
#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "commands/lifetime.h"
#include "commands/string/strings.h"
#include "store/partition.h"

namespace ebb {
namespace lease_commands {
namespace {

using std::chrono::milliseconds;

// Zero unless the words are WAIT and a time, and the command may block.
Result<Nanos> ParseWait(const Call& call, Args args) {
  if (args.empty()) return Nanos::zero();
  if (args.size() != 2 || !args.Eat("WAIT")) return Fail(errors::kSyntax);
  const Nanos wait = EBB_TRY(ParseTimeoutMillis(args.front()));
  return call.may_block() ? wait : Nanos::zero();
}

// Blocks until the key changes or the deadline passes, and then runs the command again.
Status WaitUntil(Call& call, const TokenTable& tokens, Deadline deadline, Nanos timeout,
                 std::function<void(Reply&)> on_timeout) {
  constexpr int64_t kLongestNap = 60'000;  // The wall clock may jump.
  const int64_t left = deadline == kNever ? kLongestNap : deadline.unix_ms() - call.now;
  // Threads may share a connection, and then the holder's release queues behind this wait.
  const auto is_holder = [&tokens, &client = call.client, name = std::string(call.args[1]),
                          hash = call.key(1).hash] {
    const std::optional<TokenTable::Claim> claim = tokens.Find(client.db, {name, hash});
    return claim && claim->holder == client.id;
  };
  return call.Block({.keys = call.args.subspan(1, 1),
                     .timeout = timeout,
                     .on_timeout = std::move(on_timeout),
                     .retry_after = milliseconds(std::clamp<int64_t>(left, 0, kLongestNap) + 1),
                     .in_turn = true,
                     .waits_for_itself = is_holder});
}

Replied ReplyWithLease(Reply& reply, std::string_view state, std::string_view detail) {
  return reply.BulkArray(std::array{state, detail});
}

Replied ReplyBusy(Reply& reply, const Partition& partition, size_t db, std::string_view name) {
  const std::optional<TokenTable::Claim> lease =
      partition.leases.Find(db, partition.storage.hash(name));
  const int64_t left = lease ? lease->deadline.unix_ms() - partition.keyspace.now() : 0;
  return ReplyWithLease(reply, "busy", NumberText(left));
}

Status GetLease(Call& call) {
  constexpr int64_t kSweptPerLease = 32;
  const Deadline deadline =
      EBB_TRY(ParsePositiveDeadline(call, call.args[2], TimeForm::kMillisFromNow));
  const Nanos wait = EBB_TRY(ParseWait(call, call.args.From(3)));
  // A caller that waits is one miss, however often it is woken.
  const Key key = call.key(1);
  const bool still_missing = call.origin == Origin::kResumed && call.db.Peek(key) == nullptr;
  if (const Entry* entry = still_missing ? nullptr : EBB_TRY(call.Read(1, Type::kString)))
    return ReplyWithLease(call.reply, "hit", entry->value());

  Partition& partition = call.partition;
  const size_t db = call.db.index();
  const std::optional<TokenTable::Claim> last = partition.leases.FindEvenIfLapsed(db, key);
  if (last && !last->deadline.PassedAt(call.now)) {
    if (wait == Nanos::zero()) return ReplyBusy(call.reply, partition, db, key.name);
    return WaitUntil(call, partition.leases, last->deadline, wait,
                     [&partition, db, name = std::string(key.name)](Reply& reply) {
                       ReplyBusy(reply, partition, db, name);
                     });
  }
  // A lease is the right to run SETLEASE, so whoever could not run that gets none.
  EBB_TRY(call.AdmitAs(std::to_array<std::string_view>({"setlease", key.name, "", ""})));
  const int64_t token = partition.leases.NextToken();
  partition.leases.Sweep(kSweptPerLease);
  partition.leases.Put(db, key,
                       {token, last ? last->first_token : token, call.client.id, deadline});
  return ReplyWithLease(call.reply, "fill", NumberText(token));
}

Status SetLease(Call& call) {
  const int64_t token = EBB_TRY(ToInteger(call.args[2]));
  LifetimeOption lifetime("KEEPTTL");
  Args options = call.args.From(4);
  if (!options.empty() && (!lifetime.Eat(options) || !lifetime.has_time() || !options.empty()))
    return Fail(errors::kSyntax);
  const Deadline deadline = EBB_TRY(lifetime.Parse(call));

  const std::optional<TokenTable::Claim> lease =
      call.partition.leases.Find(call.db.index(), call.key(1));
  // An older token is as good: had the key been written or deleted since, the line would have
  // ended.
  if (!lease || token < lease->first_token || token > lease->token) return call.reply.Null();
  KeyWriter key = call.Write(1);
  StoreString(call, key, call.args[3], {deadline, lifetime.is_relative()});  // It ends the lease.
  return call.reply.Ok();
}

// Makes the key the owner's lock, or renews it. Any later change but one of its deadline drops the
// token.
void HoldLock(Call& call, KeyWriter& key, int64_t token, Deadline wanted) {
  const std::string_view owner = call.args[2];
  const Deadline deadline = key.ChooseDeadline(wanted, false);
  EntryRef& ref = key.Overwrite();
  ref.Assign(Type::kString, owner, deadline);
  key.Announce(events::kSet);
  key.Announce(events::kExpire);
  ref.SetPinned(true);
  call.partition.lock_tokens.Put(call.db.index(), call.key(1),
                                 {.token = token, .holder = call.client.id});
  call.JournalAs("LOCK", key.name(), owner, deadline, "TOKEN", token);
}

// The journal's form is LOCK key owner unix-time-milliseconds TOKEN token.
Status ReplayLock(Call& call) {
  Args args = call.args.From(4);
  if (args.size() != 2 || !args.Eat("TOKEN")) return Fail(errors::kSyntax);
  const int64_t token = EBB_TRY(ToIntegerIn(args.front(), 1, int64_t{1} << 53, errors::kSyntax));
  const Deadline deadline = EBB_TRY(ParseDeadline(call, call.args[3], TimeForm::kUnixMillis));
  KeyWriter key = call.Write(1);
  HoldLock(call, key, token, deadline);
  return call.reply.Integer(token);
}

Status Lock(Call& call) {
  if (call.replaying()) return ReplayLock(call);
  const Deadline deadline =
      EBB_TRY(ParsePositiveDeadline(call, call.args[3], TimeForm::kMillisFromNow));
  const Nanos wait = EBB_TRY(ParseWait(call, call.args.From(4)));
  Partition& partition = call.partition;
  const bool resumed = call.origin == Origin::kResumed;

  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  const size_t db = call.db.index();
  // A lock that has just come free belongs to the first waiter, who runs after this command.
  const bool granted = key.exists()
                           ? key.entry().value() == call.args[2]
                           : resumed || !partition.waiters.HasWaiter(db, key.name(), call.command);
  if (!granted) {
    if (wait == Nanos::zero()) return call.reply.Null();
    return WaitUntil(call, partition.lock_tokens, key.deadline(), wait, &Reply::Null);
  }
  const std::optional<TokenTable::Claim> held = partition.lock_tokens.Find(db, call.key(1));
  if (!held) EBB_TRY(call.AdmitGrowth());  // A renewal takes no memory.
  const int64_t token = held ? held->token : partition.lock_tokens.NextToken();
  HoldLock(call, key, token, deadline);
  return call.reply.Integer(token);
}

Status Unlock(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  if (!key.exists() || key.entry().value() != call.args[2]) return call.reply.Integer(0);
  DeleteKey(call, key);
  return call.reply.Integer(1);
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "getlease", .run = GetLease, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly | kFast | kBlocking,
     .acl = Acl::kString, .syntax = "key lease-milliseconds [WAIT milliseconds]",
     .summary = "Gives a string or, to one of the callers that miss it, the right to fill it."},
    {.name = "setlease", .run = SetLease, .arity = AtLeast(4), .keys = KeyAt(1, use::kCreate),
     .flags = kWrite | kDenyOom, .acl = Acl::kString,
     .syntax = "key token value [EX seconds|PX milliseconds|EXAT unix-time-seconds|"
               "PXAT unix-time-milliseconds]",
     .summary = "Fills a key, unless it is no longer under a lease, or was written or deleted."},
    {.name = "lock", .run = Lock, .arity = AtLeast(4), .keys = KeyAt(1, use::kReadAndUpdate),
     .flags = kWrite | kFast | kBlocking | kOnlyLooks, .acl = Acl::kString,
     .syntax = "key owner ttl-milliseconds [WAIT milliseconds]",
     .summary = "Takes or renews a lock, and gives its fencing token."},
    {.name = "unlock", .run = Unlock, .arity = 3, .keys = KeyAt(1, use::kReadAndDelete),
     .flags = kWrite | kFast | kOnlyLooks, .acl = Acl::kString,
     .syntax = "key owner", .summary = "Releases a lock, if this owner holds it."},
};
// clang-format on

}  // namespace
}  // namespace lease_commands

std::span<const Command> LeaseCommands() { return lease_commands::kRows; }

}  // namespace ebb
