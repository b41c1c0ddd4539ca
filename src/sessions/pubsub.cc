#include "sessions/pubsub.h"

#include <algorithm>

#include "base/text/glob.h"
#include "sessions/client.h"

namespace ebb {

// The name is held twice: in the directory, and among the client's own.
size_t PubSub::BytesOf(std::string_view name) { return 2 * (sizeof(std::string) + name.size()); }

const PubSub::Names& PubSub::SubscriptionsOf(const Client& client, Topic topic) const {
  const auto found = by_client_.find(&client);
  return found == by_client_.end() ? no_names_ : found->second[Index(topic)];
}

void PubSub::Subscribe(Client& client, Topic topic, std::string_view name) {
  if (!by_client_[&client][Index(topic)].emplace(name).second) return;
  client.flags.Set(ClientFlag::kSubscribed);
  client.registered_bytes += BytesOf(name);
  bytes_ += BytesOf(name);
  const auto [place, is_new] = directories_[Index(topic)].try_emplace(std::string(name));
  place->second.insert(&client);
  if (is_new) NoteDirectoryChange(topic, name);
}

void PubSub::Unsubscribe(Client& client, Topic topic, std::string_view name) {
  const auto found = by_client_.find(&client);
  if (found == by_client_.end() || found->second[Index(topic)].erase(name) == 0) return;
  Leave(client, topic, name);
  if (std::ranges::all_of(found->second, &Names::empty)) Forget(client);
}

void PubSub::Forget(Client& client) {
  const auto found = by_client_.find(&client);
  if (found == by_client_.end()) return;
  for (const Topic topic : {Topic::kChannel, Topic::kPattern, Topic::kShardChannel}) {
    for (const std::string& name : found->second[Index(topic)]) Leave(client, topic, name);
  }
  by_client_.erase(found);
  client.flags.Set(ClientFlag::kSubscribed, false);
}

size_t PubSub::Publish(std::string_view channel, std::string_view message) {
  size_t deliveries = 0;
  const Directory& channels = directory(Topic::kChannel);
  if (const auto found = channels.find(channel); found != channels.end())
    deliveries += Deliver(found->second, {"message", channel, message});
  for (const auto& [pattern, subscribers] : directory(Topic::kPattern)) {
    if (GlobMatches(pattern, channel))
      deliveries += Deliver(subscribers, {"pmessage", pattern, channel, message});
  }
  return deliveries;
}

size_t PubSub::PublishToShard(std::string_view channel, std::string_view message) {
  const Directory& channels = directory(Topic::kShardChannel);
  const auto found = channels.find(channel);
  return found == channels.end() ? 0 : Deliver(found->second, {"smessage", channel, message});
}

bool PubSub::HasListeners(std::string_view channel) const {
  return directory(Topic::kChannel).contains(channel) ||
         std::ranges::any_of(directory(Topic::kPattern),
                             [&](const auto& item) { return GlobMatches(item.first, channel); });
}

bool PubSub::MayHaveListenersUnder(std::string_view prefix) const {
  const Directory& channels = directory(Topic::kChannel);
  const auto next = channels.lower_bound(prefix);
  if (next != channels.end() && next->first.starts_with(prefix)) return true;
  return std::ranges::any_of(directory(Topic::kPattern), [&](const auto& item) {
    const std::string_view pattern = item.first;
    const std::string_view literal = pattern.substr(0, pattern.find_first_of("*?[\\"));
    return literal.starts_with(prefix) || prefix.starts_with(literal);
  });
}

void PubSub::Leave(Client& client, Topic topic, std::string_view name) {
  client.registered_bytes -= BytesOf(name);
  bytes_ -= BytesOf(name);
  Directory& directory = directories_[Index(topic)];
  const auto place = directory.find(name);
  place->second.erase(&client);
  if (!place->second.empty()) return;
  directory.erase(place);
  NoteDirectoryChange(topic, name);
}

void PubSub::NoteDirectoryChange(Topic topic, std::string_view name) {
  if (topic == Topic::kPattern || name.starts_with("__")) ++system_version_;
}

// The message is encoded once, for both protocols.
size_t PubSub::Deliver(const Subscribers& subscribers,
                       std::initializer_list<std::string_view> words) {
  constexpr size_t kLargestFrameKept = 64 << 10;
  AppendRequest(frame_, words);
  for (Client* subscriber : subscribers) subscriber->Interject().RawAsPush(frame_.view());
  if (frame_.capacity() > kLargestFrameKept) frame_.Clear();
  else frame_.Truncate(0);
  return subscribers.size();
}

}  // namespace ebb
