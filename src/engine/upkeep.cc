// What the engine does between commands.
#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/engine.h"
#include "store/tracking.h"

namespace ebb {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kShortestSlice = 100us;
constexpr Nanos kLongestSlice = 1ms;
// Also how soon a jump of the wall clock is noticed.
constexpr Nanos kTickPeriod = 100ms;

}  // namespace

Nanos Engine::RunUpkeep() {
  if (busy() || loading || stopped_) return kTickPeriod;
  stats.peak_memory = std::max(stats.peak_memory, storage.used_bytes());

  // Each kind of work may take as long as this turn's commands did, so that it keeps up with them.
  const Nanos slice = std::clamp(last_command_ended_ - turn_began_, kShortestSlice, kLongestSlice);
  const auto run = [&](auto work) {
    Budget budget(clock, slice);
    work(budget);
  };
  if (timers.earliest() <= steady_now_) {
    run([&](Budget& budget) { timers.RunDue(steady_now_, budget); });
  }
  if (expirer.TimeUntilDue(steady_now_) == 0ns) {
    const Nanos began = clock.Stopwatch();
    run([&](Budget& budget) { expirer.Run(budget, steady_now_); });
    latency_log.Note("expire-cycle", clock.Stopwatch() - began);
  }
  if (storage.freer.pending() > 0) run([&](Budget& budget) { storage.freer.Run(budget); });
  if (evictor.HasWork()) run([&](Budget& budget) { evictor.Run(budget); });
  if (usage_keeper_.HasWork(steady_now_)) run([&](Budget& budget) { usage_keeper_.Run(budget); });
  // In the midst of a mass death it would move entries that are about to go, so it waits if it can.
  const bool dying = storage.freer.pending() > 0 || expirer.TimeUntilDue(steady_now_) == 0ns;
  if ((!dying || config.maxmemory != 0) && compactor.HasWork()) {
    run([&](Budget& budget) { compactor.Run(budget); });
  }
  waiters.ServeReady();
  if (tracking->HasWork()) run([&](Budget& budget) { tracking->Run(budget); });
  journal.Flush();  // Its readers may set timers.

  if (dying || storage.freer.pending() > 0 || evictor.HasWork() ||
      usage_keeper_.HasWork(steady_now_) || compactor.HasWork() || tracking->HasWork()) {
    return 0ns;
  }
  return std::clamp(timers.earliest() - steady_now_, 0ns, expirer.TimeUntilDue(steady_now_));
}

void Engine::EveryTick(std::function<void()> work) { tick_work_.push_back(std::move(work)); }

void Engine::DecideFateOfDueKeys() {
  keyspace.set_due_keys(pause.active() || role.is_replica ? DueKeys::kHidden : DueKeys::kReaped);
  const bool primary_evicts = role.is_replica && config.replica_ignore_maxmemory;
  evictor.set_allowed(!pause.active() && !primary_evicts && role.arriving_snapshots == 0);
}

void Engine::Tick() {
  stats.command_rate.Read(stats.commands_processed, steady_now_);
  stats.input_rate.Read(stats.bytes_received, steady_now_);
  stats.output_rate.Read(stats.bytes_sent, steady_now_);
  timers.At(steady_now_ + kTickPeriod, [this] { Tick(); });
  for (const auto& work : tick_work_) work();
}

}  // namespace ebb
