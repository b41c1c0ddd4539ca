#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/deadline.h"
#include "base/hash.h"
#include "base/result.h"
#include "memory/heap.h"

namespace ebb {

class Compactor;
class Keyspace;
class Table;

// Tokens that stand beside keys, such as those of leases and locks. They count as data.
class TokenTable {
 public:
  struct Claim {
    int64_t token;
    // Of the first in an unbroken line of claims on this key, each of which followed one that
    // lapsed.
    int64_t first_token = token;
    uint64_t holder = 0;  // The client's id, if it is known.
    Deadline deadline;
  };

  TokenTable(Keyspace& keyspace, Compactor& compactor, const Clock& clock);
  TokenTable(const TokenTable&) = delete;
  TokenTable& operator=(const TokenTable&) = delete;
  ~TokenTable();

  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }

  // Above every token put so far, and at least the Unix time in microseconds. So that tokens grow
  // even if nothing was saved, they come no faster than those do: it may wait for one. They stay
  // under 2^53 until the year 2255.
  int64_t NextToken();

  // Nothing, once its deadline has passed.
  std::optional<Claim> Find(size_t db, const Key& key) const;
  // One that has lapsed is remembered for a while, unless memory is short.
  std::optional<Claim> FindEvenIfLapsed(size_t db, const Key& key) const;
  void Put(size_t db, const Key& key, Claim claim);
  // Says whether there was one.
  bool Drop(size_t db, const Key& key) { return !empty() && Erase(db, key); }
  void DropAll(size_t db);
  // Frees up to about `most` of those that lapsed long ago.
  void Sweep(int64_t most);
  // Frees a few that have lapsed, however lately. False if there are none.
  bool FreeLapsed() { return !empty() && FreeThoseLapsedAt(now(), 32); }

  // For snapshots, without deadlines. Empty if no token was ever put.
  std::string Save() const;
  // Adds what Save() gave.
  Outcome<> Load(std::string_view saved);

 private:
  bool Erase(size_t db, const Key& key);
  bool FreeThoseLapsedAt(Instant when, int64_t most);
  Table* TableOf(size_t db) const;
  Instant now() const;

  Keyspace& keyspace_;
  Compactor& compactor_;
  const Clock& clock_;
  std::map<size_t, Owned<Table>> tables_;  // By database. Some are null.
  size_t size_ = 0;
  int64_t last_token_ = 0;
  Nanos next_token_at_{};  // A stopwatch reading.
};

}  // namespace ebb
