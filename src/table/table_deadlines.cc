// Keeping the deadline tree in step with the entries, and finding those that are due.
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "table/table.h"

namespace ebb {

void Table::NoteDeadline(uint64_t hash, Deadline before, Deadline after) {
  if (before != kNever) {
    --deadline_count_;
    deadline_sum_ -= before.bits();
  }
  if (after != kNever) {
    ++deadline_count_;
    deadline_sum_ += after.bits();
  }
  // The leaf already covers `before`, so a longer life does not even read the tree.
  if (after < before) Cover(hash, after);
}

void Table::Cover(uint64_t hash, Deadline deadline) {
  if (deadline == kNever) return;
  if (!tree_) [[unlikely]]
    PlantTree();
  tree_->Lower(BucketOf(hash), deadline);
  if (role_ == Role::kKeys) storage_.NoteKeyDeadline(deadline);
}

void Table::PlantTree() {
  tree_ = storage_.heap.New<DeadlineTree>(storage_.heap);
  for (size_t i = 0; i < buckets_.size(); ++i) tree_->PushLeaf();
}

std::optional<BucketId> Table::FindEarlier(Deadline limit, size_t from) const {
  return earliest_bound() < limit ? tree_->FindEarlier(limit, from) : std::nullopt;
}

Deadline Table::Tighten(BucketId id) {
  assert(tree_ && id < bucket_count());
  Deadline earliest;
  ForEachIn(id,
            [&](const Entry& entry) { earliest = std::min(earliest, entry.EarliestDeadline()); });
  tree_->Reset(id, earliest);
  return earliest;
}

bool Table::ReapDue(Instant now, Budget& budget, absl::FunctionRef<void(EntryRef&)> reap) {
  while (earliest_bound().PassedAt(now)) {
    if (budget.exhausted()) return false;
    ReapSomeDue(now, budget, reap);
  }
  return true;
}

// Takes several buckets together, so that their cache misses overlap.
void Table::ReapSomeDue(Instant now, Budget& budget, absl::FunctionRef<void(EntryRef&)> reap) {
  constexpr size_t kBucketsTogether = 16;
  absl::InlinedVector<BucketId, kBucketsTogether> ids;
  while (ids.size() < kBucketsTogether) {
    const std::optional<BucketId> id = FindEarlier(Deadline::At(now), reap_from_);
    reap_from_ = id ? *id + 1 : 0;
    if (!id) break;
    ids.push_back(*id);
  }
  for (const BucketId id : ids) PrefetchBucketAt(id);
  for (const BucketId id : ids) {
    if (const Bucket* overflow = Next(buckets_[id])) Prefetch(overflow);
  }
  for (const BucketId id : ids) PrefetchEntriesIn(id);

  // Reaping merges buckets, so every leaf is settled before it starts, as if it had finished.
  absl::InlinedVector<std::pair<uint64_t, Handle>, kBucketsTogether * Bucket::kCapacity> due;
  for (const BucketId id : ids) {
    Deadline earliest_left;
    ForEachHandleIn(id, [&](Handle handle) {
      const Entry& entry = EntryAt(handle);
      const Deadline deadline = entry.EarliestDeadline();
      if (deadline.PassedAt(now)) due.emplace_back(storage_.hash(entry.key()).hash, handle);
      else earliest_left = std::min(earliest_left, deadline);
    });
    tree_->Reset(id, earliest_left);
  }

  for (const auto& [hash, handle] : due) {
    // Reaping one key may have removed or replaced another.
    if (PlaceOf(hash, handle).bucket == nullptr) continue;
    Entry& entry = EntryAt(handle);
    EntryRef ref(*this, {entry.key(), hash}, handle, &entry);
    if (!budget.exhausted() && entry.EarliestDeadline().PassedAt(now)) reap(ref);
    if (ref.exists()) Cover(hash, ref.entry().EarliestDeadline());
  }
  budget.Spend(static_cast<int64_t>((ids.size() * kSplitLoad) + due.size()));
}

}  // namespace ebb
