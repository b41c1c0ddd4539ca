#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "config/rule.h"
#include "keyspace/forecast.h"
#include "rules/rule_book.h"

namespace ebb::metrics {

// A minute in which many keys expire, much faster than in the time before it.
struct Avalanche {
  int64_t begins_in_ms = 0;
  int64_t ends_in_ms = 0;
  int64_t peaks_in_ms = 0;
  double keys = 0;
  double share = 0;  // Of all keys.
  Rule rule;         // See RuleOver().
};

// The largest, with its `rule` still to be found. It reads no entry of the sample.
std::optional<Avalanche> FindAvalanche(std::vector<SampledKey> sample, size_t all_keys);

// The options that most of these keys live under, with the longest prefix of theirs that may be
// shown: a rule's, or a first word such as "product:" that many of them share. Else it is empty.
Rule RuleOver(std::span<const std::string_view> keys, RuleBook& rules);

}  // namespace ebb::metrics
