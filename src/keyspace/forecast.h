#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "keyspace/keyspace.h"

namespace ebb {

// About the most in a sample. With no more keys than this, it has every deadline.
inline constexpr size_t kDeadlinesSampled = 10'000;

// A living key with a deadline, which stands for `weight` such keys.
struct SampledKey {
  int64_t ms_left = 0;
  double weight = 1;
  const Entry* entry = nullptr;  // Lasts until the keyspace changes.
};

// These leave no trace, and their work does not grow with the number of keys.
std::vector<SampledKey> SampleDeadlines(const Db& db);
std::vector<SampledKey> SampleDeadlines(const Keyspace& keyspace);

// How many keys expire in each of `buckets` equal parts of the time ahead. A part includes its end.
// Requires: horizon_ms * buckets fits in 63 bits.
std::vector<int64_t> Forecast(std::span<const SampledKey> sample, int64_t horizon_ms,
                              int64_t buckets);

}  // namespace ebb
