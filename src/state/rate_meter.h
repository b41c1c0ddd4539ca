#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/clock.h"

namespace ebb {

// How fast a counter has grown over its last few readings.
class RateMeter {
 public:
  void Read(uint64_t total, Nanos now) { readings_[count_++ % kReadings] = {total, now}; }

  double PerSecond() const {
    if (count_ < 2) return 0;
    const Reading& newest = readings_[(count_ - 1) % kReadings];
    const Reading& oldest = readings_[count_ < kReadings ? 0 : count_ % kReadings];
    return static_cast<double>(newest.total - oldest.total) / InSeconds(newest.at - oldest.at);
  }

 private:
  static constexpr size_t kReadings = 16;

  struct Reading {
    uint64_t total;
    Nanos at;
  };

  std::array<Reading, kReadings> readings_{};
  size_t count_ = 0;
};

}  // namespace ebb
