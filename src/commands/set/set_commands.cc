#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "commands/counts.h"
#include "commands/members/member_deadlines.h"
#include "commands/members/member_options.h"
#include "types/members/member_edits.h"
#include "types/members/set.h"
#include "types/members/set_algebra.h"

namespace ebb {
namespace set_commands {
namespace {

constexpr Event kSAdd = {"sadd", EventClass::kSet};
constexpr Event kSPop = {"spop", EventClass::kSet};

Status ReplyWithSet(Reply& reply, const Members& set) {
  reply.Set(set.size());
  set.ForEach([&](const Member& member) { reply.Bulk(member.name.text()); });
  return {};
}

Status SMembers(Call& call) {
  return ReplyWithSet(call.reply, EBB_TRY(ReadMembers(call, Type::kSet)));
}

Status SMIsMember(Call& call) {
  const MemberLookup set = EBB_TRY(MemberLookup::Read(call, Type::kSet));
  const Args names = call.args.From(2);
  call.reply.Array(names.size());
  for (const std::string_view name : names) call.reply.Integer(set.Find(name) ? 1 : 0);
  return {};
}

// Returns how many are new.
int64_t AddMembers(const Call& call, KeyWriter& key, Args names) {
  SetAdder adder(key.Edit(Type::kSet), call.config.encoding, names.size());
  const int64_t added =
      std::ranges::count_if(names, [&](std::string_view name) { return adder.Add(name); });
  if (added == 0) return 0;
  key.Commit(kSAdd);
  key.CountAs(added);
  return added;
}

Status SAdd(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSet));
  return call.reply.Integer(AddMembers(call, key, call.args.From(2)));
}

// With no deadline given, each member keeps its own. Returns how many are new.
int64_t AddMembersUntil(Call& call, KeyWriter& key, Args names, std::optional<Deadline> deadline) {
  const int64_t added = AddMembers(call, key, names);
  if (added > 0) JournalJoined(call, {"SADD", key.name()}, names);
  if (deadline) DeadlineChange(call, key, kSetMembers, *deadline).ApplyToAll(names);
  return added;
}

// SADDEX key seconds member [member ...]
Status AddForSeconds(Call& call, int64_t seconds) {
  if (seconds <= 0) return Fail(errors::kInvalidExpireTime, call.command.name);
  const Deadline deadline =
      EBB_TRY(ParseMemberDeadline(call, call.args[2], TimeForm::kSecondsFromNow));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSet));
  return call.reply.Integer(AddMembersUntil(call, key, call.args.From(3), deadline));
}

// Redis's form has a keyword after the key, where the short form has a number.
Status SAddEx(Call& call) {
  if (const auto seconds = ParseInt(call.args[2])) return AddForSeconds(call, *seconds);
  const MemberOptions options = EBB_TRY(MemberOptions::ForWrite(call, kSetMembers));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSet));
  if (!options.Allow(MembersOf(key), options.members)) return call.reply.Integer(0);
  if (call.ExpiresAtOnce(options.deadline)) {
    DeadlineChange removal(call, key, kSetMembers, options.deadline);
    return call.reply.Integer(removal.ApplyToAll(options.members) ? 1 : 0);
  }
  AddMembersUntil(call, key, options.members,
                  options.keyword ? std::nullopt : std::optional(options.deadline));
  return call.reply.Integer(1);
}

Status SRem(Call& call) { return RemoveMembers(call, kSetMembers); }

Status SMove(Call& call) {
  const std::string_view name = call.args[3];
  KeyWriter source = call.Write(1);
  if (!source.exists()) return call.reply.Integer(0);
  EBB_TRY(source.Expect(Type::kSet));
  if (call.args[1] == call.args[2])
    return call.reply.Integer(MembersOf(source).Contains(name) ? 1 : 0);
  KeyWriter target = call.Write(2);
  EBB_TRY(target.Expect(Type::kSet));
  const std::optional<Member> member = MembersOf(source).Find(name);
  if (!member) return call.reply.Integer(0);

  EraseMember(source.Edit(Type::kSet), name);
  source.Commit(kSetMembers.removed);
  if (!MembersOf(target).Contains(name)) {
    SetAdder(target.Edit(Type::kSet), call.config.encoding).AddUntil(name, member->deadline);
    target.Commit(kSAdd);
  }
  return call.reply.Integer(1);
}

// Sends and removes `count` members. Requires: the set has that many.
void PopSome(Call& call, KeyWriter& key, size_t count) {
  absl::InlinedVector<std::string, 4> popped;
  MembersOf(key).Sample(count, call.storage().random,
                        [&](const Member& member) { popped.emplace_back(member.name.text()); });
  const NameList names(popped.begin(), popped.end());
  for (const std::string_view name : names) {
    call.reply.Bulk(name);
    EraseMember(key.Edit(Type::kSet), name);
  }
  JournalInPieces(call, {"SREM", key.name()}, Args(names));
  key.Commit(kSPop);
  key.CountAs(count);
}

Status SPop(Call& call) {
  if (call.args.size() > 3) return Fail(errors::kSyntax);
  const bool counted = call.args.size() == 3;
  const size_t count =
      counted ? EBB_TRY(ToIntegerIn(call.args[2], 0, INT64_MAX, errors::kNotPositive)) : 1;
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSet));
  if (!key.exists() || count == 0) return counted ? call.reply.Set(0) : call.reply.Null();

  if (counted && count >= MembersOf(key).size()) {
    EBB_TRY(ReplyWithSet(call.reply, MembersOf(key)));
    key.Announce(kSPop);
    key.CountAs(MembersOf(key).size());
    DeleteKey(call, key, call.config.lazyfree_lazy_server_del);
  } else {
    if (counted) call.reply.Set(count);
    PopSome(call, key, count);
  }
  return {};
}

using SetList = absl::InlinedVector<Members, 8>;

Result<SetList> ReadSets(const Call& call, size_t first, size_t end) {
  SetList sets;
  for (size_t index = first; index < end; ++index) {
    sets.push_back(EBB_TRY(ReadMembers(call, Type::kSet, index)));
  }
  return sets;
}

enum class Operation : uint8_t { kIntersection, kDifference, kUnion };

// For the two operations whose results need no gathering.
void Stream(const Call& call, Operation operation, SetList& sets, ElementSink sink,
            size_t enough = SIZE_MAX) {
  if (operation == Operation::kIntersection) Intersect(sets, enough, sink);
  else Subtract(sets, enough, call.storage(), call.config.encoding, sink);
}

void Gather(const Call& call, Operation operation, SetList& sets, ScratchSet& result) {
  if (operation == Operation::kUnion) {
    for (const Members& set : sets) result.Add(set);
  } else {
    Stream(call, operation, sets, [&](std::span<const Element> batch) { result.Add(batch); });
  }
}

Status SUnion(Call& call) {
  SetList sets = EBB_TRY(ReadSets(call, 1, call.args.size()));
  ScratchSet result(call.storage(), call.config.encoding);
  // Packing a result that is not kept pays only for integers, which Redis gives in order.
  const auto is_integers = [](const Members& set) { return set.empty() || set.is_int_set(); };
  if (!std::ranges::all_of(sets, is_integers)) {
    Outgrow(result.ref(), std::ranges::max(sets, {}, &Members::size).size());
  }
  Gather(call, Operation::kUnion, sets, result);
  return ReplyWithSet(call.reply, result.members());
}

template <Operation kOperation>
Status Combine(Call& call) {
  SetList sets = EBB_TRY(ReadSets(call, 1, call.args.size()));
  const Reply::Mark mark = call.reply.BeginUncounted();
  size_t count = 0;
  Stream(call, kOperation, sets, [&](std::span<const Element> batch) {
    for (const Element& member : batch) call.reply.Bulk(member.text());
    count += batch.size();
  });
  return call.reply.EndUncounted(mark, Aggregate::kSet, count);
}

template <Operation kOperation>
Status CombineAndStore(Call& call) {
  SetList sets = EBB_TRY(ReadSets(call, 2, call.args.size()));
  ScratchSet result(call.storage(), call.config.encoding);
  Gather(call, kOperation, sets, result);
  const size_t count = result.members().size();

  KeyWriter target = call.Write(1);
  if (count > 0) {
    target.Overwrite().AssignMoved(result.ref());
    target.Commit({call.command.name, EventClass::kSet});
  } else if (target.exists()) {
    target.Erase();
  }
  return call.reply.Integer(static_cast<int64_t>(count));
}

template <Operation kOperation>
Status CountCombined(Call& call) {
  const size_t keys =
      EBB_TRY(ToIntegerIn(call.args[1], 1, INT64_MAX, "ERR numkeys should be greater than 0"));
  if (keys > call.args.size() - 2)
    return Fail("ERR Number of keys can't be greater than number of args");
  size_t limit = SIZE_MAX;
  for (Args options = call.args.From(2 + keys); !options.empty();) {
    // The exact count serves as the estimate.
    if (kOperation == Operation::kUnion && options.Eat("APPROX")) continue;
    if (!options.Eat("LIMIT", 1)) return Fail(errors::kSyntax);
    limit = EBB_TRY(ParseCountLimit(options.Take()));
  }

  SetList sets = EBB_TRY(ReadSets(call, 2, 2 + keys));
  size_t count = 0;
  const auto add = [&](std::span<const Element> batch) { count += batch.size(); };
  if (kOperation == Operation::kUnion)
    count = CountUnion(sets, limit, call.storage(), call.config.encoding);
  else Stream(call, kOperation, sets, add, limit);
  return call.reply.Integer(static_cast<int64_t>(std::min(count, limit)));
}

constexpr Command CombineRow(std::string_view name, Status (*run)(Call&),
                             std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = AtLeast(2),
          .keys = KeyRange(1, -1, use::kRead),
          .flags = kReadOnly,
          .acl = Acl::kSet,
          .syntax = "key [key ...]",
          .summary = summary};
}

template <Operation kOperation>
constexpr Command StoreRow(std::string_view name, std::string_view summary) {
  return {.name = name,
          .run = CombineAndStore<kOperation>,
          .arity = AtLeast(3),
          .keys = KeyAt(1, use::kOverwrite) + KeyRange(2, -1, use::kRead),
          .flags = kWrite | kDenyOom | kPeersApply,
          .acl = Acl::kSet,
          .syntax = "destination key [key ...]",
          .summary = summary};
}

template <Operation kOperation>
constexpr Command CountRow(std::string_view name, std::string_view summary) {
  return {.name = name,
          .run = CountCombined<kOperation>,
          .arity = AtLeast(3),
          .keys = KeysCountedAt(1, use::kRead),
          .flags = kReadOnly,
          .acl = Acl::kSet,
          .syntax = kOperation == Operation::kUnion ? "numkeys key [key ...] [APPROX] [LIMIT limit]"
                                                    : "numkeys key [key ...] [LIMIT limit]",
          .summary = summary};
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "sadd", .run = SAdd, .arity = AtLeast(3), .keys = KeyAt(1, use::kInsert),
     .member_at = 2, .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kSet,
     .syntax = "key member [member ...]", .summary = "Adds members, and counts the new ones."},
    {.name = "saddex", .run = SAddEx, .arity = AtLeast(4), .keys = KeyAt(1, use::kUpdate),
     .member_at = 3, .flags = kWrite | kDenyOom | kFast, .acl = Acl::kSet,
     .syntax = "key [MNX|MXX] [EX seconds|PX milliseconds|EXAT unix-time-seconds|"
               "PXAT unix-time-milliseconds|KEEPTTL] MEMBERS nummembers member [member ...]",
     .summary = "Adds members with a deadline. The short form is SADDEX key seconds member ..."},
    {.name = "srem", .run = SRem, .arity = AtLeast(3), .keys = KeyAt(1, use::kDelete),
     .member_at = 2, .flags = kWrite | kFast | kPeersApply, .acl = Acl::kSet,
     .syntax = "key member [member ...]",
     .summary = "Removes members. The key goes with the last."},
    {.name = "spop", .run = SPop, .arity = AtLeast(2), .keys = KeyAt(1, use::kReadAndDelete),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kSet,
     .syntax = "key [count]", .summary = "Removes members at random, and gives them."},
    {.name = "smove", .run = SMove, .arity = 4,
     .keys = KeyAt(1, use::kReadAndDelete) + KeyAt(2, use::kInsert), .member_at = 3,
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kSet, .syntax = "source destination member",
     .summary = "Moves a member, with its deadline, to another set."},
    {.name = "scard", .run = CountMembers<Type::kSet>, .arity = 2, .keys = KeyAt(1, use::kInspect),
     .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kSet,
     .syntax = "key", .summary = "Counts a set's members."},
    {.name = "sismember", .run = HasMember<Type::kSet>, .arity = 3, .keys = KeyAt(1, use::kInspect),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kSet,
     .syntax = "key member", .summary = "Tells whether a set has the member."},
    {.name = "smismember", .run = SMIsMember, .arity = AtLeast(3), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kSet,
     .syntax = "key member [member ...]", .summary = "Tells which of the members a set has."},
    {.name = "smembers", .run = SMembers, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kSet,
     .syntax = "key", .summary = "Gives every member of a set."},
    CombineRow("sinter", Combine<Operation::kIntersection>, "Gives the members in all the sets."),
    CombineRow("sdiff", Combine<Operation::kDifference>, "Gives those in the first set alone."),
    CombineRow("sunion", SUnion, "Gives the members in any of the sets."),
    StoreRow<Operation::kIntersection>("sinterstore", "Stores what SINTER would give."),
    StoreRow<Operation::kDifference>("sdiffstore", "Stores what SDIFF would give."),
    StoreRow<Operation::kUnion>("sunionstore", "Stores what SUNION would give."),
    CountRow<Operation::kIntersection>("sintercard", "Counts the members in all the sets."),
    CountRow<Operation::kDifference>("sdiffcard", "Counts the members in the first set alone."),
    CountRow<Operation::kUnion>("sunioncard", "Counts the members in any of the sets."),
};
// clang-format on

}  // namespace
}  // namespace set_commands

std::span<const Command> SetCommands() { return set_commands::kRows; }

}  // namespace ebb
