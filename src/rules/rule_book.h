#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <string_view>

#include "base/deadline.h"
#include "base/random.h"
#include "config/rule.h"
#include "rules/prefix_trie.h"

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

// The rules in force, arranged to be matched against keys.
class RuleBook {
 public:
  // How many rules name each stream.
  using Feeds = std::map<std::string, size_t, std::less<>>;

  explicit RuleBook(std::span<const Rule> rules) { Adopt(rules); }

  // Adds the rule, or replaces the one with its prefix, whose tally it keeps.
  Outcome<> Put(Rule rule);
  bool Erase(std::string_view prefix);
  // Replaces them all, as Put() would. Requires: they are sorted by prefix, and not too many.
  void Adopt(std::span<const Rule> rules);
  // Grows with each change.
  uint64_t edition() const { return edition_; }

  bool empty() const { return rules_.empty(); }
  // In order of prefix.
  auto all(this auto& self) { return self.rules_ | std::views::values; }
  const Feeds& feeds() const { return feeds_; }

  // Null if there is none, as for every feed's stream.
  ActiveRule* Match(std::string_view key) { return empty() ? nullptr : Search(key).rule; }
  // Whether the key must never be evicted.
  bool Protects(std::string_view key) const;

 private:
  struct Meaning {
    bool operator==(const Meaning&) const = default;

    ActiveRule* rule = nullptr;
    bool is_feed = false;
  };

  Meaning Search(std::string_view key) const;
  void ForgetFeedOf(const Rule& rule);

  std::map<std::string, ActiveRule, std::less<>> rules_;
  Feeds feeds_;
  PrefixTrie<Meaning> names_;  // Of prefixes and of feeds.
  uint64_t edition_ = 0;
};

// The text of a key. Spring's default RedisTemplate wraps it as a serialised Java string.
std::string_view TextOfKey(std::string_view key);

}  // namespace ebb
