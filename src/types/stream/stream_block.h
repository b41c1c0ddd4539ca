#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/bytes.h"
#include "memory/heap.h"
#include "types/packed.h"
#include "types/stream/stream_id.h"

namespace ebb {

// The contents of an entry: a name, its value, the next name, and so on. Never empty.
using StreamFields = std::span<const std::string_view>;

// A view of one entry, which lasts until its stream's entries change.
class StreamEntry {
 public:
  StreamId id() const { return id_; }
  size_t field_count() const { return field_count_; }

  // Calls `visit(name, value)` with two Elements for each field, in the order they were given.
  template <class Visit>
  void ForEachField(Visit visit) const {
    Packed::Iterator name(names_);
    Packed::Iterator value(values_);
    for (size_t i = 0; i < field_count_; ++i) visit(*name++, *value++);
  }
  template <class Visit>
  void ForEachValue(Visit visit) const {
    Packed::Iterator value(values_);
    for (size_t i = 0; i < field_count_; ++i) visit(*value++);
  }

  // Whether they have the same names in the same order.
  bool HasNamesOf(const StreamEntry& other) const {
    return names_ == other.names_ || EncodedNames() == other.EncodedNames();
  }

 private:
  friend class StreamBlock;

  std::string_view EncodedNames() const;

  StreamId id_;
  size_t field_count_;
  const char* names_;
  const char* values_;
};

// A run of entries in one allocation, written in the elements of packed.h:
//
//   count, names | entry | entry | ... spare ... | offset | offset
//   entry: ms, seq | 0, or a count and names of its own | values
//
// Ids are stored as distances from the block's first, and the first entry's field names serve all
// that have the same. The 16-bit offsets run backward from the end. They allow a binary search and
// a walk in either direction, and their top bit marks a deleted entry, whose bytes stay.
//
// This is a handle: copying it copies no bytes, and its owner must call Free() once.
class StreamBlock {
 public:
  // An entry may end past this, but none starts there.
  static constexpr size_t kMostBytes = size_t{1} << 15;
  // What the names and values of one entry may add up to.
  static constexpr size_t kLargestEntry = size_t{1} << 30;

  // Starts a block with its first entry, and room for `expected_size` bytes.
  StreamBlock(Heap& heap, StreamId id, StreamFields fields, size_t expected_size);
  StreamBlock CopyIn(Heap& heap) const;
  void Free(Heap& heap) { heap.Free(bytes_); }

  // Requires: size() < kMostBytes, and that `id` is above all in the block.
  void Append(Heap& heap, StreamId id, StreamFields fields);
  // Gives back the spare room.
  void Seal(Heap& heap) { Resize(heap, size()); }
  // Requires: IsLive(index).
  void Delete(size_t index);

  size_t size() const { return used_ + (count_ * sizeof(Offset)); }
  size_t capacity() const { return capacity_; }
  size_t count() const { return count_; }  // With the deleted.
  size_t live_count() const { return live_count_; }
  size_t first_live() const { return first_live_; }

  bool IsLive(size_t index) const { return (LoadAt<Offset>(OffsetAt(index)) & kDeleted) == 0; }
  // Requires: `id` is above every live entry's.
  bool EndsBefore(StreamId id) const { return IsLive(count_ - 1) || IdAt(count_ - 1) < id; }
  StreamId IdAt(size_t index) const;
  StreamEntry EntryAt(size_t index) const;
  // The index of the first entry, deleted or not, that is at least `id`; or count().
  size_t LowerBound(StreamId id) const;

  // What the next Append() will touch.
  void PrefetchEnds() const;

 private:
  using Offset = uint16_t;
  static constexpr Offset kDeleted = kMostBytes;

  char* OffsetAt(size_t index) const { return bytes_ + capacity_ - ((index + 1) * sizeof(Offset)); }
  Packed::Iterator StartOf(size_t index) const {
    return Packed::Iterator(bytes_ + (LoadAt<Offset>(OffsetAt(index)) & ~kDeleted));
  }
  StreamId ReadId(Packed::Iterator& at) const;
  bool SharesNames(StreamFields fields) const;
  void WriteNames(Heap& heap, StreamFields fields);
  void Write(Heap& heap, const EncodedElement& element);
  void Resize(Heap& heap, size_t capacity);

  StreamId base_;
  char* bytes_;
  uint32_t used_ = 0;
  uint32_t capacity_;
  uint16_t count_ = 0;
  uint16_t live_count_ = 0;
  uint16_t first_live_ = 0;
};

}  // namespace ebb
