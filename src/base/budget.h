#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace ebb {

// The time that one slice of upkeep may take. Work that grows with the data spends from a Budget,
// stops when it is gone, and resumes in a later slice.
class Budget {
 public:
  Budget(const Clock& clock, Nanos allowance)
      : clock_(&clock), end_(clock.Stopwatch() + allowance) {}
  // For the little that may be done inside a command, where reading the clock would cost more.
  static Budget OfSteps(int64_t steps) { return Budget(steps); }
  static Budget Unlimited() { return Budget(INT64_MAX); }

  // Records work done, a step being about one cache miss, and says whether there is time for more.
  bool Spend(int64_t steps = 1) {
    steps_until_check_ -= steps;
    if (steps_until_check_ <= 0 && !exhausted_) {
      steps_until_check_ = kStepsPerCheck;
      exhausted_ = clock_ == nullptr || clock_->Stopwatch() >= end_;
    }
    return !exhausted_;
  }

  // Ends it after at most this many more steps, whatever the time.
  void Limit(int64_t steps) {
    steps_until_check_ = clock_ == nullptr ? std::min(steps, steps_until_check_) : steps;
    clock_ = nullptr;
  }

  bool exhausted() const { return exhausted_; }

 private:
  static constexpr int64_t kStepsPerCheck = 64;

  explicit Budget(int64_t steps) : steps_until_check_(steps) {}

  const Clock* clock_ = nullptr;
  Nanos end_{};
  int64_t steps_until_check_ = kStepsPerCheck;
  bool exhausted_ = false;
};

}  // namespace ebb
