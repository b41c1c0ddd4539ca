#pragma once

#include <cstdint>

namespace ebb {

// A key's 16 bits of usage say which model wrote them, so a change of policy needs no walk first:
//
//   0000 to 7fff  Recency, fine
//   8000 to bfff  Frequency
//   c000 to efff  Recency, coarse
//   f000 to ffff  HitDensity
namespace usage_record {

inline constexpr uint16_t kFirstOfFrequency = 0x8000;
inline constexpr uint16_t kFirstOfCoarseRecency = 0xc000;
inline constexpr uint16_t kFirstOfHitDensity = 0xf000;

enum class Model : uint8_t { kRecency, kFrequency, kHitDensity };

constexpr Model ModelOf(uint16_t record) {
  if (record >= kFirstOfHitDensity) return Model::kHitDensity;
  const bool is_frequency = record >= kFirstOfFrequency && record < kFirstOfCoarseRecency;
  return is_frequency ? Model::kFrequency : Model::kRecency;
}

// What one model passes to another.
struct Summary {
  uint64_t age;    // In Recency's ticks, each of which is a second at most.
  uint8_t reuses;  // On a logarithmic scale.
};

}  // namespace usage_record
}  // namespace ebb
