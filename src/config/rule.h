#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ebb {

// How the keys that start with a prefix live and die. Zero turns a number off.
struct Rule {
  // Reads a prefix and at least one option. A problem names its cause.
  static Outcome<Rule> Parse(std::span<const std::string_view> words);
  // What Parse() reads back.
  std::vector<std::string> Words() const;

  bool operator==(const Rule&) const = default;

  std::string prefix;
  int64_t ttl_ms = 0;
  int64_t max_ttl_ms = 0;
  int64_t jitter_percent = 0;
  bool sliding = false;
  bool protect = false;
  std::optional<std::string> feed;
  int64_t feed_max_length = 0;
};

inline constexpr size_t kMostRules = 4096;

// Fails unless one more may join that many.
Outcome<> CheckRoomForRule(size_t count);
// Adds the rule, or replaces the one with its prefix. `rules` stays sorted by prefix.
Outcome<> PutRule(std::vector<Rule>& rules, Rule rule);

}  // namespace ebb
