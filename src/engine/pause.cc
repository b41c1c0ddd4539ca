#include "engine/pause.h"

#include <algorithm>
#include <utility>

#include "engine/engine.h"

namespace ebb {

void Pause::Begin(Scope scope, Nanos duration) {
  scope_ = std::max(scope_, scope);
  engine_.timers.Cancel(timer_);
  timer_ = engine_.timers.At(std::max(timer_.when, engine_.clock.Steady() + duration),
                             [this] { End(); });
  engine_.DecideFateOfDueKeys();
}

void Pause::End() {
  scope_ = Scope::kNothing;
  engine_.timers.Cancel(std::exchange(timer_, {}));
  engine_.DecideFateOfDueKeys();
  engine_.WakePostponed();
}

}  // namespace ebb
