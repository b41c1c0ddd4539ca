#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "keyspace/eviction/usage_record.h"

namespace ebb {

// When a key was last used, in 16 bits that serve both LRU and OBJECT IDLETIME.
//
// A fine stamp counts ticks: one each second, and more as the cache turns over, so that keys stay
// apart however fast that is. Before it can wrap, Refresh() makes it a coarse stamp, which counts
// half hours and stops at 250 days.
class Recency {
 public:
  // Every key must be refreshed within this many ticks of the last time.
  static constexpr uint64_t kTicksPerRefresh = 1 << 13;

  uint64_t ticks() const { return ticks_; }
  uint64_t seconds() const { return seconds_; }
  void Tick() { ++ticks_; }
  void PassSecond();

  uint16_t stamp() const { return ticks_ & kCount; }
  uint16_t Refresh(uint16_t stamp) const;
  // In ticks, or more than any fine stamp's if it is coarse.
  uint64_t AgeOf(uint16_t stamp) const {
    if (IsCoarse(stamp)) return kCount + 1 + IdleSeconds(stamp);
    return (ticks_ - stamp) & kCount;
  }

  uint64_t IdleSeconds(uint16_t stamp) const;
  uint16_t StampFor(uint64_t idle_seconds) const;

  usage_record::Summary Summarize(uint16_t stamp) const { return {AgeOf(stamp), 0}; }
  uint16_t RecordFrom(usage_record::Summary summary) const {
    return summary.age < kOldestFine ? (ticks_ - summary.age) & kCount : StampFor(summary.age);
  }

 private:
  static constexpr uint16_t kCount = usage_record::kFirstOfFrequency - 1;
  static constexpr uint16_t kFirstCoarse = usage_record::kFirstOfCoarseRecency;
  static constexpr uint64_t kCoarseCount = usage_record::kFirstOfHitDensity - kFirstCoarse;
  static constexpr uint64_t kOldestFine = 2 * kTicksPerRefresh;
  static constexpr uint64_t kCoarseSeconds = 1800;
  static constexpr uint64_t kLongestIdle = 250 * 86'400;
  // Both counts start here, as if one tick had passed each second, so that a loaded key can be
  // older than the process.
  static constexpr uint64_t kOrigin = kCoarseSeconds << 15;

  static bool IsCoarse(uint16_t stamp) { return stamp > kCount; }
  uint16_t CoarseStampFor(uint64_t idle_seconds) const;

  uint64_t ticks_ = kOrigin;
  uint64_t seconds_ = kOrigin;
  std::deque<uint64_t> second_starts_ = {kOrigin};  // The tick at which each began, latest first.
};

}  // namespace ebb
