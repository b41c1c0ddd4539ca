// Ways to go through a table's entries: whole, by cursor, at random, and to compact or check them.
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <cassert>

#include "table/table.h"

namespace ebb {

void Table::PrefetchEntriesIn(BucketId id) const {
  ForEachIn(id, [](const Entry& entry) { entry.PrefetchHead(); });
}

void Table::ForEach(Visitor visit) const {
  constexpr size_t kAhead = 3;
  for (size_t id = 0; id < buckets_.size(); ++id) {
    if (id + (2 * kAhead) < buckets_.size()) {
      if (const Bucket* overflow = Next(buckets_[id + (2 * kAhead)])) Prefetch(overflow);
      PrefetchEntriesIn(id + kAhead);
    }
    ForEachIn(id, visit);
  }
}

// The cursor counts with its bits reversed, so both halves of a split bucket are on the same side
// of it. A bucket that is not split yet stands for both.
uint64_t Table::Scan(uint64_t cursor, Visitor visit) const {
  const auto after = [&](uint64_t from) {
    const uint64_t top_bit = mask_ - (mask_ >> 1);
    const bool is_split = ((from & mask_) | top_bit) < buckets_.size();
    const uint64_t used_bits = is_split ? mask_ : mask_ >> 1;
    // Adding one from the top sets the highest clear bit, and clears those above it.
    const uint64_t carry = std::bit_floor(~from & used_bits);
    return carry == 0 ? 0 : (from & (carry - 1)) | carry;
  };
  const uint64_t next = after(cursor);
  PrefetchBucket(after(next));
  PrefetchEntriesIn(BucketOf(next));
  ForEachIn(BucketOf(cursor), visit);
  return next;
}

// Accepting a bucket in proportion to its length evens out the odds.
const Entry& Table::RandomEntry() const {
  assert(!empty());
  const size_t usual_longest = std::min<size_t>(size_, 16);
  while (true) {
    const BucketId id = storage_.random.Below(buckets_.size());
    size_t length = 0;
    for (const Bucket* link = &buckets_[id]; link; link = Next(*link))
      length += link->Occupied().size();
    size_t index = storage_.random.Below(std::max(length, usual_longest));
    if (index >= length) continue;

    const Bucket* bucket = &buckets_[id];
    for (; index >= Bucket::kCapacity; index -= Bucket::kCapacity) bucket = Next(*bucket);
    Positions positions = bucket->Occupied();
    for (; index > 0; --index) ++positions;
    return EntryAt(bucket->handle(*positions));
  }
}

size_t Table::overhead_bytes() const {
  return buckets_.bytes() + (overflow_count_ * sizeof(Bucket)) + (tree_ ? tree_->bytes() : 0);
}

size_t Table::MemoryUsage(size_t samples) const {
  size_t counted = 0;
  size_t bytes = 0;
  for (size_t id = 0; id < buckets_.size() && (samples == 0 || counted < samples); ++id) {
    ForEachIn(id, [&](const Entry& entry) {
      ++counted;
      bytes += entry.MemoryUsage(samples);
    });
  }
  return overhead_bytes() + (counted == 0 ? 0 : static_cast<__uint128_t>(bytes) * size_ / counted);
}

void Table::CompactBucket(BucketId id, Budget& budget, MoveSink sink) {
  for (Bucket* bucket = &buckets_[id]; bucket != nullptr; bucket = Next(*bucket)) {
    for (const size_t position : bucket->Occupied()) {
      const Handle old = bucket->handle(position);
      const Handle handle = storage_.entries.Relocate(old);
      if (handle == old) continue;
      bucket->Put(position, bucket->tags[position], handle);
      sink(&EntryAt(old), EntryAt(handle));
    }
    if (Next(*bucket) != nullptr)
      bucket->set_overflow(storage_.overflow.Relocate(bucket->overflow()));
    budget.Spend(kSplitLoad);
  }
}

// Splits move entries ahead of the cursor. Merges may move some behind it, and those wait for the
// next round.
bool Table::Compact(uint64_t& cursor, Budget& budget, MoveSink sink) {
  for (; cursor < buckets_.size() && !budget.exhausted(); ++cursor) {
    CompactBucket(cursor, budget, sink);
  }
  return cursor >= buckets_.size();
}

bool Table::Compact(CompactionCursor& cursor, Budget& budget) {
  constexpr size_t kAhead = 3;
  for (; cursor.bucket < buckets_.size(); cursor = {.bucket = cursor.bucket + 1}) {
    if (budget.exhausted()) return false;
    if (cursor.bucket + kAhead < buckets_.size()) PrefetchEntriesIn(cursor.bucket + kAhead);
    absl::InlinedVector<Object*, Bucket::kCapacity> objects;
    ForEachIn(cursor.bucket, [&](const Entry& entry) {
      if (entry.holds_object()) objects.push_back(&entry.object());
    });
    for (; cursor.objects_done < objects.size(); ++cursor.objects_done, cursor.within_object = 0) {
      if (!objects[cursor.objects_done]->Compact(cursor.within_object, budget)) return false;
    }
    CompactBucket(cursor.bucket, budget, IgnoreMove);
  }
  return true;
}

bool Table::IsConsistent() const {
  bool sound = !tree_ || tree_->IsConsistent();
  size_t entries = 0;
  size_t deadlines = 0;
  size_t timed_hashes = 0;
  for (size_t id = 0; id < buckets_.size(); ++id) {
    for (const Bucket* link = &buckets_[id]; Next(*link) != nullptr; link = Next(*link)) {
      sound &= link->Vacant().empty() && !Next(*link)->Occupied().empty();
    }
    ForEachIn(id, [&](const Entry& entry) {
      const Key key = storage_.hash(entry.key());
      sound &= BucketOf(key.hash) == id && Get(key) == &entry;
      sound &= (tree_ ? tree_->leaf(id) : kNever) <= entry.EarliestDeadline();
      ++entries;
      if (entry.deadline() != kNever) ++deadlines;
      if (entry.type() == Type::kHash && entry.variant()) ++timed_hashes;
    });
  }
  return sound && entries == size_ && deadlines == deadline_count_ &&
         timed_hashes == timed_hash_count_;
}

}  // namespace ebb
