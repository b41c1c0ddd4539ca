// The sorted-set commands that read, count, copy or remove a range of ranks, scores or names.
#include <algorithm>
#include <optional>
#include <span>

#include "commands/zset/sorted_ranges.h"
#include "commands/zset/sorted_sets.h"

namespace ebb {
namespace sorted_range_commands {
namespace {

enum class By : uint8_t { kRank, kScore, kName };

struct Selection {
  SortedSet set;
  RankRange ranks;
};

// The range's ends follow the key, the greater first if `swapped`.
template <class Range>
Result<Selection> Select(const Call& call, size_t key, bool swapped = false) {
  const Range range =
      EBB_TRY(Range::Parse(call.args[key + (swapped ? 2 : 1)], call.args[key + (swapped ? 1 : 2)]));
  const SortedSet set = EBB_TRY(ReadSortedSet(call, key));
  return Selection{set, range.In(set)};
}

// The options of ZRANGE. The older commands come with some of them settled.
struct RangeOptions {
  bool descending() const { return direction == Direction::kDescending; }

  std::optional<By> by;
  std::optional<Direction> direction;
  bool with_scores = false;
  int64_t offset = 0;
  int64_t limit = -1;  // Below 0: none.
};

Result<RangeOptions> ParseOptions(Args args, RangeOptions options, bool storing) {
  while (!args.empty()) {
    if (!storing && args.Eat("WITHSCORES")) {
      options.with_scores = true;
    } else if (args.Eat("LIMIT", 2)) {
      options.offset = EBB_TRY(ToInteger(args.Take()));
      options.limit = EBB_TRY(ToInteger(args.Take()));
    } else if (!options.direction && args.Eat("REV")) {
      options.direction = Direction::kDescending;
    } else if (!options.by && args.Eat("BYSCORE")) {
      options.by = By::kScore;
    } else if (!options.by && args.Eat("BYLEX")) {
      options.by = By::kName;
    } else {
      return Fail(errors::kSyntax);
    }
  }
  if (options.limit != -1 && options.by.value_or(By::kRank) == By::kRank) {
    return Fail(
        "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX");
  }
  if (options.with_scores && options.by == By::kName) {
    return Fail("ERR syntax error, WITHSCORES not supported in combination with BYLEX");
  }
  return options;
}

// A negative number is read as a huge one: such an offset leaves nothing, and such a limit all.
RankRange ApplyLimit(RankRange ranks, const RangeOptions& options) {
  const size_t skipped = std::min<size_t>(options.offset, ranks.size());
  const size_t count = std::min<size_t>(options.limit, ranks.size() - skipped);
  const size_t begin = options.descending() ? ranks.end - skipped - count : ranks.begin + skipped;
  return {begin, begin + count};
}

Result<Selection> SelectAsAsked(const Call& call, size_t key, const RangeOptions& options) {
  if (options.by.value_or(By::kRank) == By::kRank) {
    const auto [set, ranks] = EBB_TRY(Select<IndexRange>(call, key));
    if (!options.descending()) return Selection{set, ranks};
    return Selection{set, {set.size() - ranks.end, set.size() - ranks.begin}};
  }
  const auto select = options.by == By::kScore ? Select<ScoreRange> : Select<NameRange>;
  const auto [set, ranks] = EBB_TRY(select(call, key, options.descending()));
  return Selection{set, ApplyLimit(ranks, options)};
}

Status ReadRange(Call& call, const RangeOptions& settled) {
  const RangeOptions options = EBB_TRY(ParseOptions(call.args.From(4), settled, false));
  const auto [set, ranks] = EBB_TRY(SelectAsAsked(call, 1, options));
  return ReplyWithRange(call.reply, set, ranks, options.direction.value_or(Direction::kAscending),
                        options.with_scores);
}

Status ZRange(Call& call) { return ReadRange(call, {}); }

template <By kBy, Direction kDirection>
Status ZRangeBy(Call& call) {
  return ReadRange(call, {.by = kBy, .direction = kDirection});
}

Status ZRangeStore(Call& call) {
  const RangeOptions options = EBB_TRY(ParseOptions(call.args.From(5), {}, true));
  const auto [set, ranks] = EBB_TRY(SelectAsAsked(call, 2, options));
  NameKeeper keep;
  ScoredNames members;
  members.reserve(ranks.size());
  set.Visit(ranks, Direction::kAscending, [&](const Member& member) {
    members.push_back({keep(member.name), ScoreOf(member)});
    return true;
  });
  return StoreSortedSet(call, 1, members, call.command.name);
}

template <class Range>
Status CountRange(Call& call) {
  return call.reply.Integer(std::ssize(EBB_TRY(Select<Range>(call, 1)).ranks));
}

template <class Range>
Status RemoveRange(Call& call) {
  const Range range = EBB_TRY(Range::Parse(call.args[2], call.args[3]));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSortedSet));
  const RankRange ranks = key.exists() ? range.In(SortedSet(&key.entry())) : RankRange();
  if (!ranks.empty()) {
    SortedSetEditor(key.Edit(Type::kSortedSet), call.config.encoding).Remove(ranks);
    key.Commit({call.command.name, EventClass::kSortedSet});
    key.CountAs(ranks.size());
    if (RecordForNumbersIn(call.args.From(2)) == Record::kResult)
      call.JournalAs("ZREMRANGEBYRANK", key.name(), ranks.begin, ranks.end - 1);
  }
  return call.reply.Integer(std::ssize(ranks));
}

using enum Direction;

// clang-format off
constexpr Command kRows[] = {
    {.name = "zrange", .run = ZRange, .arity = AtLeast(4), .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
     .summary = "Gives the members between two ranks, scores or names."},
    {.name = "zrangestore", .run = ZRangeStore, .arity = AtLeast(5),
     .keys = KeyAt(1, use::kOverwrite) + KeyAt(2, use::kRead),
     .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kSortedSet, .syntax = "dst src min max [BYSCORE|BYLEX] [REV] [LIMIT offset count]",
     .summary = "Makes a sorted set of the members that ZRANGE would give."},
    {.name = "zrevrange", .run = ZRangeBy<By::kRank, kDescending>, .arity = AtLeast(4),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "key start stop [WITHSCORES]", .summary = "An old form of ZRANGE with REV."},
    {.name = "zrangebyscore", .run = ZRangeBy<By::kScore, kAscending>, .arity = AtLeast(4),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "key min max [WITHSCORES] [LIMIT offset count]",
     .summary = "An old form of ZRANGE with BYSCORE."},
    {.name = "zrevrangebyscore", .run = ZRangeBy<By::kScore, kDescending>, .arity = AtLeast(4),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "key max min [WITHSCORES] [LIMIT offset count]",
     .summary = "An old form of ZRANGE with BYSCORE and REV."},
    {.name = "zrangebylex", .run = ZRangeBy<By::kName, kAscending>, .arity = AtLeast(4),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "key min max [LIMIT offset count]", .summary = "An old form of ZRANGE with BYLEX."},
    {.name = "zrevrangebylex", .run = ZRangeBy<By::kName, kDescending>, .arity = AtLeast(4),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "key max min [LIMIT offset count]",
     .summary = "An old form of ZRANGE with BYLEX and REV."},
    {.name = "zcount", .run = CountRange<ScoreRange>, .arity = 4, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kFast, .acl = Acl::kSortedSet,
     .syntax = "key min max", .summary = "Counts the members between two scores."},
    {.name = "zlexcount", .run = CountRange<NameRange>, .arity = 4, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kFast, .acl = Acl::kSortedSet,
     .syntax = "key min max", .summary = "Counts the members between two names."},
    {.name = "zremrangebyrank", .run = RemoveRange<IndexRange>, .arity = 4,
     .keys = KeyAt(1, use::kDelete), .flags = kWrite | kPeersApply, .acl = Acl::kSortedSet,
     .syntax = "key start stop", .summary = "Takes out the members between two ranks."},
    {.name = "zremrangebyscore", .run = RemoveRange<ScoreRange>, .arity = 4,
     .keys = KeyAt(1, use::kDelete), .flags = kWrite | kPeersApply, .acl = Acl::kSortedSet,
     .syntax = "key min max", .summary = "Takes out the members between two scores."},
    {.name = "zremrangebylex", .run = RemoveRange<NameRange>, .arity = 4,
     .keys = KeyAt(1, use::kDelete), .flags = kWrite | kPeersApply, .acl = Acl::kSortedSet,
     .syntax = "key min max", .summary = "Takes out the members between two names."},
};
// clang-format on

}  // namespace
}  // namespace sorted_range_commands

std::span<const Command> SortedRangeCommands() { return sorted_range_commands::kRows; }

}  // namespace ebb
