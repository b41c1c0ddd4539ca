#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/deadline.h"
#include "base/random.h"
#include "config/rule.h"
#include "keyspace/prefix_index.h"

namespace ebb {

// A rule in force: what it does to deadlines, and what has become of its keys.
struct ActiveRule : Rule {
  struct Tally {
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t expiries = 0;
    uint64_t evictions = 0;
    uint64_t unfed = 0;  // Deaths that the feed's stream could not take.
  };

  // JITTER: brings a deadline nearer, but never as near as `now`.
  Deadline Jittered(Deadline deadline, Instant now, Random& random) const;
  // TTL and MAXTTL: what a write that wants this deadline gets.
  Deadline Bounded(Deadline wanted, bool persisting, Instant now, Random& random) const;
  // SLIDING: what the deadline becomes when its key is used.
  Deadline Renewed(Deadline current, Instant now, Random& random) const;

  Tally tally;
  std::vector<std::string_view> feeds_within;  // Streams whose names this rule would match.
};

// The rules of Config, arranged to be matched against keys.
class RuleBook {
 public:
  explicit RuleBook(std::span<const Rule> rules) { Adopt(rules); }

  // A rule whose prefix was there before keeps its tally. Requires: sorted by prefix.
  void Adopt(std::span<const Rule> rules);
  // Grows with each call of Adopt().
  uint64_t edition() const { return edition_; }

  bool empty() const { return rules_.empty(); }
  std::span<ActiveRule> all() { return rules_; }

  // Null if there is none, as for every feed's stream.
  ActiveRule* Match(std::string_view key) { return empty() ? nullptr : Search(key); }
  // Whether the key must never be evicted.
  bool Protects(std::string_view key);

 private:
  ActiveRule* Search(std::string_view key);

  std::vector<ActiveRule> rules_;
  PrefixIndex index_;
  std::vector<std::string_view> feeds_;  // Sorted.
  uint64_t edition_ = 0;
};

}  // namespace ebb
