#include "types/list/chunked_list.h"

#include <algorithm>
#include <cassert>
#include <iterator>
#include <utility>

namespace ebb {
namespace {

// A chunk with this many elements fills its block but gets no larger one, which keeps the walk to
// an index short even when elements are tiny.
constexpr size_t kAmpleCount = 192;

bool HasRoom(const ListChunk& chunk, size_t size, RunLimit limit) {
  const size_t total = chunk.size() + size;
  return chunk.count() < limit.count && total <= limit.bytes &&
         (chunk.count() < kAmpleCount || total <= chunk.capacity());
}

// A guess that the elements to come are like the first, of `size` bytes.
size_t CapacityFor(size_t size, RunLimit limit) {
  return size * std::clamp<size_t>(limit.bytes / size, 1, std::min(limit.count, kAmpleCount));
}

int64_t NumberAfter(const ListChunk& chunk) {
  return chunk.first + static_cast<int64_t>(chunk.count());
}

}  // namespace

ChunkedList::~ChunkedList() {
  for (ListChunk& chunk : chunks_) chunk.Free(heap());
}

ChunkedList::Position ChunkedList::Locate(size_t index) const {
  assert(index < size_);
  const size_t id = ChunkHolding(index);
  const ListChunk& chunk = chunks_[id];
  return {id, chunk.run().OffsetOf(index - (chunk.first - chunks_.front().first))};
}

void ChunkedList::Push(ListEnd end, const EncodedElement& element, RunLimit limit) {
  const size_t size = ListRun::SizeOf(element);
  const bool left = end == ListEnd::kLeft;
  if (chunks_.empty() || !HasRoom(Outermost(end), size, limit)) [[unlikely]] {
    ListChunk fresh(heap(), CapacityFor(size, limit));
    fresh.Face(end);
    if (!chunks_.empty()) {
      Outermost(end).Tighten(heap());
      fresh.first = left ? chunks_.front().first : NumberAfter(chunks_.back());
    }
    chunks_.insert(left ? chunks_.begin() : chunks_.end(), fresh);
  }
  ListChunk& chunk = Outermost(end);
  Write(chunk, left ? 0 : chunk.size(), element);
  if (left) --chunk.first;
}

void ChunkedList::Put(size_t index, bool replaces, const EncodedElement& element, RunLimit limit) {
  const Position position = Locate(index);
  const size_t chunks_before = chunks_.size();
  ListChunk& chunk = chunks_[position.chunk];
  if (replaces) Cut(chunk, position.offset, chunk.run().SizeAt(position.offset), 1);
  if (chunk.count() == 0) {
    Write(chunk, 0, element);
    chunk.Tighten(heap());
  } else {
    Place(position, element, limit);
  }
  // Either neighbour may have taken the element.
  const size_t end = position.chunk + 2 + (chunks_.size() - chunks_before);
  Renumber(position.chunk - std::min<size_t>(position.chunk, 1), std::min(end, chunks_.size()));
}

void ChunkedList::Drop(ListEnd end, size_t count) {
  assert(count <= size_);
  const bool left = end == ListEnd::kLeft;
  if (count == size_) return DropChunks(end, chunks_.size());
  if (count >= Outermost(end).count()) {
    const size_t kept = size_ - count;
    DropChunks(end, left ? ChunkHolding(count) : chunks_.size() - 1 - ChunkHolding(kept - 1));
    count = size_ - kept;
  }
  ListChunk& chunk = Outermost(end);
  const size_t offset = chunk.run().OffsetOf(left ? count : chunk.count() - count);
  if (left) chunk.first += static_cast<int64_t>(count);
  Cut(chunk, left ? 0 : offset, left ? offset : chunk.size() - offset, count);
}

size_t ChunkedList::Remove(const EncodedElement& unwanted, ListEnd from, size_t most,
                           RunLimit limit) {
  const bool left = from == ListEnd::kLeft;
  size_t removed = 0;
  size_t visited = 0;
  for (; visited < chunks_.size() && removed < most; ++visited) {
    ListChunk& chunk = chunks_[left ? visited : chunks_.size() - 1 - visited];
    const ListRun rest = chunk.run().Remove(unwanted, from, most - removed);
    const size_t count = chunk.count() - rest.count;
    Cut(chunk, rest.bytes.size(), chunk.size() - rest.bytes.size(), count);
    removed += count;
  }
  if (removed == 0) return 0;
  const size_t begin = left ? 0 : chunks_.size() - visited;
  Renumber(begin, Consolidate(begin, begin + visited, limit));
  return removed;
}

Owned<Object> ChunkedList::Clone() const {
  Owned<ChunkedList> copy = heap().New<ChunkedList>(storage_);
  constexpr size_t kAhead = 2;
  for (size_t id = 0; id < chunks_.size() + kAhead; ++id) {
    if (id < chunks_.size()) {
      const ListChunk& twin = copy->chunks_.emplace_back(heap(), chunks_[id].size());
      chunks_[id].Prefetch();
      twin.Prefetch();
    }
    if (id >= kAhead) copy->chunks_[id - kAhead].CopyFrom(chunks_[id - kAhead]);
  }
  copy->size_ = size_;
  copy->bytes_ = bytes_;
  return copy;
}

size_t ChunkedList::MemoryUsage(size_t samples) const {
  const size_t sampled = samples == 0 ? chunks_.size() : std::min(samples, chunks_.size());
  size_t room = 0;
  for (size_t id = 0; id < sampled; ++id) room += chunks_[id].capacity() - chunks_[id].size();
  if (sampled > 0) room = room * chunks_.size() / sampled;
  return sizeof(*this) + (chunks_.size() * sizeof(ListChunk)) + bytes_ + room;
}

void ChunkedList::Prefetch(std::string_view /*member*/, PrefetchStep step) const {
  if (chunks_.empty()) return;
  if (step == PrefetchStep::kIndex) {
    ebb::Prefetch(&chunks_.front());
    ebb::Prefetch(&chunks_.back());
  } else {
    ebb::Prefetch(chunks_.front().run().begin());
    ebb::Prefetch(chunks_.back().run().end() - 1);
  }
}

bool ChunkedList::Dispose(Budget& budget) {
  for (; !chunks_.empty() && budget.Spend(); chunks_.pop_back()) chunks_.back().Free(heap());
  return chunks_.empty();
}

bool ChunkedList::IsConsistent() const {
  size_t size = 0;
  size_t bytes = 0;
  for (const ListChunk& chunk : chunks_) {
    if (chunk.count() == 0 || std::cmp_not_equal(chunk.first - chunks_.front().first, size)) {
      return false;
    }
    size += chunk.count();
    bytes += chunk.size();
  }
  return size == size_ && bytes == bytes_;
}

size_t ChunkedList::ChunkHolding(size_t index) const {
  if (index < chunks_.front().count()) return 0;
  const int64_t number = chunks_.front().first + static_cast<int64_t>(index);
  if (number >= chunks_.back().first) return chunks_.size() - 1;
  return std::ranges::upper_bound(chunks_, number, {}, &ListChunk::first) - chunks_.begin() - 1;
}

void ChunkedList::Write(ListChunk& chunk, size_t offset, const EncodedElement& element) {
  const size_t size = ListRun::SizeOf(element);
  ListRun::Write(element, chunk.Open(heap(), offset, size, 1));
  bytes_ += size;
  ++size_;
}

void ChunkedList::Cut(ListChunk& chunk, size_t offset, size_t size, size_t count) {
  chunk.Close(offset, size, count);
  bytes_ -= size;
  size_ -= count;
}

// Leaves the numbering to the caller.
void ChunkedList::Place(Position position, const EncodedElement& element, RunLimit limit) {
  const size_t size = ListRun::SizeOf(element);
  const auto [id, offset] = position;
  if (HasRoom(chunks_[id], size, limit)) return Write(chunks_[id], offset, element);

  if (offset > 0 && offset < chunks_[id].size()) Split(position);
  const size_t next = offset == 0 ? id : id + 1;
  if (next > 0 && HasRoom(chunks_[next - 1], size, limit)) {
    Write(chunks_[next - 1], chunks_[next - 1].size(), element);
  } else if (next < chunks_.size() && HasRoom(chunks_[next], size, limit)) {
    Write(chunks_[next], 0, element);
  } else {
    Write(*chunks_.emplace(At(next), heap(), size), 0, element);
  }
}

void ChunkedList::Split(Position position) {
  ListChunk& head = chunks_[position.chunk];
  ListRun tail{.bytes = head.run().bytes.substr(position.offset)};
  for (const char* at = tail.begin(); at != tail.end(); at = ListRun::After(at)) ++tail.count;
  const ListChunk split(heap(), tail);
  head.Close(position.offset, tail.bytes.size(), tail.count);
  head.Tighten(heap());
  chunks_.insert(At(position.chunk + 1), split);
}

// They become a list of their own, which the freer takes apart in slices if it is long.
void ChunkedList::DropChunks(ListEnd end, size_t count) {
  Owned<ChunkedList> garbage = count > 1 ? heap().New<ChunkedList>(storage_) : nullptr;
  for (; count > 0; --count) {
    ListChunk& chunk = Outermost(end);
    size_ -= chunk.count();
    bytes_ -= chunk.size();
    if (garbage) garbage->chunks_.push_back(chunk);
    else chunk.Free(heap());
    if (end == ListEnd::kLeft) chunks_.pop_front();
    else chunks_.pop_back();
  }
  if (garbage) storage_.freer.Discard(std::move(garbage));
}

// Frees empty chunks of the range and joins small ones. Returns the range's new end.
size_t ChunkedList::Consolidate(size_t begin, size_t end, RunLimit limit) {
  size_t kept = begin;
  for (size_t id = begin; id < end; ++id) {
    ListChunk& chunk = chunks_[id];
    ListChunk* const previous = kept > begin ? &chunks_[kept - 1] : nullptr;
    if (chunk.count() == 0) {
      chunk.Free(heap());
    } else if (previous != nullptr && previous->size() + chunk.size() <= limit.bytes &&
               previous->count() + chunk.count() <= std::min(limit.count, kAmpleCount)) {
      CopyBytes(previous->Open(heap(), previous->size(), chunk.size(), chunk.count()),
                chunk.run().bytes);
      chunk.Free(heap());
    } else {
      // The outermost ones are about to use their room.
      if (id > 0 && id + 1 < chunks_.size()) chunk.Tighten(heap());
      chunks_[kept++] = chunk;
    }
  }
  chunks_.erase(At(kept), At(end));
  return kept;
}

// Mends the numbering after the chunks of the range changed, working towards the nearer end. It
// stops at the range's edge if their total count is as it was.
void ChunkedList::Renumber(size_t begin, size_t end) {
  if (begin < chunks_.size() - end) {
    for (size_t id = end; id-- > 0;) {
      const int64_t first = chunks_[id + 1].first - static_cast<int64_t>(chunks_[id].count());
      if (std::exchange(chunks_[id].first, first) == first && id < begin) return;
    }
  } else {
    for (size_t id = std::max<size_t>(begin, 1); id < chunks_.size(); ++id) {
      const int64_t first = NumberAfter(chunks_[id - 1]);
      if (std::exchange(chunks_[id].first, first) == first && id >= end) return;
    }
  }
}

}  // namespace ebb
