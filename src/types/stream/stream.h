#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "memory/storage.h"
#include "table/object.h"
#include "types/stream/consumer_group.h"
#include "types/stream/containers.h"
#include "types/stream/producers.h"
#include "types/stream/stream_id.h"
#include "types/stream/stream_log.h"

namespace ebb {

// What removing an entry means for the consumer groups: KEEPREF, DELREF and ACKED.
enum class References : uint8_t {
  kKeep,     // It stays pending wherever it is.
  kDelete,   // It stops being pending.
  kRespect,  // It is removed only once every group has read and acknowledged it.
};

// An append-only log of entries, with the groups that read it and the producers that write it.
//
// To save one, read history(), entries(), groups() and producers(). To rebuild it, Append() the
// entries, then SetHistory(); AddGroup(), and in each AddConsumer() and SetPending(); and Reset()
// the producers before they Remember() their messages.
class Stream final : public Object {
 public:
  // What the stream remembers of entries, whether or not they are still there.
  struct History {
    bool operator==(const History&) const = default;

    StreamId last_id;
    StreamId max_deleted_id;  // Trimming does not count.
    uint64_t entries_added = 0;
  };

  explicit Stream(Storage& storage);

  const History& history() const { return history_; }
  // Requires: `last_id` is at least the last entry's, and `entries_added` at least the length.
  void SetHistory(const History& history);

  const StreamLog& entries() const { return entries_; }
  // 0-0 if there is no entry.
  StreamId first_id() const;
  // Requires: `id` is above the last id, and `fields` within StreamBlock::kLargestEntry.
  void Append(StreamId id, StreamFields fields, const EncodingLimits& limits);
  // Leaves the groups as they are. Says whether the entry was there.
  bool Delete(StreamId id);
  size_t Trim(TrimGoal goal, References references = References::kKeep);

  const NameMap<ConsumerGroup>& groups() const { return groups_; }
  ConsumerGroup* FindGroup(std::string_view name);
  // Null if the name is taken.
  ConsumerGroup* AddGroup(std::string_view name);
  bool RemoveGroup(std::string_view name);
  // Whether some group has yet to read or to acknowledge `id`.
  bool IsAwaited(StreamId id) const;
  // A stream with no group has read nothing, and acknowledged nothing.
  std::optional<StreamId> LastReadByAll() const;
  bool IsAcknowledgedByAll(StreamRange range) const;
  // How many of this many oldest entries some group has yet to read.
  size_t CountUnread(size_t oldest) const;
  // Says whether any group had it pending.
  bool AcknowledgeEverywhere(StreamId id);
  // Moves a group on to `id`, which must be the first entry after its last delivered.
  void Advance(ConsumerGroup& group, StreamId id) const;
  // Known only at the two ends of the stream, and at the front only if it has no gaps.
  std::optional<int64_t> EntriesAddedUpTo(StreamId id) const;
  // How many entries the group has yet to read, unless deletions make that unknown.
  std::optional<int64_t> LagOf(const ConsumerGroup& group) const;

  // Their messages expire as the stream's members, so tell the EntryRef after one is remembered.
  auto& producers(this auto& self) { return self.producers_; }

  std::string_view encoding() const override { return "stream"; }
  bool spent() const override { return false; }
  Owned<Object> Clone() const override;
  size_t MemoryUsage(size_t samples) const override;
  void Prefetch(std::string_view member, PrefetchStep step) const override;
  Deadline EarliestMemberDeadline() const override { return producers_.EarliestDeadline(); }
  // Names none of them to the sink, since no data is lost.
  void ReapMembers(Instant now, Budget& budget, MemberSink sink) override;
  bool Dispose(Budget& budget) override;

 private:
  bool HasDeletionsFrom(StreamId id) const;

  Storage& storage_;
  StreamLog entries_;
  History history_;
  NameMap<ConsumerGroup> groups_;
  Producers producers_;
};

}  // namespace ebb
