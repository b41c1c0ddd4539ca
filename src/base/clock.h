#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "base/deadline.h"

namespace ebb {

using Nanos = std::chrono::nanoseconds;

inline double InSeconds(Nanos time) { return std::chrono::duration<double>(time).count(); }

// Every reading of time goes through one of these, so that tests can own it.
class Clock {
 public:
  virtual ~Clock() = default;

  // Since the Unix epoch; it may jump. For deadlines.
  virtual Nanos Wall() const = 0;
  // Never jumps. For timeouts and periods.
  virtual Nanos Steady() const = 0;
  // Cheap enough to read for each command, but drifts by up to 0.1%. For short durations.
  virtual Nanos Stopwatch() const = 0;
  // Returns once the stopwatch reads this. For waits far shorter than a system call.
  virtual void SpinUntil(Nanos reading) const = 0;

  Instant Now() const { return std::chrono::floor<std::chrono::milliseconds>(Wall()).count(); }
};

class SystemClock final : public Clock {
 public:
  // Takes half a millisecond, to time the processor's counter.
  SystemClock();

  Nanos Wall() const override;
  Nanos Steady() const override;
  Nanos Stopwatch() const override;
  void SpinUntil(Nanos reading) const override;

 private:
  uint64_t first_tick_;
  uint64_t nanos_per_tick_;  // In units of 2^-32.
};

class ManualClock final : public Clock {
 public:
  Nanos Wall() const override { return wall_; }
  Nanos Steady() const override { return steady_; }
  Nanos Stopwatch() const override { return steady_ + (worked_ += cost_of_work_); }
  void SpinUntil(Nanos reading) const override { worked_ = std::max(worked_, reading - steady_); }

  void Advance(Nanos by) {
    wall_ += by;
    steady_ += by;
  }
  void JumpWall(Nanos by) { wall_ += by; }
  // Makes each stopwatch reading this much later than the last, so that budgets run out.
  void set_cost_of_work(Nanos cost) { cost_of_work_ = cost; }

 private:
  Nanos wall_ = std::chrono::seconds(1'800'000'000);
  Nanos steady_ = std::chrono::seconds(1);
  Nanos cost_of_work_{};
  mutable Nanos worked_{};
};

}  // namespace ebb
