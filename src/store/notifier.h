#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/flat_hash.h"
#include "config/config.h"
#include "keyspace/observer.h"

namespace ebb {

class PubSub;

// Publishes keyspace notifications. It remembers, for each database and event, which kinds of
// channel anybody may be listening on, so that an event without listeners costs one lookup.
class Notifier {
 public:
  Notifier(const Config& config, PubSub& pubsub) : config_(config), pubsub_(pubsub) {}

  // Requires: the event's class is on, and its name is static text.
  void Notify(size_t db, std::string_view key, const Event& event, MemberNames members);

 private:
  using Channels = Flags<EventClass>;

  Channels Listened(size_t db, std::string_view event);
  Channels FindListened(size_t db, std::string_view event);
  void Publish(Channels channels, size_t db, std::string_view key, std::string_view event);
  void PublishMembers(Channels channels, size_t db, std::string_view key, std::string_view event,
                      MemberNames members);
  // "__family@db__:" and then the parts. It lasts until the next call.
  template <class... Part>
  std::string_view Channel(std::string_view family, size_t db, const Part&... parts);

  const Config& config_;
  PubSub& pubsub_;
  absl::flat_hash_map<std::pair<const void*, size_t>, Channels> listened_;
  // What `listened_` was worked out from.
  uint64_t listened_version_ = 0;
  Channels enabled_;
  std::string channel_;
};

}  // namespace ebb
