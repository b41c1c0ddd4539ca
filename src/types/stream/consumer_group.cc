#include "types/stream/consumer_group.h"

#include <cassert>
#include <string>

namespace ebb {

Consumer* ConsumerGroup::FindConsumer(std::string_view name) {
  const auto found = consumers_.find(name);
  return found == consumers_.end() ? nullptr : &found->second;
}

Consumer* ConsumerGroup::AddConsumer(std::string_view name, Instant now) {
  auto at = consumers_.lower_bound(name);
  if (at != consumers_.end() && at->first == name) return nullptr;
  at = consumers_.try_emplace(at, std::pmr::string(name, &heap_), heap_, now);
  at->second.name_ = at->first;
  return &at->second;
}

void ConsumerGroup::RemoveConsumer(Consumer& consumer) {
  while (!consumer.pending_.empty()) Acknowledge(*consumer.pending_.rbegin());
  consumers_.erase(consumers_.find(consumer.name()));
}

std::optional<Delivery> ConsumerGroup::FindPending(StreamId id) const {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return std::nullopt;
  return found->second;
}

// A new delivery nearly always belongs at the end of all three trees, hence the hints.
void ConsumerGroup::SetPending(StreamId id, Delivery delivery) {
  assert(delivery.time >= 0);
  const size_t old_size = pending_.size();
  Pending& pending = pending_.try_emplace(pending_.end(), id)->second;
  if (pending_.size() == old_size) Unlink(id, pending);

  pending = {delivery, next_ticket_++};
  line_.try_emplace(line_.end(), pending.place(), id);
  if (Consumer* owner = delivery.owner) owner->pending_.insert(owner->pending_.end(), id);
  else ++released_count_;
}

bool ConsumerGroup::Acknowledge(StreamId id) {
  const auto found = pending_.find(id);
  if (found == pending_.end()) return false;
  Unlink(id, found->second);
  pending_.erase(found);
  return true;
}

void ConsumerGroup::Unlink(StreamId id, const Pending& pending) {
  line_.erase(pending.place());
  if (pending.owner != nullptr) pending.owner->pending_.erase(id);
  else --released_count_;
}

void ConsumerGroup::CopyFrom(const ConsumerGroup& other) {
  assert(consumers_.empty() && pending_.empty());
  last_delivered = other.last_delivered;
  entries_read = other.entries_read;
  for (const auto& [name, consumer] : other.consumers_) {
    AddConsumer(name, consumer.seen_at)->active_at = consumer.active_at;
  }
  for (const auto& [place, id] : other.line_) {
    Delivery delivery = other.pending_.find(id)->second;
    if (delivery.owner != nullptr) delivery.owner = FindConsumer(delivery.owner->name());
    SetPending(id, delivery);
  }
}

size_t ConsumerGroup::MemoryUsage() const {
  size_t bytes = pending_.size() * (sizeof(Pending) + sizeof(PlaceInLine) + 3 * sizeof(StreamId));
  for (const auto& consumer : consumers_) bytes += NodeSize(consumer);
  return bytes;
}

bool ConsumerGroup::Dispose(Budget& budget) {
  return Drain(line_, budget) && Drain(pending_, budget) &&
         Drain(consumers_, budget, [&](auto& each) { return Drain(each.second.pending_, budget); });
}

}  // namespace ebb
