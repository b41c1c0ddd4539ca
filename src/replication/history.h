#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "replication/backlog.h"

namespace ebb {

inline constexpr size_t kReplicationIdSize = 40;
// In a snapshot for a replica: `History::db`.
inline constexpr std::string_view kStreamDbField = "repl-stream-db";

// Where the data stands in a stream of writes. Invariant: two servers that record, and have the
// same id and offset, hold the same data.
struct History {
  // The id before the last change of primary, and the offset up to which both name the same stream.
  struct Ancestor {
    std::string id;
    uint64_t until;
  };

  explicit History(std::string first_id) : id(std::move(first_id)) {}

  uint64_t offset() const { return backlog.end(); }

  // The data has nothing to do with what came before.
  void Restart(std::string new_id, uint64_t new_offset) {
    id = std::move(new_id);
    ancestor.reset();
    backlog = Backlog(new_offset);
  }
  // Another primary goes on from here.
  void Branch(std::string new_id) { ancestor = {std::exchange(id, std::move(new_id)), offset()}; }

  // Whether the backlog holds all that a server at that place lacks.
  bool CanContinue(std::string_view its_id, uint64_t its_offset) const {
    const bool related =
        its_id == id || (ancestor && its_id == ancestor->id && its_offset <= ancestor->until);
    return recording && related && its_offset >= backlog.begin() && its_offset <= offset();
  }

  std::string id;
  std::optional<Ancestor> ancestor;
  Backlog backlog;
  bool recording = false;  // If not, the data changes while the offset stands still.
  size_t db = 0;           // On a replica: the one that its primary's stream has selected.
};

}  // namespace ebb
