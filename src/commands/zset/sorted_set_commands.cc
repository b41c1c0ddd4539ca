// The sorted-set commands that name their members.
#include <optional>
#include <span>

#include "commands/members/member_kind.h"
#include "commands/zset/sorted_sets.h"

namespace ebb {
namespace sorted_set_commands {
namespace {

Status CheckRule(ScoreRule rule, size_t members) {
  if (rule.only_new && rule.only_existing) return Fail(errors::kBothNxAndXx);
  if (int{rule.only_new} + int{rule.only_greater} + int{rule.only_less} > 1) {
    return Fail("ERR GT, LT, and/or NX options at the same time are not compatible");
  }
  if (rule.increment && members > 1) {
    return Fail("ERR INCR option supports a single increment-element pair");
  }
  return {};
}

template <bool kIncrement>
Status ZAdd(Call& call) {
  Args args = call.args.From(2);
  ScoreRule rule{.increment = kIncrement};
  bool count_updates = false;
  while (true) {
    if (args.Eat("NX")) rule.only_new = true;
    else if (args.Eat("XX")) rule.only_existing = true;
    else if (args.Eat("GT")) rule.only_greater = true;
    else if (args.Eat("LT")) rule.only_less = true;
    else if (args.Eat("CH")) count_updates = true;
    else if (args.Eat("INCR")) rule.increment = true;
    else break;
  }
  if (args.empty() || args.size() % 2 != 0) return Fail(errors::kSyntax);
  EBB_TRY(CheckRule(rule, args.size() / 2));

  ScoredNames members;
  Record record = Record::kCommand;
  while (!args.empty()) {
    if (IsUnportableNumber(args.front())) record = Record::kResult;
    const double score = EBB_TRY(ToDouble(args.Take()));
    members.push_back({args.Take(), score});
  }
  return AddToSortedSet(call, members, rule, count_updates, record);
}

Status ZRem(Call& call) { return RemoveMembers(call, kSortedSetMembers); }

Replied ReplyWithScore(Reply& reply, std::optional<double> score) {
  return score ? reply.Double(*score) : reply.Null();
}

Status ZScore(Call& call) {
  const MemberLookup set = EBB_TRY(MemberLookup::Read(call, Type::kSortedSet));
  return ReplyWithScore(call.reply, ScoreIn(set, call.args[2]));
}

Status ZMScore(Call& call) {
  const MemberLookup set = EBB_TRY(MemberLookup::Read(call, Type::kSortedSet));
  const Args names = call.args.From(2);
  call.reply.Array(names.size());
  for (const std::string_view name : names) ReplyWithScore(call.reply, ScoreIn(set, name));
  return {};
}

template <Direction kDirection>
Status ZRank(Call& call) {
  if (call.args.size() > 4) return Fail(errors::kWrongArity, call.command.name);
  Args options = call.args.From(3);
  const bool with_score = options.Eat("WITHSCORE");
  if (!options.empty()) return Fail(errors::kSyntax);

  const SortedSet set = EBB_TRY(ReadSortedSet(call));
  const std::optional<SortedSet::Ranked> found = set.Rank(call.args[2]);
  if (!found) return with_score ? call.reply.NullArray() : call.reply.Null();
  const size_t rank =
      kDirection == Direction::kAscending ? found->rank : set.size() - 1 - found->rank;
  if (with_score) call.reply.Array(2);
  call.reply.Integer(static_cast<int64_t>(rank));
  if (with_score) call.reply.Double(found->score);
  return {};
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "zadd", .run = ZAdd<false>, .arity = AtLeast(4), .keys = KeyAt(1, use::kUpdate),
     .member_at = 3, .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kSortedSet,
     .syntax = "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]",
     .summary = "Adds members to a sorted set, or changes their scores."},
    {.name = "zincrby", .run = ZAdd<true>, .arity = 4, .keys = KeyAt(1, use::kReadAndUpdate),
     .member_at = 3, .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kSortedSet,
     .syntax = "key increment member", .summary = "Adds a number to a member's score."},
    {.name = "zrem", .run = ZRem, .arity = AtLeast(3), .keys = KeyAt(1, use::kDelete),
     .member_at = 2, .flags = kWrite | kFast | kPeersApply, .acl = Acl::kSortedSet,
     .syntax = "key member [member ...]", .summary = "Takes members out of a sorted set."},
    {.name = "zcard", .run = CountMembers<Type::kSortedSet>, .arity = 2,
     .keys = KeyAt(1, use::kInspect), .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kSortedSet,
     .syntax = "key", .summary = "Tells how many members a sorted set has."},
    {.name = "zscore", .run = ZScore, .arity = 3, .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kSortedSet,
     .syntax = "key member", .summary = "Gives a member's score."},
    {.name = "zmscore", .run = ZMScore, .arity = AtLeast(3), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kSortedSet,
     .syntax = "key member [member ...]", .summary = "Gives the scores of several members."},
    {.name = "zrank", .run = ZRank<Direction::kAscending>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kRead), .member_at = 2, .flags = kReadOnly | kFast,
     .acl = Acl::kSortedSet, .syntax = "key member [WITHSCORE]",
     .summary = "Tells how many members come before one."},
    {.name = "zrevrank", .run = ZRank<Direction::kDescending>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kRead), .member_at = 2, .flags = kReadOnly | kFast,
     .acl = Acl::kSortedSet, .syntax = "key member [WITHSCORE]",
     .summary = "Tells how many members come after one."},
};
// clang-format on

}  // namespace
}  // namespace sorted_set_commands

std::span<const Command> SortedSetCommands() { return sorted_set_commands::kRows; }

}  // namespace ebb
