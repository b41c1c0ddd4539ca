#pragma once

#include <cstdint>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <string_view>

#include "keyspace/key_rules.h"
#include "rules/prefix_trie.h"

namespace ebb {

// The rules in force, arranged to be matched against keys.
class RuleBook final : public KeyRules {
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

  // In order of prefix.
  auto all(this auto& self) { return self.rules_ | std::views::values; }
  const Feeds& feeds() const { return feeds_; }

 private:
  Meaning Search(std::string_view key) const override;
  void NoteChange();
  void ForgetFeedOf(const Rule& rule);

  std::map<std::string, ActiveRule, std::less<>> rules_;
  Feeds feeds_;
  PrefixTrie<Meaning> names_;  // Of prefixes and of feeds.
  uint64_t edition_ = 0;
};

// The text of a key. Spring's default RedisTemplate wraps it as a serialised Java string.
std::string_view TextOfKey(std::string_view key);

}  // namespace ebb
