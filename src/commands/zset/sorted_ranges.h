#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "commands/lax_number.h"
#include "commands/stretch.h"
#include "resp/args.h"
#include "types/zset/sorted_set.h"

// The ways to name a part of a sorted set. Each kind of range is parsed from its two ends, and then
// gives its ranks in a set.
namespace ebb {

// Below 0, an index counts from the end.
struct IndexRange {
  static Result<IndexRange> Parse(std::string_view first, std::string_view last) {
    return IndexRange{EBB_TRY(ToInteger(first)), EBB_TRY(ToInteger(last))};
  }
  RankRange In(const SortedSet& set) const {
    const Stretch stretch = ResolveStretch(first, last, set.size());
    if (stretch.count == 0) return {};
    return {stretch.first, stretch.first + stretch.count};
  }

  int64_t first;
  int64_t last;
};

struct ScoreBound {
  static Result<ScoreBound> Parse(std::string_view word) {
    const bool excluded = word.starts_with('(');
    if (excluded) word.remove_prefix(1);
    if (const std::optional<double> score = ParseDouble(word)) return ScoreBound{*score, excluded};
    // Unlike a score, a bound may be empty, start with spaces or overflow.
    if (const std::optional<double> score = ParseAsStrtod(word))
      return ScoreBound{*score, excluded};
    return Fail("ERR min or max is not a float");
  }
  size_t CountBelow(const SortedSet& set, bool or_equal) const {
    if (std::isinf(score) && or_equal == (score > 0)) return or_equal ? set.size() : 0;
    return set.CountBelow(score, or_equal);
  }

  double score;
  bool excluded;
};

struct NameBound {
  static Result<NameBound> Parse(std::string_view word) {
    if (word == "-" || word == "+" || word.starts_with('[') || word.starts_with('(')) {
      return NameBound{word.front(), word.substr(1), word.front() == '('};
    }
    return Fail("ERR min or max not valid string range item");
  }
  size_t CountBelow(const SortedSet& set, bool or_equal) const {
    if (mark == '-') return 0;
    return mark == '+' ? set.size() : set.CountBelow(name, or_equal);
  }

  char mark;
  std::string_view name;
  bool excluded;
};

template <class Bound>
struct BoundedRange {
  static Result<BoundedRange> Parse(std::string_view min, std::string_view max) {
    return BoundedRange{EBB_TRY(Bound::Parse(min)), EBB_TRY(Bound::Parse(max))};
  }
  RankRange In(const SortedSet& set) const {
    const size_t begin = min.CountBelow(set, min.excluded);
    return {begin, std::max(begin, max.CountBelow(set, !max.excluded))};
  }

  Bound min;
  Bound max;
};

using ScoreRange = BoundedRange<ScoreBound>;
using NameRange = BoundedRange<NameBound>;

// Up to `most` of the ranks, at the end where `direction` starts.
inline RankRange Leading(RankRange ranks, Direction direction, size_t most) {
  const size_t count = std::min(most, ranks.size());
  if (direction == Direction::kAscending) return {ranks.begin, ranks.begin + count};
  return {ranks.end - count, ranks.end};
}

}  // namespace ebb
