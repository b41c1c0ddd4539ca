#include <optional>
#include <span>
#include <string>

#include "admin/context.h"
#include "base/text/glob.h"

namespace ebb {
namespace pubsub_commands {
namespace {

using enum Topic;

// A confirmation is a push, so it is sent even while replies are off.
void Confirm(AdminCall& call, Topic topic, std::optional<std::string_view> name) {
  const auto count = [&](Topic of) {
    return std::ssize(call.admin.sessions.pubsub.SubscriptionsOf(call.client, of));
  };
  Reply& out = call.client.reply;
  out.Push(3);
  out.Bulk(call.command.name);
  if (name) out.Bulk(*name);
  else out.Null();
  out.Integer(topic == kShardChannel ? count(kShardChannel) : count(kChannel) + count(kPattern));
}

// Subscriptions are not data and cost no key its place, but together they must fit in maxmemory.
Status CheckRoomToSubscribe(const AdminCall& call) {
  size_t bytes = call.admin.sessions.pubsub.bytes();
  for (const std::string_view name : call.args.From(1)) bytes += PubSub::BytesOf(name);
  if (call.partition.evictor.CanNeverFit(bytes)) return Fail(errors::kOutOfMemory);
  return {};
}

template <Topic kTopic>
Status Subscribe(AdminCall& call) {
  EBB_TRY(CheckRoomToSubscribe(call));
  for (const std::string_view name : call.args.From(1)) {
    call.admin.sessions.pubsub.Subscribe(call.client, kTopic, name);
    Confirm(call, kTopic, name);
  }
  return {};
}

template <Topic kTopic>
Status Unsubscribe(AdminCall& call) {
  PubSub& pubsub = call.admin.sessions.pubsub;
  const auto leave = [&](std::string_view name) {
    pubsub.Unsubscribe(call.client, kTopic, name);
    Confirm(call, kTopic, name);
  };
  if (call.args.size() > 1) {
    for (const std::string_view name : call.args.From(1)) leave(name);
    return {};
  }
  const PubSub::Names all = pubsub.SubscriptionsOf(call.client, kTopic);
  for (const std::string& name : all) leave(name);
  if (all.empty()) Confirm(call, kTopic, std::nullopt);
  return {};
}

template <auto kPublish>
Status Publish(AdminCall& call) {
  const size_t deliveries = (call.admin.sessions.pubsub.*kPublish)(call.args[1], call.args[2]);
  call.admin.store.journal.AppendMessage(call.db.index(), call.args);
  return call.reply.Integer(static_cast<int64_t>(deliveries));
}

template <Topic kTopic>
Status ListChannels(AdminCall& call) {
  if (call.args.size() > 3) return call.FailSubcommand();
  const Reply::Mark mark = call.reply.BeginUncounted();
  size_t count = 0;
  for (const auto& [name, subscribers] : call.admin.sessions.pubsub.directory(kTopic)) {
    if (call.args.size() == 3 && !GlobMatches(call.args[2], name)) continue;
    call.reply.Bulk(name);
    ++count;
  }
  return call.reply.EndUncounted(mark, Aggregate::kArray, count);
}

template <Topic kTopic>
Status CountSubscribers(AdminCall& call) {
  const PubSub::Directory& directory = call.admin.sessions.pubsub.directory(kTopic);
  const Args names = call.args.From(2);
  call.reply.Array(2 * names.size());
  for (const std::string_view name : names) {
    const auto found = directory.find(name);
    call.reply.Bulk(name);
    call.reply.Integer(found == directory.end() ? 0 : std::ssize(found->second));
  }
  return {};
}

Status CountPatterns(AdminCall& call) {
  return call.reply.Integer(std::ssize(call.admin.sessions.pubsub.directory(kPattern)));
}

constexpr Flags<CommandFlag> kAsks = kPubSub | kLoading | kStale;
constexpr Flags<CommandFlag> kPublishes = kAsks | kFast | kMayReplicate;
constexpr Flags<CommandFlag> kLeaves = kAsks | kNoScript | kWhileSubscribed;
constexpr Flags<CommandFlag> kJoins = kLeaves | kDenyOom;

// clang-format off
constexpr Command kRows[] = {
    {.name = "subscribe", .run = Subscribe<kChannel>, .arity = AtLeast(2),
     .channels = Channels::kAll, .flags = kJoins,
     .syntax = "channel [channel ...]", .summary = "Listens on channels."},
    {.name = "psubscribe", .run = Subscribe<kPattern>, .arity = AtLeast(2),
     .channels = Channels::kPatterns, .flags = kJoins,
     .syntax = "pattern [pattern ...]", .summary = "Listens on every channel that matches."},
    {.name = "ssubscribe", .run = Subscribe<kShardChannel>, .arity = AtLeast(2),
     .keys = KeyRange(1, -1, Access::kNotKey), .channels = Channels::kAll, .flags = kJoins,
     .syntax = "shardchannel [shardchannel ...]", .summary = "Listens on shard channels."},
    {.name = "unsubscribe", .run = Unsubscribe<kChannel>, .arity = AtLeast(1), .flags = kLeaves,
     .syntax = "[channel [channel ...]]", .summary = "Leaves some channels, or all."},
    {.name = "punsubscribe", .run = Unsubscribe<kPattern>, .arity = AtLeast(1), .flags = kLeaves,
     .syntax = "[pattern [pattern ...]]", .summary = "Leaves some patterns, or all."},
    {.name = "sunsubscribe", .run = Unsubscribe<kShardChannel>, .arity = AtLeast(1),
     .keys = KeyRange(1, -1, Access::kNotKey), .flags = kLeaves,
     .syntax = "[shardchannel [shardchannel ...]]",
     .summary = "Leaves some shard channels, or all."},
    {.name = "publish", .run = Publish<&PubSub::Publish>, .arity = 3,
     .channels = Channels::kFirst, .flags = kPublishes | kPeersApply,
     .syntax = "channel message", .summary = "Sends a message to a channel's listeners."},
    {.name = "spublish", .run = Publish<&PubSub::PublishToShard>, .arity = 3,
     .keys = KeyAt(1, Access::kNotKey), .channels = Channels::kFirst,
     .flags = kPublishes | kPeersApply,
     .syntax = "shardchannel message",
     .summary = "Sends a message to a shard channel's listeners."},
    {.name = "pubsub", .arity = AtLeast(2), .summary = "Tells who listens to what."},
    {.name = "pubsub|channels", .run = ListChannels<kChannel>, .arity = AtLeast(2), .flags = kAsks,
     .syntax = "[pattern]", .summary = "Lists the channels that have subscribers."},
    {.name = "pubsub|shardchannels", .run = ListChannels<kShardChannel>, .arity = AtLeast(2),
     .flags = kAsks,
     .syntax = "[pattern]", .summary = "Lists the shard channels that have subscribers."},
    {.name = "pubsub|numsub", .run = CountSubscribers<kChannel>, .arity = AtLeast(2),
     .flags = kAsks,
     .syntax = "[channel [channel ...]]", .summary = "Counts each channel's subscribers."},
    {.name = "pubsub|shardnumsub", .run = CountSubscribers<kShardChannel>, .arity = AtLeast(2),
     .flags = kAsks,
     .syntax = "[shardchannel [shardchannel ...]]",
     .summary = "Counts each shard channel's subscribers."},
    {.name = "pubsub|numpat", .run = CountPatterns, .arity = 2, .flags = kAsks,
     .summary = "Counts the patterns that have subscribers."},
};
// clang-format on

}  // namespace
}  // namespace pubsub_commands

std::span<const Command> PubSubCommands() { return pubsub_commands::kRows; }

}  // namespace ebb
