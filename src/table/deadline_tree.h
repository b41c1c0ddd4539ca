#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <vector>

#include "base/deadline.h"
#include "memory/heap.h"
#include "memory/segmented_array.h"
#include "table/bucket.h"

namespace ebb {

// Finds the buckets of one Table that may hold something due. It has a leaf for each bucket.
//
// Invariants, verified by Table::IsConsistent():
//  1. A leaf is never later than any key or member deadline in its bucket's chain. It may be
//     earlier, so deleting a key or extending its life costs nothing here.
//  2. An inner node equals the least of its eight children, which share a cache line.
class DeadlineTree {
 public:
  explicit DeadlineTree(Heap& heap);

  Deadline earliest() const { return earliest_; }
  Deadline leaf(BucketId bucket) const { return Bound(0, bucket); }
  size_t bytes() const;

  // Adds a leaf of kNever, or removes the last.
  void PushLeaf();
  void PopLeaf();

  // Climbs only while it lowers a node: usually one cache line.
  void Lower(BucketId bucket, Deadline deadline);
  // The only way that a leaf rises. Requires: `earliest` comes from reading the whole chain.
  void Reset(BucketId bucket, Deadline earliest);
  void PrefetchLeaf(BucketId bucket) const { Prefetch(&Bound(0, bucket)); }

  // The first bucket from `from` on whose leaf is earlier than `limit`.
  std::optional<BucketId> FindEarlier(Deadline limit, size_t from) const;

  bool IsConsistent() const;

 private:
  static constexpr size_t kFanOut = 8;

  struct alignas(kCacheLine) Node {
    Deadline Least() const;

    std::array<Deadline, kFanOut> bounds;
  };

  Deadline& Bound(size_t level, size_t index) const {
    return levels_[level][index / kFanOut].bounds[index % kFanOut];
  }
  void AddLevel();

  Heap& heap_;
  std::pmr::vector<SegmentedArray<Node>> levels_;  // Leaves first; the last is a single node.
  size_t leaf_count_ = 0;
  Deadline earliest_;
};

}  // namespace ebb
