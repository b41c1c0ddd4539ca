#pragma once

#include <cstddef>
#include <cstdint>

#include "memory/heap.h"
#include "types/list/list_run.h"

namespace ebb {

// A run of a large list in a block of the heap, with room on either side. Its list frees it.
class ListChunk {
 public:
  ListChunk(Heap& heap, size_t capacity);
  ListChunk(Heap& heap, ListRun run);
  void Free(Heap& heap) { heap.Free(block_); }

  ListRun run() const { return {.bytes = {block_ + begin_, size()}, .count = count_}; }
  size_t size() const { return end_ - begin_; }
  size_t count() const { return count_; }
  size_t capacity() const { return capacity_; }

  // Puts all the room of an empty chunk where pushes at `end` will use it.
  void Face(ListEnd end) { begin_ = end_ = end == ListEnd::kLeft ? capacity_ : 0; }

  // Takes on the other's elements and numbering. Requires: this is empty, and has the capacity.
  void CopyFrom(const ListChunk& other);
  // Starts to fetch its block, or the start of a long one. Chunks are too short and scattered for
  // the processor to fetch ahead by itself.
  void Prefetch() const;

  // Adds `count` elements of `size` bytes in all at `offset`, and returns where to write them.
  char* Open(Heap& heap, size_t offset, size_t size, size_t count);
  // Removes `count` elements of `size` bytes in all at `offset`.
  void Close(size_t offset, size_t size, size_t count);
  // Gives back its room, if that is much.
  void Tighten(Heap& heap);

  // The number of its first element. See ChunkedList.
  int64_t first = 0;

 private:
  void MoveToBlock(Heap& heap, size_t capacity);

  char* block_;
  uint32_t capacity_;
  uint32_t begin_ = 0;
  uint32_t end_ = 0;
  uint32_t count_ = 0;
};

}  // namespace ebb
