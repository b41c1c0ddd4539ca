#pragma once

#include <cstdint>
#include <string_view>

#include "base/deadline.h"
#include "base/random.h"
#include "config/rule.h"

namespace ebb {

// A rule in force: what it does to deadlines, and what has become of its keys.
struct ActiveRule : Rule {
  struct Tally {
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t expiries = 0;
    uint64_t evictions = 0;
    uint64_t unfed = 0;  // Deaths that got no entry in the feed, or lost it unread.
  };

  // JITTER: brings a deadline nearer, but never as near as `now`.
  Deadline Jittered(Deadline deadline, Instant now, Random& random) const;
  // TTL and MAXTTL: what a write that wants this deadline gets.
  Deadline Bounded(Deadline wanted, bool persisting, Instant now, Random& random) const;
  // SLIDING: what the deadline becomes when its key is used.
  Deadline Renewed(Deadline current, Instant now, Random& random) const;

  Tally tally;
};

// What the keyspace asks of the rules. With none, each question is one branch.
class KeyRules {
 public:
  virtual ~KeyRules() = default;

  bool empty() const { return empty_; }
  bool any_feeds() const { return any_feeds_; }
  // Null if there is none, as for every feed's stream.
  ActiveRule* Match(std::string_view key) const { return empty_ ? nullptr : Search(key).rule; }
  // Whether the key must never be evicted.
  bool Protects(std::string_view key) const;

 protected:
  struct Meaning {
    bool operator==(const Meaning&) const = default;

    ActiveRule* rule = nullptr;
    bool is_feed = false;
  };

  virtual Meaning Search(std::string_view key) const = 0;

  bool empty_ = true;
  bool any_feeds_ = false;
};

}  // namespace ebb
