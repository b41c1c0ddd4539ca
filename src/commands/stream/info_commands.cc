// XINFO.
#include <algorithm>
#include <optional>

#include "commands/stream/common.h"

namespace ebb::streams {
namespace stream_info_commands {
namespace {

// Writes the pairs of a map.
class Report {
 public:
  Report(Reply& reply, size_t pairs) : reply_(reply) { reply.Map(pairs); }

  // Gives the reply, for the value to be written.
  Reply& Add(std::string_view name) {
    reply_.Bulk(name);
    return reply_;
  }
  void Add(std::string_view name, StreamId id) { WriteId(Add(name), id); }
  void Add(std::string_view name, std::optional<int64_t> number) {
    if (number) Add(name).Integer(*number);
    else Add(name).Null();
  }
  void Add(std::string_view name, const std::optional<StreamEntry>& entry) {
    if (entry) WriteEntry(Add(name), *entry);
    else Add(name).Null();
  }

 private:
  Reply& reply_;
};

Result<Stream*> RequireStream(const Call& call) {
  if (Stream* stream = EBB_TRY(ReadStream(call, 2))) return stream;
  return Fail(errors::kNoSuchKey);
}

Report BeginStreamReport(Reply& reply, const Stream& stream, size_t more_pairs) {
  Report report(reply, 13 + more_pairs);
  report.Add("length", stream.entries().size());
  // The names are Redis's. The figures are the blocks, and then those with their index.
  report.Add("radix-tree-keys", stream.entries().blocks().size());
  report.Add("radix-tree-nodes", stream.entries().blocks().size() + 1);
  report.Add("last-generated-id", stream.history().last_id);
  report.Add("max-deleted-entry-id", stream.history().max_deleted_id);
  report.Add("entries-added", stream.history().entries_added);
  report.Add("recorded-first-entry-id", stream.first_id());
  const Producers& producers = stream.producers();
  report.Add("idmp-duration", producers.window().seconds);
  report.Add("idmp-maxsize", producers.window().messages);
  report.Add("pids-tracked", producers.producer_count());
  report.Add("iids-tracked", producers.message_count());
  report.Add("iids-added", producers.messages_added);
  report.Add("iids-duplicates", producers.repeats_refused);
  return report;
}

void AddProgress(Report& report, const Stream& stream, const ConsumerGroup& group) {
  report.Add("last-delivered-id", group.last_delivered);
  report.Add("entries-read", group.entries_read);
  report.Add("lag", stream.LagOf(group));
}

// An array of what `write` makes of the first `most` elements.
template <class Container, class Write>
void WriteFirst(Reply& reply, const Container& all, size_t most, Write write) {
  size_t left = std::min(most, all.size());
  reply.Array(left);
  for (auto at = all.begin(); left > 0; --left, ++at) write(*at);
}

void WriteDelivery(Reply& reply, StreamId id, const Delivery& delivery, bool with_owner) {
  reply.Array(with_owner ? 4 : 3);
  WriteId(reply, id);
  if (with_owner) reply.Bulk(delivery.owner != nullptr ? delivery.owner->name() : "");
  reply.Integer(delivery.time);
  reply.Integer(delivery.count);
}

void WriteWholeConsumer(Reply& reply, const ConsumerGroup& group, const Consumer& consumer,
                        size_t most) {
  Report report(reply, 5);
  report.Add("name").Bulk(consumer.name());
  report.Add("seen-time", consumer.seen_at);
  report.Add("active-time", consumer.active_at);
  report.Add("pel-count", consumer.pending().size());
  WriteFirst(report.Add("pending"), consumer.pending(), most,
             [&](StreamId id) { WriteDelivery(reply, id, group.pending().at(id), false); });
}

void WriteWholeStream(Reply& reply, const Stream& stream, size_t most) {
  Report whole = BeginStreamReport(reply, stream, 2);
  WriteEntries(whole.Add("entries"), stream, {}, most);
  whole.Add("groups").Array(stream.groups().size());
  for (const auto& [name, group] : stream.groups()) {
    Report report(reply, 8);
    report.Add("name").Bulk(name);
    AddProgress(report, stream, group);
    report.Add("pel-count", group.pending().size());
    report.Add("nacked-count", group.released_count());
    WriteFirst(report.Add("pending"), group.pending(), most,
               [&](const auto& each) { WriteDelivery(reply, each.first, each.second, true); });
    report.Add("consumers").Array(group.consumers().size());
    for (const auto& each : group.consumers()) WriteWholeConsumer(reply, group, each.second, most);
  }
}

Status StreamInfo(Call& call) {
  const Stream& stream = *EBB_TRY(RequireStream(call));
  Args args = call.args.From(3);
  if (args.empty()) {
    Report report = BeginStreamReport(call.reply, stream, 3);
    report.Add("groups", stream.groups().size());
    report.Add("first-entry", stream.entries().First());
    report.Add("last-entry", stream.entries().Last());
    return {};
  }

  if (!args.Eat("FULL") || !(args.empty() || (args.size() == 2 && args.Eat("COUNT")))) {
    return FailSubcommandSyntax(call, "XINFO");
  }
  constexpr int64_t kUsualCount = 10;
  int64_t count = kUsualCount;
  if (!args.empty()) count = EBB_TRY(ToInteger(args.front()));
  if (count < 0) count = kUsualCount;
  WriteWholeStream(call.reply, stream, count == 0 ? SIZE_MAX : count);
  return {};
}

Status GroupsInfo(Call& call) {
  const Stream& stream = *EBB_TRY(RequireStream(call));
  call.reply.Array(stream.groups().size());
  for (const auto& [name, group] : stream.groups()) {
    Report report(call.reply, 6);
    report.Add("name").Bulk(name);
    report.Add("consumers", group.consumers().size());
    report.Add("pending", group.pending().size());
    AddProgress(report, stream, group);
  }
  return {};
}

Status ConsumersInfo(Call& call) {
  Stream& stream = *EBB_TRY(RequireStream(call));
  const ConsumerGroup& group = *EBB_TRY(RequireGroupOfSubcommand(call, stream));
  const auto since = [&](Instant then) { return std::max<int64_t>(call.now - then, 0); };
  call.reply.Array(group.consumers().size());
  for (const auto& [name, consumer] : group.consumers()) {
    Report report(call.reply, 4);
    report.Add("name").Bulk(name);
    report.Add("pending", consumer.pending().size());
    report.Add("idle", since(consumer.seen_at));
    const bool was_active = consumer.active_at != Consumer::kNeverActive;
    report.Add("inactive", was_active ? since(consumer.active_at) : -1);
  }
  return {};
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "xinfo", .arity = AtLeast(2), .summary = "Describes a stream and its readers."},
    {.name = "xinfo|stream", .run = StreamInfo, .arity = AtLeast(3), .keys = KeyAt(2, use::kRead),
     .flags = kReadOnly | kOnlyLooks, .acl = Acl::kStream, .syntax = "key [FULL [COUNT count]]",
     .summary = "Describes a stream or, with FULL, all that it holds."},
    {.name = "xinfo|groups", .run = GroupsInfo, .arity = 3, .keys = KeyAt(2, use::kRead),
     .flags = kReadOnly | kOnlyLooks, .acl = Acl::kStream, .syntax = "key",
     .summary = "Lists a stream's groups, and how far behind each is."},
    {.name = "xinfo|consumers", .run = ConsumersInfo, .arity = 4, .keys = KeyAt(2, use::kRead),
     .flags = kReadOnly | kOnlyLooks, .acl = Acl::kStream, .syntax = "key group",
     .summary = "Lists a group's consumers, and how long each has been idle."},
};
// clang-format on

}  // namespace
}  // namespace stream_info_commands

std::span<const Command> InfoCommands() { return stream_info_commands::kRows; }

}  // namespace ebb::streams
