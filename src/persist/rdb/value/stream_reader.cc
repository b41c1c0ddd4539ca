#include <absl/container/btree_map.h>

#include <algorithm>
#include <bit>
#include <span>
#include <string>
#include <vector>

#include "persist/rdb/value/containers.h"
#include "persist/rdb/value/stream_codec.h"
#include "types/stream/stream.h"

namespace ebb::rdb {
namespace {

constexpr const char* kBadEntries = "a stream's entries are malformed";
constexpr const char* kBadPending = "a consumer group's pending entries contradict each other";

StreamId ParseRawId(std::string_view bytes) {
  return {std::byteswap(LoadAt<uint64_t>(bytes.data())),
          std::byteswap(LoadAt<uint64_t>(bytes.data() + sizeof(uint64_t)))};
}

// The elements of one listpack, taken from the front.
class Cursor {
 public:
  explicit Cursor(std::span<const Element> elements) : rest_(elements) {}

  bool empty() const { return rest_.empty(); }
  Result<std::span<const Element>> Take(uint64_t count, size_t each = 1) {
    if (count > rest_.size() / each) return Fail(kBadEntries);
    return std::exchange(rest_, rest_.subspan(count * each)).first(count * each);
  }
  Result<uint64_t> Number() {
    const std::optional<int64_t> number = EBB_TRY(Take(1)).front().AsInteger();
    if (!number) return Fail(kBadEntries);
    return *number;
  }

 private:
  std::span<const Element> rest_;
};

class StreamReader {
 public:
  StreamReader(Input& in, Tag tag, const Config& config, Stream& stream)
      : in_(in), tag_(tag), config_(config), stream_(stream) {}

  Status Read() {
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) EBB_TRY(ReadListpack());
    EBB_TRY(ReadHistory());
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) EBB_TRY(ReadGroup());
    if (tag_ >= Tag::kStreamWithProducers) return ReadProducers();
    stream_.producers().Reset({config_.stream_idmp_duration, config_.stream_idmp_maxsize});
    return {};
  }

 private:
  // Those that no consumer has yet been found to own.
  using Unclaimed = absl::btree_map<StreamId, Delivery>;

  Result<StreamId> ReadId() {
    const uint64_t ms = EBB_TRY(in_.Length());
    return StreamId{ms, EBB_TRY(in_.Length())};
  }
  Result<StreamId> ReadRawId() { return ParseRawId(EBB_TRY(in_.Take(sizeof(StreamId)))); }
  // No sum or difference of these can overflow.
  Result<Instant> ReadTime(Instant earliest = 0) {
    return std::clamp<Instant>(EBB_TRY(in_.Fixed<Instant>()), earliest, INT64_MAX / 2);
  }

  Status ReadListpack() {
    const std::string_view raw_id = EBB_TRY(in_.String());
    if (raw_id.size() != sizeof(StreamId)) return Fail(kBadEntries);
    const StreamId base = ParseRawId(raw_id);
    const std::string_view listpack = EBB_TRY(in_.String());
    EBB_TRY(Unpack(Container::kListpack, listpack, elements_));

    Cursor cursor(elements_);
    const uint64_t size_after = stream_.entries().size() + EBB_TRY(cursor.Number());
    EBB_TRY(cursor.Number());  // How many are deleted.
    const uint64_t name_count = EBB_TRY(cursor.Number());
    const std::span<const Element> names = EBB_TRY(cursor.Take(name_count));
    EBB_TRY(cursor.Number());
    while (!cursor.empty()) EBB_TRY(ReadEntry(cursor, base, names));
    if (stream_.entries().size() != size_after) return Fail(kBadEntries);
    return {};
  }

  Status ReadEntry(Cursor& cursor, StreamId id, std::span<const Element> names) {
    const uint64_t flags = EBB_TRY(cursor.Number());
    id.ms += EBB_TRY(cursor.Number());
    id.seq += EBB_TRY(cursor.Number());
    const bool same_names = (flags & kEntryHasSameNames) != 0;
    const uint64_t count = same_names ? names.size() : EBB_TRY(cursor.Number());
    const std::span<const Element> own = EBB_TRY(cursor.Take(count, same_names ? 1 : 2));
    EBB_TRY(cursor.Number());  // For walking backward.
    if ((flags & kEntryIsDeleted) != 0) return {};

    fields_.clear();
    for (size_t i = 0; i < own.size(); ++i) {
      if (same_names) fields_.push_back(names[i].text());
      fields_.push_back(own[i].text());
    }
    size_t bytes = 0;
    for (const std::string_view text : fields_) bytes += text.size();
    if (count == 0 || bytes > StreamBlock::kLargestEntry || id <= stream_.history().last_id) {
      return Fail(kBadEntries);
    }
    stream_.Append(id, fields_, config_.encoding);
    return {};
  }

  Status ReadHistory() {
    const uint64_t length = EBB_TRY(in_.Length());
    Stream::History history = {.last_id = EBB_TRY(ReadId()), .entries_added = length};
    if (tag_ >= Tag::kStreamWithHistory) {
      EBB_TRY(ReadId());  // The first entry's.
      history.max_deleted_id = EBB_TRY(ReadId());
      history.entries_added = EBB_TRY(in_.Length());
    }
    if (length != stream_.entries().size() || history.last_id < stream_.history().last_id ||
        history.entries_added < length || history.entries_added > INT64_MAX) {
      return Fail("a stream's length or last id contradicts its entries");
    }
    stream_.SetHistory(history);
    return {};
  }

  Status ReadGroup() {
    ConsumerGroup* group = stream_.AddGroup(EBB_TRY(in_.String()));
    if (group == nullptr) return Fail("a consumer group appears twice");
    group->last_delivered = EBB_TRY(ReadId());
    if (tag_ >= Tag::kStreamWithHistory) {
      const uint64_t read = EBB_TRY(in_.Length());
      if (read <= INT64_MAX) group->entries_read = read;
    } else {
      group->entries_read = stream_.EntriesAddedUpTo(group->last_delivered);
    }
    Unclaimed unclaimed;
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
      const StreamId id = EBB_TRY(ReadRawId());
      Delivery delivery = {.time = EBB_TRY(ReadTime())};
      delivery.count = static_cast<int64_t>(std::min<uint64_t>(EBB_TRY(in_.Length()), INT64_MAX));
      if (!unclaimed.emplace(id, delivery).second) return Fail(kBadPending);
    }
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
      EBB_TRY(ReadConsumer(*group, unclaimed));
    }
    if (tag_ >= Tag::kStreamWithReleases) EBB_TRY(ReadClaims(*group, nullptr, unclaimed));
    if (!unclaimed.empty()) return Fail(kBadPending);
    return {};
  }

  Status ReadConsumer(ConsumerGroup& group, Unclaimed& unclaimed) {
    Consumer* consumer = group.AddConsumer(EBB_TRY(in_.String()), 0);
    if (consumer == nullptr) return Fail("a consumer appears twice");
    consumer->active_at = consumer->seen_at = EBB_TRY(ReadTime());
    if (tag_ >= Tag::kStreamWithActiveTimes) {
      consumer->active_at = EBB_TRY(ReadTime(Consumer::kNeverActive));
    }
    return ReadClaims(group, consumer, unclaimed);
  }

  Status ReadClaims(ConsumerGroup& group, Consumer* owner, Unclaimed& unclaimed) {
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
      const auto found = unclaimed.find(EBB_TRY(ReadRawId()));
      if (found == unclaimed.end()) return Fail(kBadPending);
      found->second.owner = owner;
      group.SetPending(found->first, found->second);
      unclaimed.erase(found);
    }
    return {};
  }

  Status ReadProducers() {
    const auto seconds = static_cast<int64_t>(EBB_TRY(in_.Length()));
    const auto messages = static_cast<int64_t>(EBB_TRY(in_.Length()));
    if (seconds < 1 || seconds > IdempotenceWindow::kMostSeconds || messages < 1 ||
        messages > IdempotenceWindow::kMostMessages) {
      return Fail("a stream's idempotence settings are out of range");
    }
    Producers& producers = stream_.producers();
    producers.Reset({seconds, messages});
    for (uint64_t left = EBB_TRY(in_.Length()); left > 0; --left) {
      const std::string producer(EBB_TRY(in_.String()));
      for (uint64_t unread = EBB_TRY(in_.Length()); unread > 0; --unread) {
        const std::string message(EBB_TRY(in_.String()));
        producers.Remember(producer, message, EBB_TRY(ReadId()));
      }
    }
    producers.messages_added = EBB_TRY(in_.Length());
    producers.repeats_refused = EBB_TRY(in_.Length());
    return {};
  }

  Input& in_;
  Tag tag_;
  const Config& config_;
  Stream& stream_;
  std::vector<Element> elements_;
  std::vector<std::string_view> fields_;
};

}  // namespace

Status ReadStream(Input& in, Tag tag, const Config& config, EntryRef& ref) {
  Owned<Stream> stream = ref.storage().heap.New<Stream>(ref.storage());
  EBB_TRY(StreamReader(in, tag, config, *stream).Read());
  ref.Assign(Type::kStream, std::move(stream), kNever);
  return {};
}

}  // namespace ebb::rdb
