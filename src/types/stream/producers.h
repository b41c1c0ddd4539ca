#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <utility>

#include "base/budget.h"
#include "base/deadline.h"
#include "base/flat_hash.h"
#include "memory/heap.h"
#include "types/stream/containers.h"
#include "types/stream/stream_block.h"
#include "types/stream/stream_id.h"

namespace ebb {

// How long, and for how many of each producer's messages, a repeat is recognised.
struct IdempotenceWindow {
  static constexpr int64_t kMostSeconds = 86'400;
  static constexpr int64_t kMostMessages = 10'000;

  bool operator==(const IdempotenceWindow&) const = default;

  int64_t seconds = 100;
  int64_t messages = 100;
};

// Names a message by its contents, whatever the order of its fields. The same on every server.
std::array<char, 16> FingerprintOf(StreamFields fields);

// The recent messages of a stream's idempotent producers (XADD's IDMP), so that one sent twice is
// added once. A message's age is that of its entry's id.
//
// Invariant: every producer has a message, and is in `by_age_` under the time of its first.
class Producers {
 public:
  using Visitor =
      absl::FunctionRef<void(std::string_view producer, std::string_view message, StreamId id)>;

  explicit Producers(Heap& heap) : heap_(heap), producers_(&heap), by_age_(&heap) {}
  Producers(const Producers&) = delete;
  Producers& operator=(const Producers&) = delete;

  IdempotenceWindow window() const { return window_; }
  // Forgets every message.
  void Reset(IdempotenceWindow window);

  size_t producer_count() const { return producers_.size(); }
  size_t message_count() const { return message_count_; }
  std::optional<StreamId> Find(std::string_view producer, std::string_view message) const;
  // By producer, and then in the order of Remember().
  void ForEach(Visitor visit) const;

  // Replaces any older record of the message, and forgets the producer's first if it has too many.
  void Remember(std::string_view producer, std::string_view message, StreamId id);
  Deadline EarliestDeadline() const;
  void ForgetExpired(Instant now, Budget& budget);

  // Requires: this is new.
  void CopyFrom(const Producers& other);
  size_t MemoryUsage() const;
  bool Dispose(Budget& budget);

  // Over the stream's whole life.
  uint64_t messages_added = 0;
  uint64_t repeats_refused = 0;

 private:
  struct Message {
    std::pmr::string name;
    StreamId id;
  };
  using Messages = std::pmr::list<Message>;
  // A hash map will do, since the window keeps it too small for a rehash to stall anyone.
  using MessageIndex = absl::flat_hash_map<
      std::string_view, Messages::iterator, absl::Hash<std::string_view>, std::equal_to<>,
      std::pmr::polymorphic_allocator<std::pair<const std::string_view, Messages::iterator>>>;
  struct Producer {
    explicit Producer(Heap& heap) : messages(&heap), by_name(&heap) {}

    Messages messages;
    MessageIndex by_name;
  };
  using Age = std::pair<uint64_t, std::string_view>;

  static Age AgeOf(NameMap<Producer>::iterator producer);
  void Forget(NameMap<Producer>::iterator producer, Messages::iterator message);

  Heap& heap_;
  IdempotenceWindow window_;
  NameMap<Producer> producers_;
  BtreeSet<Age> by_age_;
  size_t message_count_ = 0;
  size_t name_bytes_ = 0;
};

}  // namespace ebb
