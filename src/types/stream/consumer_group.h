#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/budget.h"
#include "base/deadline.h"
#include "memory/heap.h"
#include "types/stream/containers.h"
#include "types/stream/stream_id.h"

namespace ebb {

// One reader in a ConsumerGroup. Its address is fixed until it is removed.
class Consumer {
 public:
  static constexpr Instant kNeverActive = -1;

  Consumer(Heap& heap, Instant now) : seen_at(now), pending_(&heap) {}

  std::string_view name() const { return name_; }
  const BtreeSet<StreamId>& pending() const { return pending_; }

  Instant seen_at;                   // When it last asked for entries.
  Instant active_at = kNeverActive;  // When it last got some.

 private:
  friend class ConsumerGroup;

  std::string_view name_;
  BtreeSet<StreamId> pending_;
};

// What a group knows of an entry that has been delivered and not yet acknowledged.
struct Delivery {
  // Null once released by XNACK. The time is then 0, and the entry is first in line to be claimed.
  Consumer* owner = nullptr;
  Instant time = 0;
  int64_t count = 0;
};

// Readers that share out a stream's entries, and the deliveries that await acknowledgement.
//
// Invariant: each pending id is in line once, and in the set of its owner if it has one.
class ConsumerGroup {
 public:
  // The released come first, then the longest idle. Equals stand in order of arrival.
  struct PlaceInLine {
    static constexpr Instant kReleased = -1;

    bool released() const { return time == kReleased; }
    auto operator<=>(const PlaceInLine&) const = default;

    Instant time;
    uint64_t ticket;
  };
  struct Pending : Delivery {
    PlaceInLine place() const { return {owner == nullptr ? PlaceInLine::kReleased : time, ticket}; }

    uint64_t ticket;
  };

  explicit ConsumerGroup(Heap& heap)
      : heap_(heap), consumers_(&heap), pending_(&heap), line_(&heap) {}
  ConsumerGroup(const ConsumerGroup&) = delete;
  ConsumerGroup& operator=(const ConsumerGroup&) = delete;

  const NameMap<Consumer>& consumers() const { return consumers_; }
  Consumer* FindConsumer(std::string_view name);
  // Null if the name is taken.
  Consumer* AddConsumer(std::string_view name, Instant now);
  // What was pending for it is forgotten.
  void RemoveConsumer(Consumer& consumer);

  // Iterators into these end with any change to what is pending.
  const BtreeMap<StreamId, Pending>& pending() const { return pending_; }
  const BtreeMap<PlaceInLine, StreamId>& line() const { return line_; }
  size_t released_count() const { return released_count_; }
  std::optional<Delivery> FindPending(StreamId id) const;
  // Makes `id` pending, or replaces its delivery. Requires: the time is not negative.
  void SetPending(StreamId id, Delivery delivery);
  // Says whether `id` was pending.
  bool Acknowledge(StreamId id);

  // Requires: this group is new.
  void CopyFrom(const ConsumerGroup& other);
  size_t MemoryUsage() const;
  bool Dispose(Budget& budget);

  StreamId last_delivered;
  // How many entries had been added up to `last_delivered`, where that is known.
  std::optional<int64_t> entries_read;

 private:
  void Unlink(StreamId id, const Pending& pending);

  Heap& heap_;
  NameMap<Consumer> consumers_;
  BtreeMap<StreamId, Pending> pending_;
  BtreeMap<PlaceInLine, StreamId> line_;
  size_t released_count_ = 0;
  uint64_t next_ticket_ = 0;
};

}  // namespace ebb
