#include <algorithm>
#include <vector>

#include "persist/rdb/containers.h"
#include "persist/rdb/stream_codec.h"
#include "types/stream/stream.h"

namespace ebb::rdb {
namespace {

void WriteId(Output& out, StreamId id) {
  out.Length(id.ms);
  out.Length(id.seq);
}

void WriteRawId(Output& out, StreamId id) {
  out.Fixed(__builtin_bswap64(id.ms));
  out.Fixed(__builtin_bswap64(id.seq));
}

// How many entries each listpack gets.
std::vector<uint8_t> PlanListpacks(const StreamLog& entries) {
  constexpr size_t kMostEntries = 100;
  constexpr size_t kMostBytes = 4096;
  std::vector<uint8_t> counts;
  size_t bytes = kMostBytes;
  entries.ForEach({}, [&](const StreamEntry& entry) {
    if (bytes >= kMostBytes || counts.back() == kMostEntries) {
      counts.push_back(0);
      bytes = 0;
    }
    ++counts.back();
    entry.ForEachField([&](const Element& /*name*/, const Element& value) {
      bytes += 2 + (value.is_integer() ? 4 : value.text().size());
    });
    return true;
  });
  return counts;
}

class EntryPacker {
 public:
  void Begin(const StreamEntry& first, int64_t count) {
    base_ = first.id();
    names_.clear();
    first.ForEachField([&](const Element& name, const Element&) { names_.push_back(name); });
    listpack_.Clear();
    listpack_.Add(count);
    listpack_.Add(0);
    listpack_.Add(std::ssize(names_));
    for (const Element& name : names_) listpack_.Add(name);
    listpack_.Add(0);
  }

  void Add(const StreamEntry& entry) {
    const bool same = HasSameNames(entry);
    const auto fields = static_cast<int64_t>(entry.field_count());
    listpack_.Add(same ? kEntryHasSameNames : 0);
    listpack_.Add(static_cast<int64_t>(entry.id().ms - base_.ms));
    listpack_.Add(static_cast<int64_t>(entry.id().seq - base_.seq));
    if (!same) listpack_.Add(fields);
    entry.ForEachField([&](const Element& name, const Element& value) {
      if (!same) listpack_.Add(name);
      listpack_.Add(value);
    });
    listpack_.Add(same ? fields + 3 : (2 * fields) + 4);
  }

  void End(Output& out) {
    out.Length(sizeof(StreamId));
    WriteRawId(out, base_);
    out.String(listpack_.Finish());
  }

 private:
  bool HasSameNames(const StreamEntry& entry) const {
    bool same = entry.field_count() == names_.size();
    size_t index = 0;
    entry.ForEachField([&](const Element& name, const Element& /*value*/) {
      same = same && name.text() == names_[index++].text();
    });
    return same;
  }

  ListpackBuilder listpack_;
  StreamId base_;
  std::vector<Element> names_;
};

void WriteEntries(Output& out, const StreamLog& entries) {
  const std::vector<uint8_t> counts = PlanListpacks(entries);
  out.Length(counts.size());
  EntryPacker packer;
  auto next_count = counts.begin();
  int64_t missing = 0;
  entries.ForEach({}, [&](const StreamEntry& entry) {
    if (missing == 0) packer.Begin(entry, missing = *next_count++);
    packer.Add(entry);
    if (--missing == 0) packer.End(out);
    return !out.failed();
  });
}

void WriteGroup(Output& out, Tag tag, const ConsumerGroup& group) {
  WriteId(out, group.last_delivered);
  out.Length(group.entries_read.value_or(-1));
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
    out.Fixed(consumer.active_at);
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

}  // namespace

Tag StreamTagOf(const Entry& entry, const Config& config) {
  const auto& stream = entry.object<Stream>();
  const Producers& producers = stream.producers();
  const IdempotenceWindow usual = {config.stream_idmp_duration, config.stream_idmp_maxsize};
  const bool has_more = producers.message_count() > 0 || producers.messages_added > 0 ||
                        producers.window() != usual ||
                        std::ranges::any_of(stream.groups(), [](const auto& each) {
                          return each.second.released_count() > 0;
                        });
  return has_more ? Tag::kStreamWithReleases : Tag::kStreamWithActiveTimes;
}

void WriteStream(Output& out, Tag tag, const Entry& entry) {
  const auto& stream = entry.object<Stream>();
  WriteEntries(out, stream.entries());
  out.Length(stream.entries().size());
  WriteId(out, stream.history().last_id);
  WriteId(out, stream.first_id());
  WriteId(out, stream.history().max_deleted_id);
  out.Length(stream.history().entries_added);
  out.Length(stream.groups().size());
  for (const auto& [name, group] : stream.groups()) {
    out.String(name);
    WriteGroup(out, tag, group);
  }
  if (tag >= Tag::kStreamWithProducers) WriteProducers(out, stream.producers());
}

}  // namespace ebb::rdb
