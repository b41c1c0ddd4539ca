#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>

#include "commands/members/member_kind.h"
#include "dispatch/call.h"
#include "types/zset/sorted_set.h"

// What the sorted-set and GEO commands share.
namespace ebb {

namespace errors {
inline constexpr const char* kBothNxAndXx =
    "ERR XX and NX options at the same time are not compatible";
}

// A missing key is an empty set.
inline Result<SortedSet> ReadSortedSet(const Call& call, size_t index = 1) {
  return SortedSet(EBB_TRY(call.Read(index, Type::kSortedSet)));
}

inline std::optional<double> ScoreIn(const MemberLookup& set, std::string_view name) {
  return set.Find(name).transform(ScoreOf);
}

inline constexpr Event kZAdd = {"zadd", EventClass::kSortedSet};

using ScoredNames = absl::InlinedVector<ScoredName, 32>;

// Gives members' names a text that lasts as long as their collection and this object do.
class NameKeeper {
 public:
  std::string_view operator()(const Element& name) {
    return name.is_integer() ? Copy(name.text()) : name.text();
  }

 private:
  std::string_view Copy(std::string_view digits);

  std::pmr::monotonic_buffer_resource digits_;
};

// Writes an array of members. With scores it is flat in RESP2, and made of pairs in RESP3.
class MemberListReply {
 public:
  MemberListReply(Reply& reply, size_t count, bool with_scores)
      : reply_(reply), with_scores_(with_scores), in_pairs_(with_scores && reply.resp3()) {
    reply.Array(with_scores && !in_pairs_ ? 2 * count : count);
  }

  void Add(std::string_view name, double score) const {
    if (in_pairs_) reply_.Array(2);
    reply_.Bulk(name);
    if (with_scores_) reply_.Double(score);
  }

 private:
  Reply& reply_;
  bool with_scores_;
  bool in_pairs_;
};

Status ReplyWithRange(Reply& reply, const SortedSet& set, RankRange ranks, Direction direction,
                      bool with_scores);

// Does the work of ZADD on the first key, and replies. An increment takes one member.
Status AddToSortedSet(Call& call, std::span<const ScoredName> members, ScoreRule rule,
                      bool count_updates, Record record);

// As ZADD.
void JournalMembers(Call& call, std::string_view key, std::span<const ScoredName> members);

// Makes the members, which it sorts, the whole of the key at `index`, and replies with their
// number. With none, it deletes the key. The result is also journalled if a number needs that.
Status StoreSortedSet(Call& call, size_t index, std::span<ScoredName> members,
                      std::string_view event, Record record = Record::kCommand);

void SortMembers(std::span<ScoredName> members);

}  // namespace ebb
