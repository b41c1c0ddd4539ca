#pragma once

#include <algorithm>
#include <cstdint>

#include "base/random.h"
#include "config/config.h"
#include "keyspace/eviction/usage_record.h"

namespace ebb {

// How often a key is used, as Redis's LFU counts it: 8 bits of logarithmic counter, and 6 for the
// period of `lfu-decay-time` in which it last decayed.
class Frequency {
 public:
  static constexpr uint8_t kNewKeyCount = 5;
  // Every key must be refreshed within this many periods of the last time.
  static constexpr uint64_t kPeriodsPerRefresh = 32;

  Frequency(const Config& config, Random& random) : config_(config), random_(random) {}

  uint64_t periods() const { return periods_; }
  void PassSecond() {
    if (period_seconds() == 0 || ++seconds_ < period_seconds()) return;
    seconds_ = 0;
    ++periods_;
  }

  uint16_t RecordFor(uint8_t count) const {
    return usage_record::kFirstOfFrequency | ((periods_ & kPeriodMask) << 8) | count;
  }
  uint8_t CountOf(uint16_t record) const { return std::max(0, (record & 0xff) - Elapsed(record)); }
  uint16_t Refresh(uint16_t record) const { return RecordFor(CountOf(record)); }

  uint16_t Use(uint16_t record) const {
    const uint8_t count = CountOf(record);
    const uint64_t odds = (std::max(0, count - kNewKeyCount) * config_.lfu_log_factor) + 1;
    return RecordFor(count < UINT8_MAX && random_.Below(odds) == 0 ? count + 1 : count);
  }

  // A count below a new key's can only have come from lying idle.
  usage_record::Summary Summarize(uint16_t record) const {
    const int count = record & 0xff;
    const uint64_t idle_periods = Elapsed(record) + std::max(0, kNewKeyCount - count);
    return {idle_periods * period_seconds(),
            static_cast<uint8_t>(std::max(0, CountOf(record) - kNewKeyCount))};
  }
  uint16_t RecordFrom(usage_record::Summary summary) const {
    const uint64_t count = kNewKeyCount + summary.reuses;
    const uint64_t decay = period_seconds() == 0 ? 0 : summary.age / period_seconds();
    return RecordFor(count - std::min(count, decay));
  }

 private:
  static constexpr uint64_t kPeriodMask = 63;

  uint64_t period_seconds() const { return config_.lfu_decay_time * 60; }
  int Elapsed(uint16_t record) const {
    return static_cast<int>((periods_ - (record >> 8)) & kPeriodMask);
  }

  const Config& config_;
  Random& random_;
  uint64_t seconds_ = 0;
  uint64_t periods_ = 0;
};

}  // namespace ebb
