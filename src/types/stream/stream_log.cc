#include "types/stream/stream_log.h"

#include <algorithm>
#include <cassert>
#include <iterator>
#include <utility>
#include <vector>

#include "config/config.h"

namespace ebb {
namespace {

// The last block that starts at or before `id`, or else the first.
template <class Blocks>
auto BlockFor(Blocks& blocks, StreamId id) {
  const auto after = blocks.upper_bound(id);
  return after == blocks.begin() ? after : std::prev(after);
}

std::optional<size_t> IndexOfLive(const StreamBlock& block, StreamId id) {
  const size_t index = block.LowerBound(id);
  if (index == block.count() || !block.IsLive(index) || block.IdAt(index) != id) {
    return std::nullopt;
  }
  return index;
}

StreamId LastIdOf(const StreamBlock& block) { return block.IdAt(block.count() - 1); }

// Either limit is turned off by 0.
bool HasRoom(const StreamBlock& block, size_t entry_size, const EncodingLimits& limits) {
  const auto most_entries = static_cast<size_t>(limits.stream_node_max_entries);
  const auto most_bytes = static_cast<size_t>(limits.stream_node_max_bytes);
  const size_t size = block.size() + entry_size;
  return (most_entries == 0 || block.count() < most_entries) &&
         (most_bytes == 0 || size < most_bytes) && size < StreamBlock::kMostBytes;
}

// About what an entry takes in a block if it shares no names.
size_t EstimateSize(StreamFields fields) {
  constexpr size_t kIdAndOffset = 8;
  size_t size = kIdAndOffset + fields.size();
  for (const std::string_view word : fields) size += word.size();
  return size;
}

// Trimmed blocks on their way through the freer.
class DoomedBlocks final : public Disposable {
 public:
  explicit DoomedBlocks(Heap& heap) : blocks(&heap), heap_(heap) {}
  ~DoomedBlocks() override {
    for (StreamBlock& block : blocks) block.Free(heap_);
  }

  bool Dispose(Budget& budget) override {
    return Drain(blocks, budget, [this](StreamBlock& block) {
      block.Free(heap_);
      return true;
    });
  }

  std::pmr::vector<StreamBlock> blocks;

 private:
  Heap& heap_;
};

}  // namespace

StreamLog::~StreamLog() {
  for (auto& [start, block] : blocks_) block.Free(heap_);
}

std::optional<StreamEntry> StreamLog::First() const {
  if (empty()) return std::nullopt;
  const StreamBlock& block = blocks_.begin()->second;
  return block.EntryAt(block.first_live());
}

std::optional<StreamEntry> StreamLog::Last() const {
  if (empty()) return std::nullopt;
  const StreamBlock& block = blocks_.rbegin()->second;
  size_t index = block.count() - 1;
  while (!block.IsLive(index)) --index;
  return block.EntryAt(index);
}

std::optional<StreamEntry> StreamLog::Find(StreamId id) const {
  if (empty()) return std::nullopt;
  const StreamBlock& block = BlockFor(blocks_, id)->second;
  const std::optional<size_t> index = IndexOfLive(block, id);
  if (!index) return std::nullopt;
  return block.EntryAt(*index);
}

std::optional<StreamId> StreamLog::FirstIdIn(StreamRange range) const {
  std::optional<StreamId> first;
  ForEach(range, [&](const StreamEntry& entry) {
    first = entry.id();
    return false;
  });
  return first;
}

void StreamLog::ForEach(StreamRange range, Visitor visit) const {
  for (auto at = BlockFor(blocks_, range.first); at != blocks_.end(); ++at) {
    const StreamBlock& block = at->second;
    const size_t start = std::max(block.first_live(), block.LowerBound(range.first));
    for (size_t index = start; index < block.count(); ++index) {
      if (!block.IsLive(index)) continue;
      const StreamEntry entry = block.EntryAt(index);
      if (entry.id() > range.last || !visit(entry)) return;
    }
  }
}

void StreamLog::ForEachBackward(StreamRange range, Visitor visit) const {
  const std::optional<StreamId> beyond = range.last.Next();
  for (auto at = blocks_.upper_bound(range.last); at != blocks_.begin();) {
    const StreamBlock& block = (--at)->second;
    size_t index = beyond && LastIdOf(block) >= *beyond ? block.LowerBound(*beyond) : block.count();
    while (index-- > block.first_live()) {
      if (!block.IsLive(index)) continue;
      const StreamEntry entry = block.EntryAt(index);
      if (entry.id() < range.first || !visit(entry)) return;
    }
  }
}

void StreamLog::Append(StreamId id, StreamFields fields, const EncodingLimits& limits) {
  const size_t entry_size = EstimateSize(fields);
  size_t expected_size = entry_size;
  if (size_++ > 0) {
    StreamBlock& tail = blocks_.rbegin()->second;
    // XSETID can step back over deleted entries, and a block must stay in order.
    const bool fits = HasRoom(tail, entry_size, limits) && tail.EndsBefore(id);
    capacity_ -= tail.capacity();
    if (fits) tail.Append(heap_, id, fields);
    else tail.Seal(heap_);
    capacity_ += tail.capacity();
    if (fits) return;
    // Blocks of one stream tend to be alike, so the next is unlikely to grow or shrink.
    if (tail.size() < StreamBlock::kMostBytes) expected_size = std::max(entry_size, tail.size());
  }
  Add(id, StreamBlock(heap_, id, fields, expected_size));
}

bool StreamLog::Delete(StreamId id) {
  if (empty()) return false;
  const auto at = BlockFor(blocks_, id);
  const std::optional<size_t> index = IndexOfLive(at->second, id);
  if (!index) return false;
  at->second.Delete(*index);
  --size_;
  if (at->second.live_count() == 0) Drop(at);
  return true;
}

size_t StreamLog::Trim(const TrimGoal& goal, std::optional<Consent> may_remove) {
  const size_t old_size = size_;
  if (!may_remove) DropLeadingBlocks(goal);
  auto at = blocks_.begin();
  while (at != blocks_.end() && size_ > goal.max_length && at->first <= goal.last_id) {
    StreamBlock& block = at->second;
    if (old_size - size_ + block.live_count() > goal.most_removed) break;
    const bool all_may_go =
        size_ - block.live_count() >= goal.max_length && LastIdOf(block) <= goal.last_id;
    if (!all_may_go && goal.whole_blocks_only) break;
    TrimWithin(block, goal, may_remove);
    at = block.live_count() == 0 ? Drop(at) : std::next(at);
  }
  return old_size - size_;
}

// It reads only the index: a block that is followed by one within the goal lies within it too.
void StreamLog::DropLeadingBlocks(const TrimGoal& goal) {
  size_t removed = 0;
  auto end = blocks_.begin();
  for (; end != blocks_.end(); ++end) {
    const size_t with_block = removed + end->second.live_count();
    if (with_block > goal.most_removed || size_ - with_block < goal.max_length) break;
    const auto next = std::next(end);
    const bool is_followed = next != blocks_.end() && next->first <= goal.last_id;
    if (!is_followed && LastIdOf(end->second) > goal.last_id) break;
    removed = with_block;
  }
  if (removed == 0) return;
  Owned<DoomedBlocks> doomed = heap_.New<DoomedBlocks>(heap_);
  doomed->blocks.reserve(std::distance(blocks_.begin(), end));
  for (auto at = blocks_.begin(); at != end; ++at) {
    doomed->blocks.push_back(at->second);
    capacity_ -= at->second.capacity();
  }
  blocks_.erase(blocks_.begin(), end);
  size_ -= removed;
  freer_.Discard(std::move(doomed));
}

void StreamLog::TrimWithin(StreamBlock& block, const TrimGoal& goal,
                           std::optional<Consent> may_remove) {
  for (size_t i = block.first_live(); i < block.count() && size_ > goal.max_length; ++i) {
    if (!block.IsLive(i)) continue;
    const StreamId id = block.IdAt(i);
    if (id > goal.last_id) return;
    if (may_remove && !(*may_remove)(id)) continue;
    block.Delete(i);
    --size_;
  }
}

void StreamLog::Add(StreamId start, const StreamBlock& block) {
  blocks_.emplace_hint(blocks_.end(), start, block);
  capacity_ += block.capacity();
}

StreamLog::Blocks::iterator StreamLog::Drop(Blocks::iterator block) {
  capacity_ -= block->second.capacity();
  size_ -= block->second.live_count();
  block->second.Free(heap_);
  return blocks_.erase(block);
}

void StreamLog::CopyFrom(const StreamLog& other) {
  assert(empty());
  for (const auto& [start, block] : other.blocks_) Add(start, block.CopyIn(heap_));
  size_ = other.size_;
}

void StreamLog::PrefetchTail() const {
  if (!empty()) blocks_.rbegin()->second.PrefetchEnds();
}

bool StreamLog::Dispose(Budget& budget) {
  return Drain(blocks_, budget, [this](auto& element) {
    element.second.Free(heap_);
    return true;
  });
}

}  // namespace ebb
