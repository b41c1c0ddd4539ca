#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "config/config.h"

namespace ebb {

// For each kind of event, such as "command", the latest that took latency-monitor-threshold or
// more.
class LatencyLog {
 public:
  struct Sample {
    int64_t unix_seconds;
    int64_t milliseconds;  // The worst in that second.
  };
  struct History {
    std::deque<Sample> samples;  // The oldest first. Never empty.
    int64_t worst_milliseconds = 0;
  };

  LatencyLog(const Config& config, const Clock& clock) : config_(config), clock_(clock) {}

  void Note(const char* event, Nanos took) {
    const int64_t threshold = config_.latency_monitor_threshold;
    if (threshold == 0) [[likely]]
      return;
    const int64_t milliseconds = took / std::chrono::milliseconds(1);
    if (milliseconds >= threshold) Add(event, milliseconds);
  }

  std::map<std::string, History, std::less<>> events;

 private:
  void Add(const char* event, int64_t milliseconds);

  const Config& config_;
  const Clock& clock_;
};

}  // namespace ebb
