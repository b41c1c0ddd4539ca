#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/histogram.h"
#include "state/rate_meter.h"

namespace ebb {

// Of the commands that entered the slow log.
struct SlowTally {
  void Add(Nanos took) {
    ++count;
    total += took;
    longest = std::max(longest, took);
  }

  uint64_t count = 0;
  Nanos total{};
  Nanos longest{};
};

struct CommandStats {
  uint64_t calls = 0;
  Nanos time{};
  uint64_t rejected = 0;  // Before it ran.
  uint64_t failed = 0;
  std::unique_ptr<Histogram> nanos;  // From its first call under latency-tracking.
  SlowTally slow;
};

// The server's counters since the start or CONFIG RESETSTAT. The keyspace has its own.
struct Stats {
  explicit Stats(size_t command_count) : commands(command_count) {}

  void ReadRates(Nanos steady_now) {
    command_rate.Read(commands_processed, steady_now);
    input_rate.Read(bytes_received, steady_now);
    output_rate.Read(bytes_sent, steady_now);
  }

  std::vector<CommandStats> commands;  // By Command::id.
  std::map<std::string, uint64_t, std::less<>> errors_by_code;
  uint64_t error_replies = 0;
  uint64_t replay_errors = 0;  // Those of them that answer a primary or the log.
  uint64_t commands_processed = 0;
  SlowTally slow;
  uint64_t evicted_scripts = 0;
  uint64_t connections_received = 0;
  uint64_t connections_rejected = 0;
  uint64_t query_buffer_disconnections = 0;
  uint64_t output_buffer_disconnections = 0;
  uint64_t evicted_clients = 0;
  std::array<uint64_t, 5> denials{};  // By Denial::Reason.
  uint64_t full_syncs = 0;
  uint64_t partial_syncs = 0;
  uint64_t refused_partial_syncs = 0;
  uint64_t bytes_received = 0;
  uint64_t bytes_sent = 0;
  Nanos time_locked{};
  size_t peak_memory = 0;
  uint64_t freed_in_slices_at_reset = 0;
  RateMeter command_rate;
  RateMeter input_rate;
  RateMeter output_rate;
};

}  // namespace ebb
