#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/budget.h"
#include "memory/freer.h"
#include "memory/heap.h"
#include "types/stream/containers.h"
#include "types/stream/stream_block.h"
#include "types/stream/stream_id.h"

namespace ebb {

struct EncodingLimits;

// How far to trim. An entry may go if the stream is longer than `max_length` and its id is at most
// `last_id`.
struct TrimGoal {
  uint64_t max_length = 0;
  StreamId last_id = StreamId::Max();
  // No block is begun that could bring the number of removed entries above this.
  uint64_t most_removed = UINT64_MAX;
  bool whole_blocks_only = false;
};

// The entries of a stream, in order of id.
//
// Invariant: every block has a live entry, and is keyed by the id that it was started with.
class StreamLog {
 public:
  using Blocks = BtreeMap<StreamId, StreamBlock>;
  // Says whether to go on. It must not add or delete entries.
  using Visitor = absl::FunctionRef<bool(const StreamEntry&)>;
  using Consent = absl::FunctionRef<bool(StreamId)>;

  StreamLog(Heap& heap, Freer& freer) : heap_(heap), freer_(freer), blocks_(&heap) {}
  StreamLog(const StreamLog&) = delete;
  StreamLog& operator=(const StreamLog&) = delete;
  ~StreamLog();

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Blocks& blocks() const { return blocks_; }

  std::optional<StreamEntry> First() const;
  std::optional<StreamEntry> Last() const;
  std::optional<StreamEntry> Find(StreamId id) const;
  std::optional<StreamId> FirstIdIn(StreamRange range) const;
  bool Contains(StreamId id) const { return Find(id).has_value(); }
  void ForEach(StreamRange range, Visitor visit) const;
  void ForEachBackward(StreamRange range, Visitor visit) const;

  // Requires: `id` is above every live entry's, and `fields` within StreamBlock::kLargestEntry.
  void Append(StreamId id, StreamFields fields, const EncodingLimits& limits);
  bool Delete(StreamId id);
  // Removes the oldest entries and says how many. With `may_remove`, each is offered to it first.
  size_t Trim(const TrimGoal& goal, std::optional<Consent> may_remove = std::nullopt);

  // Requires: empty().
  void CopyFrom(const StreamLog& other);
  size_t MemoryUsage() const { return (blocks_.size() * sizeof(Blocks::value_type)) + capacity_; }
  void PrefetchTail() const;
  bool Dispose(Budget& budget);

 private:
  void DropLeadingBlocks(const TrimGoal& goal);
  void TrimWithin(StreamBlock& block, const TrimGoal& goal, std::optional<Consent> may_remove);
  void Add(StreamId start, const StreamBlock& block);
  Blocks::iterator Drop(Blocks::iterator block);

  Heap& heap_;
  Freer& freer_;
  Blocks blocks_;
  size_t size_ = 0;
  size_t capacity_ = 0;  // Of all the blocks.
};

}  // namespace ebb
