#pragma once

#include <chrono>

#include "base/clock.h"
#include "catalog/command_table.h"
#include "config/settings.h"
#include "state/latency_log.h"
#include "state/stats.h"
#include "state/timers.h"

namespace ebb {

class FileSystem;

// How often periodic work runs, and so how soon a jump of the wall clock is noticed.
inline constexpr Nanos kTickPeriod = std::chrono::milliseconds(100);

// What any part of the server may use, and which knows no part: settings, time, files and
// counters. Guarded by the engine lock, except `clock`, `files` and `commands`.
struct Env {
  Settings& settings;
  const Clock& clock;
  const FileSystem& files;
  const CommandTable& commands;
  const Config& config = settings.config();

  Nanos steady_now = clock.Steady();  // A reading from the last few microseconds.
  Timers timers;
  Stats stats{commands.rows().size()};
  LatencyLog latency_log{config, clock};
};

}  // namespace ebb
