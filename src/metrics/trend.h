#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "base/clock.h"
#include "metrics/figures.h"

namespace ebb::metrics {

struct Percentiles {
  Nanos p50{};
  Nanos p99{};
};

// What happened between two readings.
struct Interval {
  Nanos ended{};  // As uptime.
  Nanos length{};
  Counters counts;
  size_t used_memory = 0;
  size_t maxmemory = 0;
  std::optional<Percentiles> latency;  // These two are absent if there was nothing to time.
  std::optional<Percentiles> expiry_lag;
};

// The last minute as a whole.
struct Lately {
  Counters counts;
  Nanos worst_latency{};  // The highest p99 of any interval.
  Nanos worst_expiry_lag{};
};

// The recent past, kept here so that a dashboard has plots from the moment that it is opened.
class Trend {
 public:
  static constexpr Nanos kKept = std::chrono::minutes(5);

  void Record(Figures figures);

  const std::deque<Interval>& intervals() const { return intervals_; }  // The oldest is first.
  Lately LastMinute() const;

 private:
  std::optional<Figures> last_;
  std::deque<Interval> intervals_;
};

}  // namespace ebb::metrics
