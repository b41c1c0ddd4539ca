#include "types/zset/sorted_table.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cassert>
#include <span>

namespace ebb {
namespace {

// Many members are handled this many at a time, so that the cache misses of their buckets overlap.
constexpr size_t kBatch = 32;

}  // namespace

void SortedTable::SetScore(EntryRef& member, double score) {
  if (member.exists()) order_.Erase(ItemOf(member.entry()));
  else member.AssignUninitialized(Type::kString, sizeof(score), kNever);
  StoreAt(member.mutable_value(), score);
  order_.Insert({score, &member.entry()});
}

void SortedTable::Append(std::string_view name, double score, Deadline deadline) {
  EntryRef member = Find(name);
  assert(!member.exists());
  StoreAt(member.AssignUninitialized(Type::kString, sizeof(score), deadline), score);
  order_.Append({score, &member.entry()});
}

void SortedTable::Erase(EntryRef& member) {
  order_.Erase(ItemOf(member.entry()));
  member.Erase();
}

void SortedTable::Erase(RankRange ranks) {
  while (!ranks.empty()) {
    const RankRange batch{ranks.begin, std::min(ranks.begin + kBatch, ranks.end)};
    absl::InlinedVector<Key, kBatch> names;
    order_.Visit(batch, Direction::kAscending, [&](RankTree::Item item) {
      table().PrefetchBucket(names.emplace_back(storage().hash(item.member->key())).hash);
      return true;
    });
    order_.Erase(batch);
    for (const Key name : names) table().Find(name).Erase();
    ranks.end -= batch.size();
  }
}

void SortedTable::SetDeadline(EntryRef& member, Deadline deadline) {
  const Entry* old = &member.entry();
  member.SetDeadline(deadline);
  if (&member.entry() != old) Follow(old, member.entry());
}

void SortedTable::AddCopyOf(const Entry& member) {
  EntryRef copy = Find(member.key());
  copy.AssignCopy(member);
  order_.Insert(ItemOf(copy.entry()));
}

void SortedTable::Follow(const Entry* old, const Entry& moved) {
  order_.Repoint({ScoreOf(moved), old}, moved);
}

Owned<Object> SortedTable::Clone() const {
  Owned<SortedTable> copy = storage().heap.New<SortedTable>(storage());
  copy->set_small(small());
  copy->table().Reserve(size());
  copy->order_.CopyFrom(order_, [&](std::span<const Entry*> members) {
    absl::InlinedVector<Key, kBatch> names;
    for (const Entry* member : members) member->PrefetchHead();
    for (const Entry* member : members) {
      copy->table().PrefetchBucket(names.emplace_back(storage().hash(member->key())).hash);
    }
    for (size_t i = 0; i < members.size(); ++i) {
      EntryRef twin = copy->table().Find(names[i]);
      twin.AssignCopy(*members[i]);
      members[i] = &twin.entry();
    }
  });
  return copy;
}

size_t SortedTable::MemoryUsage(size_t samples) const {
  return MemberTable::MemoryUsage(samples) + order_.bytes();
}

bool SortedTable::Compact(uint64_t& cursor, Budget& budget) {
  return table().Compact(cursor, budget, [&](const Entry* old, const Entry& moved) {
    Follow(old, moved);
    budget.Spend(2);
  });
}

bool SortedTable::Dispose(Budget& budget) {
  return order_.Dispose(budget) && MemberTable::Dispose(budget);
}

}  // namespace ebb
