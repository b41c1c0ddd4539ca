#pragma once

#include <cstddef>
#include <deque>
#include <memory_resource>
#include <string_view>

#include "memory/storage.h"
#include "table/object.h"
#include "types/list/list_chunk.h"
#include "types/list/list_run.h"

namespace ebb {

// A large list: a deque of chunks. Elements are numbered consecutively from an origin that drifts,
// so that an index is found by binary search and a change at either end renumbers nothing else.
//
// Invariants, verified by IsConsistent():
//  1. No chunk is empty.
//  2. A chunk's `first` is that of the one before, plus that one's count.
class ChunkedList final : public Object {
 public:
  struct Position {
    size_t chunk = 0;
    size_t offset = 0;  // Within its run.
  };

  explicit ChunkedList(Storage& storage) : storage_(storage), chunks_(&storage.heap) {}
  ~ChunkedList() override;

  size_t size() const { return size_; }
  // Of all the runs together.
  size_t bytes() const { return bytes_; }
  size_t run_count() const { return chunks_.size(); }
  ListRun run(size_t chunk) const { return chunks_[chunk].run(); }
  // Starts to fetch it, if there is such a chunk.
  void PrefetchRun(size_t chunk) const {
    if (chunk < chunks_.size()) chunks_[chunk].Prefetch();
  }
  // Requires: index < size().
  Position Locate(size_t index) const;

  void Push(ListEnd end, const EncodedElement& element, RunLimit limit);
  // Puts `element` before the one at `index`, or in its place. Requires: index < size().
  void Put(size_t index, bool replaces, const EncodedElement& element, RunLimit limit);
  // Requires: count <= size().
  void Drop(ListEnd end, size_t count);
  // As ListRun::Remove(). Returns how many went.
  size_t Remove(const EncodedElement& unwanted, ListEnd from, size_t most, RunLimit limit);

  std::string_view encoding() const override { return "quicklist"; }
  bool spent() const override { return size_ == 0; }
  Owned<Object> Clone() const override;
  size_t MemoryUsage(size_t samples) const override;
  void Prefetch(std::string_view member, PrefetchStep step) const override;
  bool Dispose(Budget& budget) override;
  bool IsConsistent() const;

 private:
  Heap& heap() const { return storage_.heap; }
  auto At(size_t chunk) { return chunks_.begin() + static_cast<ptrdiff_t>(chunk); }
  ListChunk& Outermost(ListEnd end) {
    return end == ListEnd::kLeft ? chunks_.front() : chunks_.back();
  }

  size_t ChunkHolding(size_t index) const;
  void Write(ListChunk& chunk, size_t offset, const EncodedElement& element);
  void Cut(ListChunk& chunk, size_t offset, size_t size, size_t count);
  void Place(Position position, const EncodedElement& element, RunLimit limit);
  void Split(Position position);
  void DropChunks(ListEnd end, size_t count);
  size_t Consolidate(size_t begin, size_t end, RunLimit limit);
  void Renumber(size_t begin, size_t end);

  Storage& storage_;
  std::pmr::deque<ListChunk> chunks_;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace ebb
