#include "store/notifier.h"

#include <iterator>

#include "base/text/format.h"
#include "base/text/numbers.h"
#include "sessions/pubsub.h"

namespace ebb {
namespace {

using enum EventClass;

constexpr std::string_view kKeyspace = "__keyspace@";
constexpr std::string_view kKeyevent = "__keyevent@";
constexpr std::string_view kSubkeyspace = "__subkeyspace@";
constexpr std::string_view kSubkeyevent = "__subkeyevent@";
constexpr std::string_view kSubkeyspaceItem = "__subkeyspaceitem@";
constexpr std::string_view kSubkeyspaceEvent = "__subkeyspaceevent@";

constexpr Flags<EventClass> kMemberChannels =
    kSubkeyspaceChannel | kSubkeyeventChannel | kSubkeyspaceItemChannel | kSubkeyspaceEventChannel;

// As in "3:one,5:three".
std::string ListWithLengths(MemberNames names) {
  std::string list;
  for (const std::string_view name : names)
    list += Format("{}{}:{}", list.empty() ? "" : ",", name.size(), name);
  return list;
}

}  // namespace

template <class... Part>
std::string_view Notifier::Channel(std::string_view family, size_t db, const Part&... parts) {
  channel_.assign(family).append(std::string_view(NumberText(db))).append("__:");
  (channel_.append(parts), ...);
  return channel_;
}

void Notifier::Notify(size_t db, std::string_view key, const Event& event, MemberNames members) {
  if (pubsub_.client_count() == 0) return;
  const Channels channels = Listened(db, event.name);
  if (channels.empty()) return;
  Publish(channels, db, key, event.name);
  if (!members.empty() && channels.HasAny(kMemberChannels))
    PublishMembers(channels, db, key, event.name, members);

  constexpr size_t kLongestChannelKept = 4096;
  if (channel_.capacity() > kLongestChannelKept) std::string().swap(channel_);
}

Notifier::Channels Notifier::Listened(size_t db, std::string_view event) {
  if (listened_version_ != pubsub_.system_version() || enabled_ != config_.notify_keyspace_events)
      [[unlikely]] {
    listened_version_ = pubsub_.system_version();
    enabled_ = config_.notify_keyspace_events;
    listened_.clear();
  }
  const auto [place, is_new] = listened_.try_emplace({event.data(), db});
  if (is_new) [[unlikely]]
    place->second = FindListened(db, event);
  return place->second;
}

Notifier::Channels Notifier::FindListened(size_t db, std::string_view event) {
  Channels channels;
  const auto consider = [&](EventClass kind, auto has_listeners, std::string_view channel) {
    channels.Set(kind, enabled_.HasAny(kind) && (pubsub_.*has_listeners)(channel));
  };
  constexpr auto kExactly = &PubSub::HasListeners;
  constexpr auto kUnder = &PubSub::MayHaveListenersUnder;
  consider(kKeyspaceChannel, kUnder, Channel(kKeyspace, db));
  consider(kKeyeventChannel, kExactly, Channel(kKeyevent, db, event));
  consider(kSubkeyspaceChannel, kUnder, Channel(kSubkeyspace, db));
  consider(kSubkeyeventChannel, kExactly, Channel(kSubkeyevent, db, event));
  consider(kSubkeyspaceItemChannel, kUnder, Channel(kSubkeyspaceItem, db));
  consider(kSubkeyspaceEventChannel, kUnder, Channel(kSubkeyspaceEvent, db, event, "|"));
  return channels;
}

void Notifier::Publish(Channels channels, size_t db, std::string_view key, std::string_view event) {
  if (channels.HasAny(kKeyspaceChannel)) pubsub_.Publish(Channel(kKeyspace, db, key), event);
  if (channels.HasAny(kKeyeventChannel)) pubsub_.Publish(Channel(kKeyevent, db, event), key);
}

void Notifier::PublishMembers(Channels channels, size_t db, std::string_view key,
                              std::string_view event, MemberNames members) {
  const std::string list = ListWithLengths(members);
  if (channels.HasAny(kSubkeyspaceChannel))
    pubsub_.Publish(Channel(kSubkeyspace, db, key), Format("{}|{}", event, list));
  if (channels.HasAny(kSubkeyeventChannel)) {
    pubsub_.Publish(Channel(kSubkeyevent, db, event), Format("{}:{}|{}", key.size(), key, list));
  }
  // A line break parts the key from the member, so a key that has one would be misread.
  if (channels.HasAny(kSubkeyspaceItemChannel) && !key.contains('\n')) {
    for (const std::string_view member : members)
      pubsub_.Publish(Channel(kSubkeyspaceItem, db, key, "\n", member), event);
  }
  if (channels.HasAny(kSubkeyspaceEventChannel))
    pubsub_.Publish(Channel(kSubkeyspaceEvent, db, event, "|", key), list);
}

}  // namespace ebb
