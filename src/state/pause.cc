#include "state/pause.h"

#include <algorithm>
#include <utility>

#include "engine/engine.h"

namespace ebb {

void Pause::Begin(Scope scope, Nanos duration) {
  asked_ = std::max(asked_, scope);
  engine_.timers.Cancel(timer_);
  timer_ = engine_.timers.At(std::max(timer_.when, engine_.clock.Steady() + duration),
                             [this] { End(); });
  Settle();
}

void Pause::End() {
  asked_ = Scope::kNothing;
  engine_.timers.Cancel(std::exchange(timer_, {}));
  Settle();
}

void Pause::HoldWrites() {
  ++holds_;
  Settle();
}

void Pause::ReleaseWrites() {
  --holds_;
  Settle();
}

void Pause::Postpone(Client& client) {
  client.flags.Set(ClientFlag::kPostponed);
  postponed_.push_back(&client);
}

void Pause::Settle() {
  const Scope before = scope_;
  scope_ = std::max(asked_, holds_ > 0 ? Scope::kWrites : Scope::kNothing);
  // A transaction or script that is under way ends as it began. The engine decides after it.
  const bool is_midway = engine_.current_client() != nullptr || engine_.busy();
  if (!is_midway || !active()) engine_.DecideFateOfDueKeys();
  if (scope_ >= before) return;
  engine_.waiters.PauseEased();
  for (Client* client : std::exchange(postponed_, {})) {
    client->flags.Set(ClientFlag::kPostponed, false);
    client->active_at = engine_.steady_now();
    client->Wake();
  }
}

}  // namespace ebb
