#include "rules/feed_space.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "types/stream/stream.h"

namespace ebb {
namespace {

const Stream* FindFeedStream(const Db& db, const Key& name) {
  const Entry* entry = db.table().Get(name);
  if (entry == nullptr || entry->type() != Type::kStream || db.IsDead(*entry)) return nullptr;
  return &entry->object<Stream>();
}

}  // namespace

bool FeedSpace::HasRoomFor(Death cause) {
  const size_t limit = keyspace_.config().maxmemory;
  if (limit == 0) return true;
  const size_t undelivered = keyspace_.effects().undelivered_bytes();
  // The margin lets keys expire in batches while eviction makes room.
  const size_t used = keyspace_.storage().used_bytes() + undelivered;
  if (cause == Death::kExpired && used <= evictor_.ceiling() + (limit / 64)) return true;
  // Acknowledged entries go before any key is evicted, so those that are left are unread. Without
  // a small share of their own, expiries could wait for room that only they would make.
  SurveyIfDue();
  return bytes_ + undelivered < (cause == Death::kEvicted ? limit / 4 : limit / 32);
}

bool FeedSpace::FreeAcknowledged() {
  if (rules_.feeds().empty() || !keyspace_.applies_rules()) return false;
  SurveyIfDue();
  for (; !being_read_.empty(); being_read_.pop_back()) {
    if (const std::optional<StreamRange> block = FindAcknowledged(being_read_.back())) {
      Remove(being_read_.back(), *block);
      return true;
    }
  }
  return false;
}

// With many feeds and databases it is done less often, so that each call costs a few lookups.
void FeedSpace::SurveyIfDue() {
  constexpr size_t kLookupsPerCall = 4;
  if (std::exchange(surveyed_edition_, rules_.edition()) != rules_.edition()) cursors_.clear();
  else if (calls_until_survey_-- > 0) return;

  const auto dbs = keyspace_.open_dbs();
  calls_until_survey_ = rules_.feeds().size() * dbs.size() / kLookupsPerCall;
  bytes_ = 0;
  being_read_.clear();
  for (const auto& [text, rule_count] : rules_.feeds()) {
    const Key name = keyspace_.storage().hash(text);
    for (Db& db : dbs) {
      const Stream* stream = FindFeedStream(db, name);
      if (stream == nullptr) continue;
      bytes_ += stream->entries().MemoryUsage();
      if (!stream->groups().empty()) being_read_.push_back({&db, name});
    }
  }
}

// Only a whole block gives memory back.
std::optional<StreamRange> FeedSpace::FindAcknowledged(const Place& place) {
  constexpr int kMostBlocksTried = 16;
  const Stream* stream = FindFeedStream(*place.db, place.name);
  if (stream == nullptr || stream->entries().empty()) return std::nullopt;
  const StreamLog::Blocks& blocks = stream->entries().blocks();
  const auto range_of = [](const auto& block) {
    return StreamRange{block.first, block.second.IdAt(block.second.count() - 1)};
  };
  const StreamRange oldest = range_of(*blocks.begin());
  const std::optional<StreamId> last_read = stream->LastReadByAll();
  if (oldest.last > last_read) return std::nullopt;
  if (stream->IsAcknowledgedByAll(oldest)) return oldest;

  StreamId& cursor = cursors_[place.name.hash + place.db->index()];
  auto block = blocks.lower_bound(cursor);
  for (int left = kMostBlocksTried; left > 0; --left, ++block) {
    if (block == blocks.end() || block->first > last_read) block = blocks.begin();
    cursor = block->first;
    if (stream->IsAcknowledgedByAll(range_of(*block))) return range_of(*block);
  }
  return std::nullopt;
}

void FeedSpace::Remove(const Place& place, StreamRange block) {
  static constexpr Event kTrimmed = {"xtrim", EventClass::kStream};
  KeyWriter key = place.db->Write(place.name);
  auto& stream = key.Edit(Type::kStream).entry().object<Stream>();
  const size_t bytes_before = stream.entries().MemoryUsage();
  std::vector<std::string> record;
  if (stream.first_id() >= block.first) {
    stream.Trim({.last_id = block.last});
    record = {"XTRIM", std::string(place.name.name), "MAXLEN",
              std::to_string(stream.entries().size())};
  } else {
    record = {"XDEL", std::string(place.name.name)};
    while (const std::optional<StreamId> id = stream.entries().FirstIdIn(block)) {
      stream.Delete(*id);
      record.emplace_back(StreamIdText(*id).view());
    }
  }
  bytes_ -= std::min(bytes_, bytes_before - stream.entries().MemoryUsage());
  key.Commit(kTrimmed);
  const std::vector<std::string_view> words(record.begin(), record.end());
  keyspace_.effects().Record(place.db->index(), Args(words));
}

}  // namespace ebb
