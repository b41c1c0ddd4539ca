#include "types/stream/stream.h"

#include <algorithm>
#include <cassert>
#include <ranges>
#include <string>
#include <utility>

namespace ebb {
namespace {

// A destroyed group on its way through the freer, since its pending list may be long.
class DoomedGroup final : public Disposable {
 public:
  explicit DoomedGroup(NameMap<ConsumerGroup>::node_type node) : node_(std::move(node)) {}

  bool Dispose(Budget& budget) override { return node_.mapped().Dispose(budget); }

 private:
  NameMap<ConsumerGroup>::node_type node_;
};

}  // namespace

Stream::Stream(Storage& storage)
    : storage_(storage),
      entries_(storage.heap, storage.freer),
      groups_(&storage.heap),
      producers_(storage.heap) {}

void Stream::SetHistory(const History& history) {
  assert(history.entries_added >= entries_.size());
  history_ = history;
  const auto added = static_cast<int64_t>(history.entries_added);
  for (auto& [name, group] : groups_) {
    if (group.entries_read > added) group.entries_read = added;
  }
}

StreamId Stream::first_id() const {
  const std::optional<StreamEntry> first = entries_.First();
  return first ? first->id() : StreamId();
}

void Stream::Append(StreamId id, StreamFields fields, const EncodingLimits& limits) {
  assert(id > history_.last_id);
  entries_.Append(id, fields, limits);
  history_.last_id = id;
  // XSETID can put the counter anywhere, and it is reported as a signed number.
  if (history_.entries_added < INT64_MAX) ++history_.entries_added;
}

bool Stream::Delete(StreamId id) {
  if (!entries_.Delete(id)) return false;
  history_.max_deleted_id = std::max(history_.max_deleted_id, id);
  return true;
}

size_t Stream::Trim(TrimGoal goal, References references) {
  if (references == References::kKeep) return entries_.Trim(goal);
  // Each entry must be looked at anyway, so stopping between blocks would save nothing.
  goal.whole_blocks_only = false;
  if (references == References::kDelete) {
    return entries_.Trim(goal, [this](StreamId id) {
      AcknowledgeEverywhere(id);
      return true;
    });
  }
  for (const auto& [name, group] : groups_) {
    goal.last_id = std::min(goal.last_id, group.last_delivered);
  }
  return entries_.Trim(goal, [this](StreamId id) { return !IsAwaited(id); });
}

ConsumerGroup* Stream::FindGroup(std::string_view name) {
  const auto found = groups_.find(name);
  return found == groups_.end() ? nullptr : &found->second;
}

ConsumerGroup* Stream::AddGroup(std::string_view name) {
  Heap& heap = storage_.heap;
  const auto [at, added] = groups_.try_emplace(std::pmr::string(name, &heap), heap);
  return added ? &at->second : nullptr;
}

bool Stream::RemoveGroup(std::string_view name) {
  const auto found = groups_.find(name);
  if (found == groups_.end()) return false;
  storage_.freer.Discard(storage_.heap.New<DoomedGroup>(groups_.extract(found)));
  return true;
}

bool Stream::IsAwaited(StreamId id) const {
  return std::ranges::any_of(groups_, [id](const auto& each) {
    return id > each.second.last_delivered || each.second.pending().contains(id);
  });
}

std::optional<StreamId> Stream::LastReadByAll() const {
  if (groups_.empty()) return std::nullopt;
  return std::ranges::min(groups_ | std::views::values |
                          std::views::transform(&ConsumerGroup::last_delivered));
}

bool Stream::IsAcknowledgedByAll(StreamRange range) const {
  return range.last <= LastReadByAll() && std::ranges::all_of(groups_, [&](const auto& each) {
           const auto pending = each.second.pending().lower_bound(range.first);
           return pending == each.second.pending().end() || pending->first > range.last;
         });
}

size_t Stream::CountUnread(size_t oldest) const {
  const std::optional<StreamId> last_read = LastReadByAll();
  if (!last_read || oldest == 0) return oldest;
  entries_.ForEach({.last = *last_read}, [&](const StreamEntry&) { return --oldest > 0; });
  return oldest;
}

bool Stream::AcknowledgeEverywhere(StreamId id) {
  bool was_pending = false;
  for (auto& [name, group] : groups_) was_pending |= group.Acknowledge(id);
  return was_pending;
}

void Stream::Advance(ConsumerGroup& group, StreamId id) const {
  const StreamId previous = std::exchange(group.last_delivered, id);
  const bool skipped_none = previous >= first_id() && !HasDeletionsFrom(previous);
  if (!group.entries_read || !skipped_none) group.entries_read = EntriesAddedUpTo(id);
  else if (std::cmp_less(*group.entries_read, history_.entries_added)) ++*group.entries_read;
}

std::optional<int64_t> Stream::LagOf(const ConsumerGroup& group) const {
  if (entries_.empty()) return 0;
  if (std::max(group.last_delivered, history_.max_deleted_id) < first_id()) return entries_.size();
  const std::optional<int64_t> read = group.entries_read && !HasDeletionsFrom(group.last_delivered)
                                          ? group.entries_read
                                          : EntriesAddedUpTo(group.last_delivered);
  if (!read) return std::nullopt;
  return history_.entries_added - *read;
}

bool Stream::HasDeletionsFrom(StreamId id) const {
  return history_.max_deleted_id != StreamId() && history_.max_deleted_id >= id;
}

std::optional<int64_t> Stream::EntriesAddedUpTo(StreamId id) const {
  const auto& [last_id, max_deleted_id, entries_added] = history_;
  if (entries_added == 0 || (entries_.empty() && id <= last_id)) return entries_added;
  if (id < max_deleted_id && id != StreamId()) return std::nullopt;
  if (id == last_id) return entries_added;
  const StreamId first = first_id();
  if (id > first || max_deleted_id >= first) return std::nullopt;
  return entries_added - entries_.size() + (id == first ? 1 : 0);
}

Owned<Object> Stream::Clone() const {
  Owned<Stream> copy = storage_.heap.New<Stream>(storage_);
  copy->entries_.CopyFrom(entries_);
  copy->history_ = history_;
  for (const auto& [name, group] : groups_) copy->AddGroup(name)->CopyFrom(group);
  copy->producers_.CopyFrom(producers_);
  return copy;
}

size_t Stream::MemoryUsage(size_t /*samples*/) const {
  size_t bytes = sizeof(Stream) + entries_.MemoryUsage() + producers_.MemoryUsage();
  for (const auto& group : groups_) bytes += NodeSize(group) + group.second.MemoryUsage();
  return bytes;
}

void Stream::Prefetch(std::string_view /*member*/, PrefetchStep step) const {
  if (step == PrefetchStep::kIndex) ebb::Prefetch(&history_);
  else entries_.PrefetchTail();
}

void Stream::ReapMembers(Instant now, Budget& budget, MemberSink /*sink*/) {
  producers_.ForgetExpired(now, budget);
}

bool Stream::Dispose(Budget& budget) {
  return entries_.Dispose(budget) && producers_.Dispose(budget) &&
         Drain(groups_, budget, [&](auto& each) { return each.second.Dispose(budget); });
}

}  // namespace ebb
