#include <algorithm>
#include <bit>
#include <map>
#include <vector>

#include "persist/rdb/value/listpack.h"
#include "persist/rdb/value/stream_codec.h"
#include "types/stream/stream.h"

namespace ebb::rdb {
namespace {

void WriteId(Output& out, StreamId id) {
  out.Length(id.ms);
  out.Length(id.seq);
}

void WriteRawId(Output& out, StreamId id) {
  out.Fixed(std::byteswap(id.ms));
  out.Fixed(std::byteswap(id.seq));
}

void PackHeader(listpack::Builder& pack, const StreamEntry& first, size_t entry_count) {
  pack.Add(static_cast<int64_t>(entry_count));
  pack.Add(0);
  pack.Add(static_cast<int64_t>(first.field_count()));
  first.ForEachField([&](const Element& name, const Element& /*value*/) { pack.Add(name); });
  pack.Add(0);
}

void PackEntry(listpack::Builder& pack, const StreamEntry& entry, const StreamEntry& first) {
  const bool same = entry.HasNamesOf(first);
  const auto fields = static_cast<int64_t>(entry.field_count());
  pack.Add(same ? kEntryHasSameNames : 0);
  pack.Add(static_cast<int64_t>(entry.id().ms - first.id().ms));
  pack.Add(static_cast<int64_t>(entry.id().seq - first.id().seq));
  if (same) {
    entry.ForEachValue([&](const Element& value) { pack.Add(value); });
  } else {
    pack.Add(fields);
    entry.ForEachField([&](const Element& name, const Element& value) {
      pack.Add(name);
      pack.Add(value);
    });
  }
  pack.Add(same ? fields + 3 : (2 * fields) + 4);
}

// Each block becomes one listpack, without its deleted entries.
void WriteEntries(Output& out, const StreamLog& entries) {
  out.Length(entries.blocks().size());
  listpack::Builder pack;
  for (const auto& [start, block] : entries.blocks()) {
    if (out.failed()) return;
    const StreamEntry first = block.EntryAt(block.first_live());
    pack.Clear();
    PackHeader(pack, first, block.live_count());
    for (size_t index = block.first_live(); index < block.count(); ++index) {
      if (block.IsLive(index)) PackEntry(pack, block.EntryAt(index), first);
    }
    out.Length(sizeof(StreamId));
    WriteRawId(out, first.id());
    out.String(pack.Finish());
  }
}

void WriteGroup(Output& out, Tag tag, const ConsumerGroup& group) {
  WriteId(out, group.last_delivered);
  if (tag >= Tag::kStreamWithHistory) out.Length(group.entries_read.value_or(-1));
  out.Length(group.pending().size());
  for (const auto& [id, delivery] : group.pending()) {
    WriteRawId(out, id);
    out.Fixed(delivery.time);
    out.Length(delivery.count);
  }
  out.Length(group.consumers().size());
  for (const auto& [name, consumer] : group.consumers()) {
    out.String(name);
    out.Fixed(consumer.seen_at);
    if (tag >= Tag::kStreamWithActiveTimes) out.Fixed(consumer.active_at);
    out.Length(consumer.pending().size());
    for (const StreamId id : consumer.pending()) WriteRawId(out, id);
  }
  if (tag < Tag::kStreamWithReleases) return;
  out.Length(group.released_count());
  for (const auto& [place, id] : group.line()) {
    if (!place.released()) break;
    WriteRawId(out, id);
  }
}

void WriteProducers(Output& out, const Producers& producers) {
  std::map<std::string_view, std::vector<std::pair<std::string_view, StreamId>>> messages;
  producers.ForEach([&](std::string_view producer, std::string_view message, StreamId id) {
    messages[producer].emplace_back(message, id);
  });
  out.Length(producers.window().seconds);
  out.Length(producers.window().messages);
  out.Length(messages.size());
  for (const auto& [producer, sent] : messages) {
    out.String(producer);
    out.Length(sent.size());
    for (const auto& [message, id] : sent) {
      out.String(message);
      WriteId(out, id);
    }
  }
  out.Length(producers.messages_added);
  out.Length(producers.repeats_refused);
}

// What an older encoding leaves out, its readers infer. It will do where they would be right.
Tag OldestTagFor(const ConsumerGroup& group, const Stream& stream) {
  if (group.released_count() > 0) return Tag::kStreamWithReleases;
  for (const auto& [name, consumer] : group.consumers()) {
    if (consumer.active_at != consumer.seen_at) return Tag::kStreamWithActiveTimes;
  }
  const bool is_inferred = group.entries_read == stream.EntriesAddedUpTo(group.last_delivered);
  return is_inferred ? Tag::kStream : Tag::kStreamWithHistory;
}

}  // namespace

Tag StreamTagOf(const Entry& entry, const Config& config) {
  const auto& stream = entry.object<Stream>();
  const Producers& producers = stream.producers();
  const IdempotenceWindow usual = {config.stream_idmp_duration, config.stream_idmp_maxsize};
  if (producers.message_count() > 0 || producers.messages_added > 0 ||
      producers.window() != usual) {
    return Tag::kStreamWithReleases;
  }
  const bool has_lost_entries = stream.history().entries_added != stream.entries().size() ||
                                stream.history().max_deleted_id != StreamId();
  Tag tag = has_lost_entries ? Tag::kStreamWithHistory : Tag::kStream;
  for (const auto& [name, group] : stream.groups())
    tag = std::max(tag, OldestTagFor(group, stream));
  return tag;
}

void WriteStream(Output& out, Tag tag, const Entry& entry) {
  const auto& stream = entry.object<Stream>();
  WriteEntries(out, stream.entries());
  out.Length(stream.entries().size());
  WriteId(out, stream.history().last_id);
  if (tag >= Tag::kStreamWithHistory) {
    WriteId(out, stream.first_id());
    WriteId(out, stream.history().max_deleted_id);
    out.Length(stream.history().entries_added);
  }
  out.Length(stream.groups().size());
  for (const auto& [name, group] : stream.groups()) {
    out.String(name);
    WriteGroup(out, tag, group);
  }
  if (tag >= Tag::kStreamWithProducers) WriteProducers(out, stream.producers());
}

}  // namespace ebb::rdb
