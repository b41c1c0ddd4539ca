#pragma once

#include <algorithm>
#include <cstdint>

#include "base/random.h"
#include "config/config.h"

namespace ebb {

// How often a key is used, as Redis's LFU counts it: 8 bits of logarithmic counter, and 8 for the
// period of `lfu-decay-time` in which it last decayed.
class Frequency {
 public:
  static constexpr uint8_t kNewKeyCount = 5;
  // Every key must be refreshed within this many periods of the last time.
  static constexpr uint64_t kPeriodsPerRefresh = 64;

  Frequency(const Config& config, Random& random) : config_(config), random_(random) {}

  uint64_t periods() const { return periods_; }
  void PassSecond() {
    if (config_.lfu_decay_time == 0 || ++seconds_ < config_.lfu_decay_time * 60) return;
    seconds_ = 0;
    ++periods_;
  }

  uint16_t RecordFor(uint8_t count) const { return (periods_ << 8) | count; }
  uint8_t CountOf(uint16_t record) const {
    const auto elapsed = static_cast<uint8_t>(periods_ - (record >> 8));
    return std::max(0, (record & 0xff) - elapsed);
  }
  uint16_t Refresh(uint16_t record) const { return RecordFor(CountOf(record)); }

  uint16_t Use(uint16_t record) const {
    const uint8_t count = CountOf(record);
    const uint64_t odds = (std::max(0, count - kNewKeyCount) * config_.lfu_log_factor) + 1;
    return RecordFor(count < UINT8_MAX && random_.Below(odds) == 0 ? count + 1 : count);
  }

 private:
  const Config& config_;
  Random& random_;
  int64_t seconds_ = 0;
  uint64_t periods_ = 0;
};

}  // namespace ebb
