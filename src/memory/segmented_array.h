#pragma once

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <type_traits>
#include <utility>
#include <vector>

#include "memory/heap.h"

namespace ebb {

// An array that grows and shrinks at its end in constant time, never copying more than a segment.
// Elements may move while there is only one.
template <class T>
class SegmentedArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit SegmentedArray(Heap& heap) : segments_(&heap) {}
  SegmentedArray(SegmentedArray&&) noexcept = default;
  SegmentedArray& operator=(SegmentedArray&&) = delete;
  ~SegmentedArray() {
    for (T* segment : segments_) heap().Free(segment);
  }

  size_t size() const { return size_; }
  size_t bytes() const { return (capacity_ * sizeof(T)) + (segments_.capacity() * sizeof(T*)); }
  T& operator[](size_t index) const { return segments_[index / kSegment][index % kSegment]; }

  void PushBack(const T& value) {
    if (size_ == capacity_) {
      if (capacity_ < kSegment) ResizeFirst(std::max<size_t>(1, 2 * capacity_));
      else AddSegment(kSegment);
    }
    (*this)[size_++] = value;
  }

  // Keeps some room, so that a size that hovers does not allocate each time.
  void PopBack() {
    --size_;
    if (segments_.size() > 1 && capacity_ - size_ >= kSegment + (kSegment / 2)) {
      heap().Free(segments_.back());
      segments_.pop_back();
      capacity_ -= kSegment;
      if (segments_.size() * 4 <= segments_.capacity()) segments_.shrink_to_fit();
    } else if (segments_.size() == 1 && capacity_ > 1 && size_ * 4 <= capacity_) {
      ResizeFirst(capacity_ / 2);
    }
  }

 private:
  static constexpr size_t kSegment = 8192 / sizeof(T);

  Heap& heap() const { return static_cast<Heap&>(*segments_.get_allocator().resource()); }

  void AddSegment(size_t count) {
    segments_.push_back(static_cast<T*>(heap().Allocate(count * sizeof(T), alignof(T))));
    capacity_ += count;
  }

  void ResizeFirst(size_t count) {
    T* old = segments_.empty() ? nullptr : segments_.front();
    segments_.clear();
    capacity_ = 0;
    AddSegment(count);
    std::copy_n(old, size_, segments_.front());
    heap().Free(old);
  }

  std::pmr::vector<T*> segments_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace ebb
