#pragma once

#include <absl/functional/function_ref.h>

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/budget.h"
#include "base/hash.h"
#include "memory/segmented_array.h"
#include "memory/storage.h"
#include "table/bucket.h"
#include "table/deadline_tree.h"
#include "table/entry.h"
#include "table/entry_ref.h"

namespace ebb {

// The hash table behind each database and each large hash, set and sorted set, with the index of
// its deadlines. It grows and shrinks one bucket at a time, by linear hashing, so it never rehashes
// at once. It does not know the time: an entry that is due is found like any other.
//
// Invariants, verified by IsConsistent():
//  1. Every entry is in the chain of the bucket that its hash picks.
//  2. Only the last bucket of a chain has vacancies, and an overflow bucket is never empty.
//  3. If any entry or member has a deadline, the tree exists and covers it.
class Table final : public Disposable {
 public:
  // Keys carry usage bits for eviction. Members get a tree only with their first deadline.
  enum class Role : uint8_t { kKeys, kMembers };
  // It must not change the table.
  using Visitor = absl::FunctionRef<void(const Entry&)>;

  Table(Storage& storage, Role role);
  ~Table() override;

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Storage& storage() const { return storage_; }
  // Buckets and tree, without the entries.
  size_t overhead_bytes() const;
  // With the entries. `samples` is as for Object::MemoryUsage().
  size_t MemoryUsage(size_t samples) const;

  // Keys are hashed by storage().hash.
  const Entry* Get(const Key& key) const { return Locate(key).entry; }
  EntryRef Find(const Key& key) {
    const Location found = Locate(key);
    return {*this, key, found.handle, found.entry};
  }

  // The two cache misses of a lookup, to be started well ahead of it and of each other.
  void PrefetchBucket(uint64_t hash) const { Prefetch(&buckets_[BucketOf(hash)]); }
  // Gives the entry that the lookup will probably find, without reading it. If the bucket has no
  // such entry, it fetches what an overflow or an insertion would need, and gives null.
  const Entry* PrefetchEntry(uint64_t hash) const {
    const Bucket& bucket = buckets_[BucketOf(hash)];
    const Entry* entry = PrefetchMatches(bucket, hash);
    if (entry == nullptr) PrefetchBeyond(bucket, hash);
    return entry;
  }
  // What giving the key an earlier deadline would read.
  void PrefetchLeaf(uint64_t hash) const {
    if (deadline_count_ > 0) tree_->PrefetchLeaf(BucketOf(hash));
  }
  // A third step, for when PrefetchEntry() gave null.
  void PrefetchOverflowEntry(uint64_t hash) const {
    if (const Bucket* overflow = Next(buckets_[BucketOf(hash)])) PrefetchMatches(*overflow, hash);
  }

  // Makes room in an empty table. The caller must have reason to trust the count.
  void Reserve(size_t count);

  void ForEach(Visitor visit) const;
  // Visits one bucket and returns the next cursor; 0 is the first, and means done. Every entry that
  // is present throughout is visited, however the table grows or shrinks between calls.
  uint64_t Scan(uint64_t cursor, Visitor visit) const;
  // Each is about equally likely. Requires: !empty().
  const Entry& RandomEntry() const;

  // For walks that keep their own place. Ids are valid below bucket_count(), which changes.
  size_t bucket_count() const { return buckets_.size(); }
  BucketId BucketOf(uint64_t hash) const {
    const size_t id = hash & mask_;
    return id < buckets_.size() ? id : id & (mask_ >> 1);
  }
  template <class Visit>
  void ForEachIn(BucketId id, Visit visit) const {
    ForEachHandleIn(id, [&](Handle handle) { visit(EntryAt(handle)); });
  }
  void PrefetchBucketAt(BucketId id) const { Prefetch(&buckets_[id]); }
  void PrefetchEntriesIn(BucketId id) const;

  size_t deadline_count() const { return deadline_count_; }
  // Hashes in which some field has a deadline.
  size_t timed_hash_count() const { return timed_hash_count_; }
  // Requires: deadline_count() > 0.
  Deadline mean_deadline() const {
    assert(deadline_count_ > 0);
    return Deadline::FromBits(deadline_sum_ / deadline_count_);
  }
  // Never later than any deadline here, members' included, but it may be earlier.
  Deadline earliest_bound() const { return tree_ ? tree_->earliest() : kNever; }
  // The first bucket from `from` on that may hold a deadline earlier than `limit`.
  std::optional<BucketId> FindEarlier(Deadline limit, size_t from) const;
  // Makes the bucket's bound exact, and returns it. Requires: FindEarlier() gave the id.
  Deadline Tighten(BucketId id);

  // Calls `reap` for each entry that is due at `now` or has a member that is, until none is left
  // (true) or the budget runs out. `reap` erases what is due, and may change any other key. Its
  // EntryRef's name is a view into the entry.
  bool ReapDue(Instant now, Budget& budget, absl::FunctionRef<void(EntryRef&)> reap);

  // Where compaction is within a bucket's Objects.
  struct CompactionCursor {
    uint64_t bucket = 0;
    size_t objects_done = 0;
    uint64_t within_object = 0;
  };
  // Told of each entry that moves, before the next does. The old one can no longer be read.
  using MoveSink = absl::FunctionRef<void(const Entry* old, const Entry& moved)>;
  static void IgnoreMove(const Entry* /*old*/, const Entry& /*moved*/) {}
  // As Object::Compact(), for a table that holds no Objects.
  bool Compact(uint64_t& cursor, Budget& budget, MoveSink sink = IgnoreMove);
  bool Compact(CompactionCursor& cursor, Budget& budget);

  bool Dispose(Budget& budget) override;
  bool IsConsistent() const;

 private:
  friend class EntryRef;

  // Entries per bucket, on average, above which one is split and below which one is merged.
  static constexpr size_t kSplitLoad = 6;
  static constexpr size_t kMergeLoad = 3;

  struct Location {
    Handle handle = Handle::kNone;
    Entry* entry = nullptr;
  };
  struct Place {
    Bucket* bucket = nullptr;
    size_t position = 0;
  };

  Entry& EntryAt(Handle handle) const {
    return *reinterpret_cast<Entry*>(storage_.entries.At(handle));
  }
  Bucket* Next(const Bucket& bucket) const {
    if (bucket.overflow_line == 0) [[likely]]
      return nullptr;
    return reinterpret_cast<Bucket*>(storage_.overflow.At(bucket.overflow()));
  }
  template <class Visit>
  void ForEachHandleIn(BucketId id, Visit visit) const {
    for (const Bucket* bucket = &buckets_[id]; bucket != nullptr; bucket = Next(*bucket)) {
      for (const size_t position : bucket->Occupied()) visit(bucket->handle(position));
    }
  }

  Location Locate(const Key& key) const {
    const uint8_t tag = Bucket::TagOf(key.hash);
    for (const Bucket* bucket = &buckets_[BucketOf(key.hash)]; bucket; bucket = Next(*bucket)) {
      for (const size_t position : bucket->Matching(tag)) {
        const Handle handle = bucket->handle(position);
        if (Entry& entry = EntryAt(handle); entry.key() == key.name) [[likely]]
          return {handle, &entry};
      }
    }
    return {};
  }
  const Entry* PrefetchMatches(const Bucket& bucket, uint64_t hash) const {
    const Entry* entry = nullptr;
    for (const size_t position : bucket.Matching(Bucket::TagOf(hash))) {
      entry = &EntryAt(bucket.handle(position));
      entry->PrefetchHead();
    }
    return entry;
  }
  void PrefetchBeyond(const Bucket& bucket, uint64_t hash) const;
  Place PlaceOf(uint64_t hash, Handle handle) const;

  // What EntryRef needs.
  void MakeRoom() {
    if (size_ >= buckets_.size() * kSplitLoad) Split();
  }
  void Add(uint64_t hash, Handle handle);
  void Repoint(uint64_t hash, Handle from, Handle to);
  void Remove(uint64_t hash, Handle handle);
  void ReleaseValue(const Entry& entry) {
    if (entry.form() != Entry::Form::kInline) ReleaseOwned(entry);
  }
  void Destroy(Handle handle);
  void NoteDeadline(uint64_t hash, Deadline before, Deadline after);
  void Cover(uint64_t hash, Deadline deadline);

  void ReleaseOwned(const Entry& entry);
  void Append(BucketId id, uint8_t tag, Handle handle);
  template <class Visit>
  void Drain(BucketId id, Visit visit);
  void PushBucket();
  void PopBucket();
  void Split();
  void Merge();
  void PlantTree();
  void ReapSomeDue(Instant now, Budget& budget, absl::FunctionRef<void(EntryRef&)> reap);
  void CompactBucket(BucketId id, Budget& budget, MoveSink sink);

  Storage& storage_;
  SegmentedArray<Bucket> buckets_;
  size_t mask_ = 0;  // The least 2^n - 1 that covers every id.
  size_t size_ = 0;
  Owned<DeadlineTree> tree_;
  size_t deadline_count_ = 0;
  size_t timed_hash_count_ = 0;
  __uint128_t deadline_sum_ = 0;
  size_t overflow_count_ = 0;
  BucketId reap_from_ = 0;  // So that no bucket starves while reaping is behind.
  Role role_;
};

}  // namespace ebb
