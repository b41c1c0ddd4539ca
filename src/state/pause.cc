#include "state/pause.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace ebb {

void Pause::Begin(Scope scope, Nanos duration) {
  asked_ = std::max(asked_, scope);
  env_.timers.Cancel(timer_);
  timer_ = env_.timers.At(std::max(timer_.when, env_.clock.Steady() + duration), [this] { End(); });
  UpdateScope();
}

void Pause::End() {
  asked_ = Scope::kNothing;
  env_.timers.Cancel(std::exchange(timer_, {}));
  UpdateScope();
}

void Pause::HoldWrites() {
  ++holds_;
  UpdateScope();
}

void Pause::ReleaseWrites() {
  assert(holds_ > 0);
  --holds_;
  UpdateScope();
}

void Pause::UpdateScope() {
  const Scope before = scope_;
  scope_ = std::max(asked_, holds_ > 0 ? Scope::kWrites : Scope::kNothing);
  if (scope_ < before) after_easing();
}

}  // namespace ebb
