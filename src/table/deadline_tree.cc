#include "table/deadline_tree.h"

#include <algorithm>

namespace ebb {

Deadline DeadlineTree::Node::Least() const {
  uint64_t least = UINT64_MAX;
  for (const Deadline bound : bounds) least = std::min(least, bound.bits());
  return Deadline::FromBits(least);
}

DeadlineTree::DeadlineTree(Heap& heap) : heap_(heap), levels_(&heap) { AddLevel(); }

size_t DeadlineTree::bytes() const {
  size_t total = sizeof(*this) + (levels_.capacity() * sizeof(SegmentedArray<Node>));
  for (const auto& level : levels_) total += level.bytes();
  return total;
}

void DeadlineTree::AddLevel() { levels_.emplace_back(heap_).PushBack(Node{{earliest_}}); }

void DeadlineTree::PushLeaf() {
  size_t index = leaf_count_++;
  for (size_t level = 0; index / kFanOut == levels_[level].size(); ++level, index /= kFanOut) {
    levels_[level].PushBack(Node{});
    if (level + 1 == levels_.size()) AddLevel();
  }
}

void DeadlineTree::PopLeaf() {
  size_t index = --leaf_count_;
  Reset(index, kNever);
  for (size_t level = 0; index > 0 && index % kFanOut == 0; ++level, index /= kFanOut) {
    levels_[level].PopBack();
    if (levels_[level].size() == 1) levels_.pop_back();
  }
}

void DeadlineTree::Lower(BucketId bucket, Deadline deadline) {
  size_t index = bucket;
  for (size_t level = 0; level < levels_.size(); ++level, index /= kFanOut) {
    Deadline& bound = Bound(level, index);
    if (bound <= deadline) return;
    bound = deadline;
  }
  earliest_ = std::min(earliest_, deadline);
}

void DeadlineTree::Reset(BucketId bucket, Deadline earliest) {
  size_t index = bucket;
  for (size_t level = 0; level < levels_.size(); ++level, index /= kFanOut) {
    Deadline& bound = Bound(level, index);
    if (bound == earliest) return;
    bound = earliest;
    earliest = levels_[level][index / kFanOut].Least();
  }
  earliest_ = earliest;
}

std::optional<BucketId> DeadlineTree::FindEarlier(Deadline limit, size_t from) const {
  size_t level = 0;
  // Moves right, going up at the end of a node and down at a bound that is early enough.
  for (size_t index = from; index / kFanOut < levels_[level].size();) {
    if (Bound(level, index) < limit) {
      if (level == 0) return index;
      --level;
      index *= kFanOut;
    } else if (++index % kFanOut == 0 && level + 1 < levels_.size()) {
      ++level;
      index /= kFanOut;
    }
  }
  return std::nullopt;
}

bool DeadlineTree::IsConsistent() const {
  for (size_t level = 0; level + 1 < levels_.size(); ++level) {
    for (size_t node = 0; node < levels_[level].size(); ++node) {
      if (Bound(level + 1, node) != levels_[level][node].Least()) return false;
    }
  }
  return levels_.back().size() == 1 && earliest_ == levels_.back()[0].Least();
}

}  // namespace ebb
