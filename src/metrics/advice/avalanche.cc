#include "metrics/advice/avalanche.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/flat_hash.h"

namespace ebb::metrics {
namespace {

constexpr int64_t kMinuteMs = 60'000;
constexpr double kLeastShare = 0.2;
constexpr double kLeastKeys = 100;
constexpr double kLeastSurge = 3;

// A first word is a kind of key, rather than a key, if it has no digit and this many share it.
constexpr size_t kLeastSharers = 50;
constexpr size_t kLongestKind = 32;

std::string_view KindOf(std::string_view key) {
  const size_t colon = key.substr(0, kLongestKind).find(':');
  if (colon == std::string_view::npos || colon + 1 == key.size()) return {};
  const auto is_wordlike = [](char byte) {
    return absl::ascii_isalpha(byte) || byte == '_' || byte == '-' || byte == '.';
  };
  return std::ranges::all_of(key.substr(0, colon), is_wordlike) ? key.substr(0, colon + 1) : "";
}

}  // namespace

// With short TTLs, much of a healthy cache expires in the next minute. But under a steady load the
// rate of expiry only falls with the time ahead, so a minute counts if its middle half goes much
// faster than everything up to there.
std::optional<Avalanche> FindAvalanche(std::vector<SampledKey> sample, size_t all_keys) {
  std::ranges::sort(sample, {}, &SampledKey::ms_left);
  std::vector<double> keys_before = {0};
  for (const SampledKey& key : sample) keys_before.push_back(keys_before.back() + key.weight);
  const auto time_of = [&](double nth_key) {
    return sample[std::ranges::upper_bound(keys_before, nth_key) - keys_before.begin() - 1].ms_left;
  };

  std::optional<Avalanche> largest;
  const double least = std::max(kLeastKeys, kLeastShare * static_cast<double>(all_keys));
  for (size_t begin = 0, end = 0; begin < sample.size(); ++begin) {
    while (end < sample.size() && sample[end].ms_left - sample[begin].ms_left <= kMinuteMs) ++end;
    const double earlier = keys_before[begin];
    const double keys = keys_before[end] - earlier;
    if (keys < least || (largest && keys <= largest->keys)) continue;

    const int64_t rises = time_of(earlier + (keys / 4));
    const int64_t falls = time_of(earlier + (keys * 3 / 4));
    const double peak_rate = keys / 2 / (static_cast<double>(falls - rises) + 1);
    const double mean_rate = (earlier + (keys * 3 / 4)) / (static_cast<double>(falls) + 1);
    if (peak_rate < kLeastSurge * mean_rate) continue;
    largest = {.begins_in_ms = sample[begin].ms_left,
               .ends_in_ms = sample[end - 1].ms_left,
               .peaks_in_ms = time_of(earlier + (keys / 2)),
               .keys = keys,
               .share = keys / static_cast<double>(all_keys)};
  }
  return largest;
}

Rule RuleOver(std::span<const std::string_view> keys, RuleBook& rules) {
  absl::flat_hash_map<std::string_view, size_t> counts;
  for (const std::string_view key : keys | std::views::transform(TextOfKey)) {
    const ActiveRule* rule = rules.Match(key);
    ++counts[key.substr(0, std::max(KindOf(key).size(), rule ? rule->prefix.size() : 0))];
  }
  std::string_view prefix;
  for (const auto& [candidate, count] : counts) {
    if (count >= kLeastSharers && count * 2 > keys.size()) prefix = candidate;
  }
  const Rule* in_force = rules.Match(prefix);
  Rule rule = in_force != nullptr ? *in_force : Rule();
  rule.prefix = prefix;
  return rule;
}

}  // namespace ebb::metrics
