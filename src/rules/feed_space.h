#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/flat_hash.h"
#include "base/hash.h"
#include "keyspace/eviction/evictor.h"
#include "rules/rule_book.h"
#include "types/stream/stream_id.h"

namespace ebb {

// Keeps the streams of feeds within maxmemory: says whether they may grow, and frees the entries
// that every consumer group is done with.
class FeedSpace {
 public:
  FeedSpace(Keyspace& keyspace, const RuleBook& rules, const Evictor& evictor)
      : keyspace_(keyspace), rules_(rules), evictor_(evictor) {}

  bool HasRoomFor(Death cause);
  void NoteAdded(size_t bytes) { bytes_ += bytes; }
  // Frees one block of entries, if it finds one. Requires: no command is running.
  bool FreeAcknowledged();

 private:
  struct Place {
    Db* db;
    Key name;  // A view into the RuleBook.
  };

  void SurveyIfDue();
  std::optional<StreamRange> FindAcknowledged(const Place& place);
  void Remove(const Place& place, StreamRange block);

  Keyspace& keyspace_;
  const RuleBook& rules_;
  const Evictor& evictor_;
  // As of the last survey. Clients change the streams too, and do not say so.
  size_t bytes_ = 0;
  std::vector<Place> being_read_;
  uint64_t surveyed_edition_ = 0;
  size_t calls_until_survey_ = 0;
  // Where to look on, by stream, past the blocks that pending entries hold.
  absl::flat_hash_map<uint64_t, StreamId> cursors_;
};

}  // namespace ebb
