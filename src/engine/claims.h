#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "base/deadline.h"
#include "base/hash.h"
#include "base/result.h"
#include "memory/heap.h"

namespace ebb {

class Compactor;
class Keyspace;
class Table;

// Tokens that stand beside keys, such as those of leases and locks. They count as data.
class Claims {
 public:
  struct Claim {
    int64_t token;
    Deadline deadline;
  };

  Claims(Keyspace& keyspace, Compactor& compactor);
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;
  ~Claims();

  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }

  // Above every token put so far, and at least the Unix time in microseconds, so that tokens grow
  // even if nothing was saved. They stay under 2^53 until the year 2255.
  int64_t NextToken() const;

  // Nothing, once its deadline has passed.
  std::optional<Claim> Find(size_t db, const Key& key) const;
  void Put(size_t db, const Key& key, Claim claim);
  // Says whether there was one.
  bool Drop(size_t db, const Key& key) { return !empty() && Erase(db, key); }
  void DropAll(size_t db);
  // Frees up to about `most` of those whose deadlines have passed.
  void Sweep(int64_t most);

  // For snapshots, without deadlines. Empty if no token was ever put.
  std::string Save() const;
  // Adds what Save() gave.
  Outcome<> Load(std::string_view saved);

 private:
  bool Erase(size_t db, const Key& key);
  Table* TableOf(size_t db) const { return db < tables_.size() ? tables_[db].get() : nullptr; }

  Keyspace& keyspace_;
  Compactor& compactor_;
  std::deque<Owned<Table>> tables_;  // By database. Null until needed.
  size_t size_ = 0;
  int64_t last_token_ = 0;
};

}  // namespace ebb
