#pragma once

#include <cstdint>
#include <string_view>

#include "commands/stream/common.h"

namespace ebb::streams {

inline constexpr Event kConsumerCreated = {"xgroup-createconsumer", EventClass::kStream};

// A count of deliveries stops at its largest, which is how XNACK FATAL marks an entry for good.
constexpr int64_t OneMoreDelivery(int64_t count) { return count == INT64_MAX ? count : count + 1; }

// Hands a group's entries to one consumer for the length of a command. What a read or a claim does
// depends on the time, so each effect is journalled as a command that does not.
class Courier {
 public:
  // Makes the consumer if it is new. Requires: the key holds a stream with this group.
  Courier(Call& call, KeyWriter& key, std::string_view group_name, std::string_view consumer_name);
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  // Journals what the deliveries did not imply, and commits.
  ~Courier();

  const Stream& stream() const { return stream_; }
  const ConsumerGroup& group() const { return group_; }
  const Consumer& consumer() const { return consumer_; }

  // Makes the entry pending for this consumer.
  void Deliver(StreamId id, Instant time, int64_t count);
  // For one that is pending for it already, and that it asked to see again.
  void DeliverAgain(StreamId id);
  // Moves the group on to its next entry.
  void Advance(StreamId id);
  // Moves the group on, if it is behind `id`, without counting what it passes.
  void SkipTo(StreamId id);
  // For a pending entry that has been deleted from the stream.
  void Abandon(StreamId id);

 private:
  void Record(StreamId id, Instant time, int64_t count);
  Consumer& Meet(std::string_view name);

  Call& call_;
  KeyWriter& key_;
  std::string_view group_name_;
  Stream& stream_;
  ConsumerGroup& group_;
  // Where a replay of the journal so far would have left the group.
  StreamId journalled_position_;
  bool owes_position_ = false;
  bool owes_consumer_ = false;
  bool changed_ = false;
  Consumer& consumer_;
};

}  // namespace ebb::streams
