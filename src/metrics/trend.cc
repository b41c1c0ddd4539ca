#include "metrics/trend.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace ebb::metrics {
namespace {

using namespace std::chrono_literals;

constexpr uint64_t Counters::* kCounters[] = {
    &Counters::commands,          &Counters::hits,  &Counters::misses,
    &Counters::expired_keys,      &Counters::unfed, &Counters::evicted_keys,
    &Counters::refused_for_memory};
static_assert(std::size(kCounters) * sizeof(uint64_t) == sizeof(Counters));

// If any has fallen, CONFIG RESETSTAT has started them all from zero.
Counters Since(const Counters& earlier, const Counters& now) {
  Counters counts;
  for (const auto counter : kCounters) {
    if (now.*counter < earlier.*counter) return now;
    counts.*counter = now.*counter - earlier.*counter;
  }
  return counts;
}

std::optional<Percentiles> PercentilesOf(const Histogram& histogram, Nanos unit) {
  if (histogram.count() == 0) return std::nullopt;
  // A deadline in 1970 makes a lag that has no place on a plot, nor in Nanos.
  const auto at = [&](double percent) {
    return unit * std::min<uint64_t>(histogram.Percentile(percent), 24h / unit);
  };
  return Percentiles{at(50), at(99)};
}

}  // namespace

void Trend::Record(Figures figures) {
  if (last_) {
    intervals_.push_back({
        .ended = figures.uptime,
        .length = figures.uptime - last_->uptime,
        .counts = Since(last_->counters, figures.counters),
        .used_memory = figures.used_memory,
        .maxmemory = figures.maxmemory,
        .latency = PercentilesOf(figures.command_nanos.Since(last_->command_nanos), 1ns),
        .expiry_lag = PercentilesOf(figures.expiry_lag_us.Since(last_->expiry_lag_us), 1us),
    });
    while (figures.uptime - intervals_.front().ended > kKept) intervals_.pop_front();
  }
  last_ = std::move(figures);
}

Lately Trend::LastMinute() const {
  Lately lately;
  for (const Interval& interval : intervals_) {
    if (intervals_.back().ended - interval.ended >= 1min) continue;
    for (const auto counter : kCounters) lately.counts.*counter += interval.counts.*counter;
    if (interval.latency)
      lately.worst_latency = std::max(lately.worst_latency, interval.latency->p99);
    if (interval.expiry_lag)
      lately.worst_expiry_lag = std::max(lately.worst_expiry_lag, interval.expiry_lag->p99);
  }
  return lately;
}

}  // namespace ebb::metrics
