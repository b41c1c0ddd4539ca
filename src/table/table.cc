// Finding, adding and removing entries, and the table's growth.
#include "table/table.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

namespace ebb {
namespace {

// The bucket that `id` is split from, and is merged into.
BucketId BuddyOf(size_t id) { return id - std::bit_floor(id); }

}  // namespace

Table::Table(Storage& storage, Role role) : storage_(storage), buckets_(storage.heap), role_(role) {
  PushBucket();
  if (role == Role::kKeys) PlantTree();
}

Table::~Table() {
  Budget unlimited = Budget::Unlimited();
  Dispose(unlimited);
}

void Table::PrefetchBeyond(const Bucket& bucket, uint64_t hash) const {
  if (const Bucket* overflow = Next(bucket)) Prefetch(overflow);
  PrefetchLeaf(hash);
}

void Table::Reserve(size_t count) {
  while (empty() && buckets_.size() * kSplitLoad < count) PushBucket();
}

Table::Place Table::PlaceOf(uint64_t hash, Handle handle) const {
  for (Bucket* bucket = &buckets_[BucketOf(hash)]; bucket != nullptr; bucket = Next(*bucket)) {
    for (const size_t position : bucket->Matching(Bucket::TagOf(hash))) {
      if (bucket->handle(position) == handle) return {bucket, position};
    }
  }
  return {};
}

void Table::Add(uint64_t hash, Handle handle) {
  Append(BucketOf(hash), Bucket::TagOf(hash), handle);
  ++size_;
}

void Table::Repoint(uint64_t hash, Handle from, Handle to) {
  const Place place = PlaceOf(hash, from);
  place.bucket->Put(place.position, Bucket::TagOf(hash), to);
}

void Table::Remove(uint64_t hash, Handle handle) {
  Place hole = PlaceOf(hash, handle);
  Bucket* before_last = nullptr;
  Bucket* last = &buckets_[BucketOf(hash)];
  while (Bucket* next = Next(*last)) before_last = std::exchange(last, next);

  if (hole.bucket != last) {
    const size_t donor = *last->Occupied();
    hole.bucket->Put(hole.position, last->tags[donor], last->handle(donor));
    hole = {last, donor};
  }
  last->tags[hole.position] = Bucket::kVacant;
  if (before_last != nullptr && last->Occupied().empty()) {
    storage_.overflow.Free(before_last->overflow());
    before_last->set_overflow(Handle::kNone);
    --overflow_count_;
  }
  if (--size_ < (buckets_.size() - 1) * kMergeLoad) Merge();
}

void Table::Destroy(Handle handle) {
  const Entry& entry = EntryAt(handle);
  ReleaseValue(entry);
  if (entry.key_size_ == Entry::kSpilledKey) [[unlikely]] {
    LoadAt<Entry::Spill>(entry.key_area()).Release(storage_.heap);
  }
  storage_.entries.Free(handle);
}

void Table::ReleaseOwned(const Entry& entry) {
  if (entry.holds_object()) storage_.freer.Discard({&entry.object(), HeapDeleter{&storage_.heap}});
  else LoadAt<Entry::Spill>(entry.value_area()).Release(storage_.heap);
}

void Table::Append(BucketId id, uint8_t tag, Handle handle) {
  Bucket* last = &buckets_[id];
  while (Bucket* next = Next(*last)) last = next;
  if (last->Vacant().empty()) {
    last->set_overflow(storage_.overflow.Allocate(sizeof(Bucket)));
    last = new (Next(*last)) Bucket{};
    ++overflow_count_;
  }
  last->Put(*last->Vacant(), tag, handle);
}

// Empties a chain, then passes on what it held. `visit` may append to the same bucket.
template <class Visit>
void Table::Drain(BucketId id, Visit visit) {
  for (Bucket held = std::exchange(buckets_[id], Bucket{});; --overflow_count_) {
    for (const size_t position : held.Occupied()) visit(held.tags[position], held.handle(position));
    const Handle overflow = held.overflow();
    if (overflow == Handle::kNone) return;
    held = *Next(held);
    storage_.overflow.Free(overflow);
  }
}

void Table::PushBucket() {
  buckets_.PushBack(Bucket{});
  mask_ = std::bit_ceil(buckets_.size()) - 1;
  if (tree_) tree_->PushLeaf();
}

void Table::PopBucket() {
  buckets_.PopBack();
  mask_ = std::bit_ceil(buckets_.size()) - 1;
  if (tree_) tree_->PopLeaf();
}

void Table::Split() {
  const BucketId added = buckets_.size();
  const BucketId source = BuddyOf(added);
  PushBucket();

  const bool has_deadlines = tree_ && tree_->leaf(source) != kNever;
  Deadline earliest_kept;
  Deadline earliest_moved;
  Drain(source, [&](uint8_t tag, Handle handle) {
    const Entry& entry = EntryAt(handle);
    const BucketId id = storage_.hash(entry.key()).hash & mask_;
    Append(id, tag, handle);
    Deadline& earliest = id == source ? earliest_kept : earliest_moved;
    if (has_deadlines) earliest = std::min(earliest, entry.EarliestDeadline());
  });
  if (has_deadlines) {
    tree_->Lower(added, earliest_moved);
    tree_->Reset(source, earliest_kept);
  }

  // Splits come in order, so the next two can be readied now.
  PrefetchEntriesIn(BuddyOf(added + 1));
  const Bucket& after_next = buckets_[BuddyOf(added + 2) % buckets_.size()];
  if (const Bucket* overflow = Next(after_next)) Prefetch(overflow);
}

void Table::Merge() {
  const BucketId last = buckets_.size() - 1;
  const BucketId target = BuddyOf(last);
  Drain(last, [&](uint8_t tag, Handle handle) { Append(target, tag, handle); });
  if (tree_) tree_->Lower(target, tree_->leaf(last));
  PopBucket();
}

bool Table::Dispose(Budget& budget) {
  constexpr size_t kAhead = 4;
  while (buckets_.size() > 0) {
    if (budget.exhausted()) return false;
    const BucketId last = buckets_.size() - 1;
    if (last >= kAhead) PrefetchEntriesIn(last - kAhead);
    Drain(last, [&](uint8_t /*tag*/, Handle handle) {
      budget.Spend(EntryAt(handle).holds_object() ? 32 : 1);
      Destroy(handle);
    });
    PopBucket();
    budget.Spend();
  }
  return true;
}

}  // namespace ebb
