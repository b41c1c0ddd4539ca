// The commands that take the members with the lowest or highest scores.
#include <optional>
#include <span>

#include "commands/multi_pop.h"
#include "commands/zset/sorted_ranges.h"
#include "commands/zset/sorted_sets.h"

namespace ebb {
namespace sorted_pop_commands {
namespace {

using enum Direction;

RankRange RanksToTake(const KeyWriter& key, Direction direction, size_t most) {
  return Leading(RankRange{0, SortedSet(&key.entry()).size()}, direction, most);
}

// Replies with the name and score of each, after any header that the caller has written.
void Take(Call& call, KeyWriter& key, RankRange ranks, Direction direction, bool in_pairs) {
  SortedSet(&key.entry()).Visit(ranks, direction, [&](const Member& member) {
    if (in_pairs) call.reply.Array(2);
    call.reply.Bulk(member.name.text());
    call.reply.Double(ScoreOf(member));
    return true;
  });
  SortedSetEditor(key.Edit(Type::kSortedSet), call.config.encoding).Remove(ranks);
  key.Commit({direction == kAscending ? "zpopmin" : "zpopmax", EventClass::kSortedSet});
  key.CountAs(ranks.size());
}

template <Direction kDirection>
Status ZPop(Call& call) {
  if (call.args.size() > 3) return Fail(errors::kSyntax);
  const bool counted = call.args.size() == 3;
  const size_t most =
      counted ? EBB_TRY(ToIntegerIn(call.args[2], 0, INT64_MAX, errors::kNotPositive)) : 1;
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSortedSet));
  if (!key.exists() || most == 0) return call.reply.Array(0);
  const RankRange ranks = RanksToTake(key, kDirection, most);
  const bool in_pairs = counted && call.reply.resp3();
  call.reply.Array(in_pairs ? ranks.size() : 2 * ranks.size());
  Take(call, key, ranks, kDirection, in_pairs);
  return {};
}

template <Direction kDirection>
size_t PopFromEnd(Call& call, KeyWriter& key, std::optional<size_t> most) {
  const RankRange ranks = RanksToTake(key, kDirection, most.value_or(1));
  if (most) call.reply.Array(ranks.size());
  Take(call, key, ranks, kDirection, most.has_value());
  return ranks.size();
}

constexpr PopEnd kLowest = {Type::kSortedSet, "MIN", "ZPOPMIN", 2, PopFromEnd<kAscending>};
constexpr PopEnd kHighest = {Type::kSortedSet, "MAX", "ZPOPMAX", 2, PopFromEnd<kDescending>};

Status BZPopMin(Call& call) { return BlockingPop(call, kLowest); }
Status BZPopMax(Call& call) { return BlockingPop(call, kHighest); }
Status ZMPop(Call& call) { return MultiPop(call, kLowest, kHighest); }

// clang-format off
constexpr Command kRows[] = {
    {.name = "zpopmin", .run = ZPop<kAscending>, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndDelete), .flags = kWrite | kFast | kPeersApply,
     .acl = Acl::kSortedSet,
     .syntax = "key [count]", .summary = "Takes the members with the lowest scores."},
    {.name = "zpopmax", .run = ZPop<kDescending>, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndDelete), .flags = kWrite | kFast | kPeersApply,
     .acl = Acl::kSortedSet,
     .syntax = "key [count]", .summary = "Takes the members with the highest scores."},
    {.name = "bzpopmin", .run = BZPopMin, .arity = AtLeast(3),
     .keys = KeyRange(1, -2, use::kReadAndDelete), .flags = kWrite | kBlocking | kFast,
     .acl = Acl::kSortedSet, .syntax = "key [key ...] timeout",
     .summary = "Takes the lowest member of the first sorted set that has one, or waits."},
    {.name = "bzpopmax", .run = BZPopMax, .arity = AtLeast(3),
     .keys = KeyRange(1, -2, use::kReadAndDelete), .flags = kWrite | kBlocking | kFast,
     .acl = Acl::kSortedSet, .syntax = "key [key ...] timeout",
     .summary = "Takes the highest member of the first sorted set that has one, or waits."},
    {.name = "zmpop", .run = ZMPop, .arity = AtLeast(4),
     .keys = KeysCountedAt(1, use::kReadAndDelete), .flags = kWrite | kPeersApply,
     .acl = Acl::kSortedSet,
     .syntax = "numkeys key [key ...] <MIN|MAX> [COUNT count]",
     .summary = "Takes members from one end of the first sorted set that has any."},
    {.name = "bzmpop", .run = ZMPop, .arity = AtLeast(5),
     .keys = KeysCountedAt(2, use::kReadAndDelete), .flags = kWrite | kBlocking,
     .acl = Acl::kSortedSet, .syntax = "timeout numkeys key [key ...] <MIN|MAX> [COUNT count]",
     .summary = "Takes members from one end of the first sorted set that has any, or waits."},
};
// clang-format on

}  // namespace
}  // namespace sorted_pop_commands

std::span<const Command> SortedPopCommands() { return sorted_pop_commands::kRows; }

}  // namespace ebb
