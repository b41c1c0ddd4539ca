#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "base/budget.h"
#include "base/clock.h"

namespace ebb {

// Work set for a moment of steady time. It runs under the engine lock, between commands.
class Timers {
 public:
  // A default Id names no timer.
  struct Id {
    Nanos when{};
    uint64_t serial = 0;

    auto operator<=>(const Id&) const = default;
  };

  Id At(Nanos when, std::move_only_function<void()> work) {
    return waiting_.emplace(Id{when, ++serial_}, std::move(work)).first->first;
  }
  // Does nothing if it has run.
  void Cancel(Id id) { waiting_.erase(id); }

  Nanos earliest() const { return waiting_.empty() ? Nanos::max() : waiting_.begin()->first.when; }

  void RunDue(Nanos now, Budget& budget) {
    constexpr int64_t kStepsPerTimer = 16;
    while (earliest() <= now && !budget.exhausted()) {
      waiting_.extract(waiting_.begin()).mapped()();
      budget.Spend(kStepsPerTimer);
    }
  }

 private:
  std::map<Id, std::move_only_function<void()>> waiting_;
  uint64_t serial_ = 0;
};

}  // namespace ebb
