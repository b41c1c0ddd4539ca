#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace ebb {

class Client;

// What can be subscribed to. Shard channels are a name space of their own, which no pattern covers.
enum class Topic : uint8_t { kChannel, kPattern, kShardChannel };

// Who subscribes to what, and the delivery of messages to them.
class PubSub {
 public:
  using Subscribers = absl::btree_set<Client*>;
  using Directory = absl::btree_map<std::string, Subscribers, std::less<>>;
  using Names = absl::btree_set<std::string, std::less<>>;

  size_t client_count() const { return by_client_.size(); }
  // What all subscriptions take, and what one more would.
  size_t bytes() const { return bytes_; }
  static size_t BytesOf(std::string_view name);
  const Directory& directory(Topic topic) const { return directories_[Index(topic)]; }
  const Names& SubscriptionsOf(const Client& client, Topic topic) const;

  // Each does nothing if it is so already.
  void Subscribe(Client& client, Topic topic, std::string_view name);
  void Unsubscribe(Client& client, Topic topic, std::string_view name);
  void Forget(Client& client);

  // These give the number of deliveries.
  size_t Publish(std::string_view channel, std::string_view message);
  size_t PublishToShard(std::string_view channel, std::string_view message);

  bool HasListeners(std::string_view channel) const;
  // False only if no channel that starts so has any.
  bool MayHaveListenersUnder(std::string_view prefix) const;
  // Changes whenever one of those two answers may, for channels that start with "__".
  uint64_t system_version() const { return system_version_; }

 private:
  static constexpr size_t kTopics = 3;

  static size_t Index(Topic topic) { return static_cast<size_t>(topic); }
  void Leave(Client& client, Topic topic, std::string_view name);
  void NoteDirectoryChange(Topic topic, std::string_view name);
  size_t Deliver(const Subscribers& subscribers, std::initializer_list<std::string_view> words);

  std::array<Directory, kTopics> directories_;
  absl::btree_map<const Client*, std::array<Names, kTopics>> by_client_;
  const Names no_names_{};
  size_t bytes_ = 0;
  uint64_t system_version_ = 0;
  Buffer frame_;
};

}  // namespace ebb
