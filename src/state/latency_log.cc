#include "state/latency_log.h"

#include <algorithm>

namespace ebb {

void LatencyLog::Add(const char* event, int64_t milliseconds) {
  constexpr size_t kMostSamples = 160;
  auto& [samples, worst] = events[event];
  const int64_t second = clock_.Now() / 1000;
  if (samples.empty() || samples.back().unix_seconds != second) samples.push_back({second, 0});
  if (samples.size() > kMostSamples) samples.pop_front();
  samples.back().milliseconds = std::max(samples.back().milliseconds, milliseconds);
  worst = std::max(worst, milliseconds);
}

}  // namespace ebb
