#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/budget.h"
#include "keyspace/keyspace.h"

namespace ebb {

// Makes the resident set follow the data down: moves entries out of sparse pages, and gives empty
// pages back to the system. It runs only between commands, when nothing points to an entry.
class Compactor {
 public:
  explicit Compactor(Keyspace& keyspace) : keyspace_(keyspace), storage_(keyspace.storage()) {}

  // Covers a table that is no database's, whenever `table` holds one.
  void Include(const Owned<Table>& table) { others_.push_back(&table); }

  // Cheap enough to ask after every batch of commands.
  bool HasWork();
  void Run(Budget& budget);
  // Starts a round however little it would gain, and gives back what is free already.
  void Purge();

  // While a forked child shares the pages, moving entries would only copy them.
  void set_paused(bool paused) { paused_ = paused; }

  bool running() const { return phase_ != Phase::kIdle; }
  uint64_t rounds() const { return rounds_; }

 private:
  enum class Phase : uint8_t { kIdle, kMarkingEntries, kMarkingOverflow, kMoving };

  bool IsWorthARound();
  bool HeapHasTooMuchSlack() const;
  bool MoveEntries(Budget& budget);

  Keyspace& keyspace_;
  Storage& storage_;
  bool paused_ = false;
  Phase phase_ = Phase::kIdle;
  std::vector<const Owned<Table>*> others_;
  size_t db_ = 0;
  size_t blessed_db_ = 0;
  size_t other_ = 0;
  Table::CompactionCursor cursor_;
  size_t freed_at_last_look_ = 0;
  uint64_t rounds_ = 0;
};

}  // namespace ebb
