#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "types/members/member_table.h"
#include "types/zset/rank_tree.h"

namespace ebb {

// The unpacked form of a sorted set. A member's entry holds its score, as a double, and the tree
// holds the same members in order.
class SortedTable final : public MemberTable {
 public:
  explicit SortedTable(Storage& storage) : MemberTable(storage), order_(storage.heap) {}

  static double ScoreOf(const Entry& member) { return LoadAt<double>(member.value().data()); }

  const RankTree& order() const { return order_; }
  size_t RankOf(const Entry& member) const { return order_.RankOf(ItemOf(member)); }

  // Adds the member, or moves it and keeps its deadline.
  void SetScore(EntryRef& member, double score);
  // Requires: the member is new, and comes after all the others.
  void Append(std::string_view name, double score, Deadline deadline = kNever);
  void Erase(RankRange ranks);

  void Erase(EntryRef& member) override;
  void SetDeadline(EntryRef& member, Deadline deadline) override;
  std::string_view encoding() const override { return small() ? "listpack" : "skiplist"; }
  Owned<Object> Clone() const override;
  size_t MemoryUsage(size_t samples) const override;
  bool Compact(uint64_t& cursor, Budget& budget) override;
  bool Dispose(Budget& budget) override;

 private:
  static RankTree::Item ItemOf(const Entry& member) { return {ScoreOf(member), &member}; }

  void AddCopyOf(const Entry& member) override;
  void Follow(const Entry* old, const Entry& moved);

  RankTree order_;
};

}  // namespace ebb
