#pragma once

#include <cstdint>

#include "config/config.h"

namespace ebb {

// What a maxmemory-policy ranks keys by.
enum class Ranking : uint8_t {
  kNone,
  kLastUse,
  kLastChange,
  kFrequency,
  kHitDensity,
  kDeadline,
  kChance
};

constexpr Ranking RankingOf(EvictionPolicy policy) {
  using enum EvictionPolicy;
  switch (policy) {
    case kAllKeysLru:
    case kVolatileLru:
      return Ranking::kLastUse;
    case kAllKeysLrm:
    case kVolatileLrm:
      return Ranking::kLastChange;
    case kAllKeysLfu:
    case kVolatileLfu:
      return Ranking::kFrequency;
    case kAllKeysAdaptive:
    case kVolatileAdaptive:
      return Ranking::kHitDensity;
    case kAllKeysRandom:
    case kVolatileRandom:
      return Ranking::kChance;
    case kVolatileTtl:
      return Ranking::kDeadline;
    case kNoEviction:
      break;
  }
  return Ranking::kNone;
}

// Whether it spares keys that have no deadline.
constexpr bool IsVolatile(EvictionPolicy policy) { return policy >= EvictionPolicy::kVolatileLru; }

}  // namespace ebb
