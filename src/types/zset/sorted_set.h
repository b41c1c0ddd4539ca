#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "table/entry_ref.h"
#include "types/members/members.h"
#include "types/zset/rank_tree.h"

// A sorted set is a SortedTable, or PackedMembers: in order, each name followed by its score, which
// is an integer if it can be and otherwise the eight bytes of a double. So packing turns -0 into 0,
// as Redis does.
namespace ebb {

struct EncodingLimits;
class SortedTable;

// Requires: it is a member of a sorted set.
inline double ScoreOf(const Member& member) {
  if (member.value.is_integer()) return static_cast<double>(member.value.integer());
  return LoadAt<double>(member.value.text().data());
}

struct ScoredName {
  // The order of a sorted set.
  bool operator<(const ScoredName& other) const {
    return score != other.score ? score < other.score : name < other.name;
  }

  std::string_view name;
  double score;
};

// Reads a sorted set. A range of scores or names becomes one of ranks through CountBelow().
class SortedSet : public Members {
 public:
  struct Ranked {
    size_t rank;
    double score;
  };
  // Returns false to stop. It must not change the set.
  using RangeVisitor = absl::FunctionRef<bool(const Member&)>;

  // A null entry is an empty set.
  explicit SortedSet(const Entry* entry) : Members(entry) {}

  std::optional<double> Score(std::string_view name) const;
  std::optional<Ranked> Rank(std::string_view name) const;

  // How many scores are less than this one, or equal too.
  size_t CountBelow(double score, bool or_equal) const;
  // The same of names. It has a meaning only while all scores are equal.
  size_t CountBelow(std::string_view name, bool or_equal) const;

  // Requires: ranks.end <= size().
  void Visit(RankRange ranks, Direction direction, RangeVisitor visit) const;

 private:
  const SortedTable* sorted_table() const;
};

// When a score may be written, as ZADD's options say.
struct ScoreRule {
  bool only_new = false;
  bool only_existing = false;
  bool only_greater = false;
  bool only_less = false;
  bool increment = false;
};

struct ScoreChange {
  enum class Kind : uint8_t { kAdded, kUpdated, kSame, kForbidden, kNotANumber };

  Kind kind;
  double score;  // What was asked for, after any increment.
};

// Changes the sorted set in an entry, which may have no bytes yet. See also EraseMember().
class SortedSetEditor {
 public:
  SortedSetEditor(EntryRef& ref, const EncodingLimits& limits) : ref_(ref), limits_(limits) {}

  // Says how many members are about to be put. The caller must have reason to trust the count.
  void Expect(size_t count);
  // A member keeps its deadline. Requires: the score is a number.
  ScoreChange Put(std::string_view name, double score, ScoreRule rule = {});
  void Remove(RankRange ranks);

 private:
  bool is_packed() const { return !ref_.entry().holds_object(); }
  PackedMembers packed() const { return PackedMembers(ref_.entry()); }
  ScoreChange PutPacked(std::string_view name, double score, ScoreRule rule);
  ScoreChange PutUnpacked(std::string_view name, double score, ScoreRule rule);

  EntryRef& ref_;
  const EncodingLimits& limits_;
};

// Gives the set's table, first moving a packed one into a table that is small().
MemberTable& UnpackSortedSet(EntryRef& ref);

// Replaces the entry's value, and clears its deadline. The names may view that value.
// Requires: the members are in order and distinct, and there is at least one.
void AssignSortedSet(EntryRef& ref, std::span<const ScoredName> members,
                     const EncodingLimits& limits);

}  // namespace ebb
