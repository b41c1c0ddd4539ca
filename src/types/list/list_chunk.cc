#include "types/list/list_chunk.h"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace ebb {

ListChunk::ListChunk(Heap& heap, size_t capacity)
    : block_(static_cast<char*>(heap.Allocate(capacity))),
      capacity_(std::min<size_t>(Heap::SizeOf(block_), UINT32_MAX)) {}

ListChunk::ListChunk(Heap& heap, ListRun run) : ListChunk(heap, run.bytes.size()) {
  CopyBytes(block_, run.bytes);
  end_ = run.bytes.size();
  count_ = run.count;
}

void ListChunk::CopyFrom(const ListChunk& other) {
  assert(count_ == 0 && other.size() <= capacity_);
  CopyBytes(block_, other.run().bytes);
  begin_ = 0;
  end_ = other.size();
  count_ = other.count_;
  first = other.first;
}

void ListChunk::Prefetch() const {
  constexpr size_t kMostPrefetched = 4096;
  const size_t size = std::min<size_t>(capacity_, kMostPrefetched);
  for (size_t offset = 0; offset < size; offset += kCacheLine) ebb::Prefetch(block_ + offset);
}

char* ListChunk::Open(Heap& heap, size_t offset, size_t size, size_t count) {
  const size_t tail = this->size() - offset;
  const size_t total = offset + size + tail;
  if (total > capacity_) MoveToBlock(heap, total);

  // The shorter side gives way. If it has no room, both move and share what room is left.
  const bool head_gives_way = offset < tail || (offset == tail && begin_ >= size);
  size_t begin = (capacity_ - total) / 2;
  if (head_gives_way && begin_ >= size) begin = begin_ - size;
  else if (!head_gives_way && end_ + size <= capacity_) begin = begin_;

  const auto move = [&](size_t to, size_t from, size_t length) {
    if (to != from && length > 0) std::memmove(block_ + to, block_ + from, length);
  };
  if (begin < begin_) move(begin, begin_, offset);
  move(begin + offset + size, begin_ + offset, tail);
  if (begin > begin_) move(begin, begin_, offset);

  begin_ = begin;
  end_ = begin + total;
  count_ += count;
  return block_ + begin + offset;
}

void ListChunk::Close(size_t offset, size_t size, size_t count) {
  char* const run = block_ + begin_;
  if (const size_t tail = this->size() - offset - size; offset < tail) {
    if (offset > 0) std::memmove(run + size, run, offset);
    begin_ += size;
  } else {
    if (tail > 0) std::memmove(run + offset, run + offset + size, tail);
    end_ -= size;
  }
  count_ -= count;
}

void ListChunk::Tighten(Heap& heap) {
  if (size() < capacity_ - (capacity_ / 4)) MoveToBlock(heap, size());
}

void ListChunk::MoveToBlock(Heap& heap, size_t capacity) {
  ListChunk moved(heap, capacity);
  moved.CopyFrom(*this);
  Free(heap);
  *this = moved;
}

}  // namespace ebb
