#include "types/stream/stream_block.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace ebb {
namespace {

// Ids are unsigned and elements signed, so large distances wrap on the way in and back.
EncodedElement EncodeNumber(uint64_t number) {
  return EncodedElement(static_cast<int64_t>(number));
}

uint64_t ReadNumber(Packed::Iterator& at) { return static_cast<uint64_t>((*at++).integer()); }

}  // namespace

std::string_view StreamEntry::EncodedNames() const {
  Packed::Iterator end(names_);
  for (size_t i = 0; i < field_count_; ++i) ++end;
  return {names_, end.at()};
}

StreamBlock::StreamBlock(Heap& heap, StreamId id, StreamFields fields, size_t expected_size)
    : base_(id),
      bytes_(static_cast<char*>(heap.Allocate(expected_size))),
      capacity_(Heap::SizeOf(bytes_)) {
  // Names so long that no entry could start after them are not shared.
  size_t names_size = 0;
  for (size_t i = 0; i < fields.size(); i += 2) names_size += EncodedElement(fields[i]).size();
  WriteNames(heap, names_size < kMostBytes / 2 ? fields : StreamFields());
  Append(heap, id, fields);
}

StreamBlock StreamBlock::CopyIn(Heap& heap) const {
  StreamBlock copy = *this;
  copy.bytes_ = static_cast<char*>(heap.Allocate(capacity_));
  std::memcpy(copy.bytes_, bytes_, capacity_);
  return copy;
}

void StreamBlock::Append(Heap& heap, StreamId id, StreamFields fields) {
  assert(used_ < kMostBytes);
  const Offset start = used_;
  Write(heap, EncodeNumber(id.ms - base_.ms));
  Write(heap, EncodeNumber(id.ms == base_.ms ? id.seq - base_.seq : id.seq));
  WriteNames(heap, SharesNames(fields) ? StreamFields() : fields);
  for (size_t i = 1; i < fields.size(); i += 2) Write(heap, fields[i]);
  StoreAt(OffsetAt(count_++), start);
  ++live_count_;
}

void StreamBlock::Delete(size_t index) {
  assert(index < count_ && IsLive(index));
  StoreAt<Offset>(OffsetAt(index), LoadAt<Offset>(OffsetAt(index)) | kDeleted);
  --live_count_;
  while (first_live_ < count_ && !IsLive(first_live_)) ++first_live_;
}

StreamId StreamBlock::IdAt(size_t index) const {
  Packed::Iterator at = StartOf(index);
  return ReadId(at);
}

StreamEntry StreamBlock::EntryAt(size_t index) const {
  Packed::Iterator at = StartOf(index);
  StreamEntry entry;
  entry.id_ = ReadId(at);
  const size_t own_names = ReadNumber(at);
  Packed::Iterator shared(bytes_);
  entry.field_count_ = own_names == 0 ? ReadNumber(shared) : own_names;
  entry.names_ = own_names == 0 ? shared.at() : at.at();
  for (size_t i = 0; i < own_names; ++i) ++at;
  entry.values_ = at.at();
  return entry;
}

size_t StreamBlock::LowerBound(StreamId id) const {
  if (id <= base_) return 0;
  size_t low = 1;
  size_t high = count_;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (IdAt(middle) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

void StreamBlock::PrefetchEnds() const {
  Prefetch(bytes_);
  Prefetch(bytes_ + used_);
  Prefetch(OffsetAt(count_ - 1));
}

inline StreamId StreamBlock::ReadId(Packed::Iterator& at) const {
  const uint64_t ms = ReadNumber(at);
  const uint64_t seq = ReadNumber(at);
  return {base_.ms + ms, ms == 0 ? base_.seq + seq : seq};
}

bool StreamBlock::SharesNames(StreamFields fields) const {
  Packed::Iterator name(bytes_);
  if (ReadNumber(name) != fields.size() / 2) return false;
  for (size_t i = 0; i < fields.size(); i += 2, ++name) {
    if (!EncodedElement(fields[i]).IsAt(name.at())) return false;
  }
  return true;
}

void StreamBlock::WriteNames(Heap& heap, StreamFields fields) {
  Write(heap, EncodeNumber(fields.size() / 2));
  for (size_t i = 0; i < fields.size(); i += 2) Write(heap, fields[i]);
}

// Leaves room for one more offset.
inline void StreamBlock::Write(Heap& heap, const EncodedElement& element) {
  const size_t needed = size() + element.size() + sizeof(Offset);
  if (needed > capacity_) [[unlikely]]
    Resize(heap, std::max<size_t>(needed, capacity_ + (capacity_ / 4)));
  used_ = element.WriteTo(bytes_ + used_) - bytes_;
}

void StreamBlock::Resize(Heap& heap, size_t capacity) {
  const size_t offsets_size = count_ * sizeof(Offset);
  std::memmove(bytes_ + used_, bytes_ + capacity_ - offsets_size, offsets_size);
  bytes_ = static_cast<char*>(heap.Reallocate(bytes_, capacity));
  capacity_ = Heap::SizeOf(bytes_);
  std::memmove(bytes_ + capacity_ - offsets_size, bytes_ + used_, offsets_size);
}

}  // namespace ebb
