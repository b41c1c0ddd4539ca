#pragma once

#include <cstdint>
#include <functional>

#include "catalog/command.h"
#include "state/env.h"

namespace ebb {

// CLIENT PAUSE, and the pause of writes in a failover or a shutdown. While one lasts the data does
// not change: commands that it holds are postponed, and due keys are hidden rather than removed.
class Pause {
 public:
  enum class Scope : uint8_t { kNothing, kWrites, kAll };

  explicit Pause(Env& env) : env_(env) {}

  Scope scope() const { return scope_; }
  bool active() const { return scope_ != Scope::kNothing; }
  // Of CLIENT PAUSE, in steady time. Zero if there is none.
  Nanos ends_at() const { return timer_.when; }
  bool Holds(Flags<CommandFlag> command) const {
    return active() && (scope_ == Scope::kAll || command.HasAny(kWrite | kMayReplicate));
  }

  // For CLIENT PAUSE. One that is in force never gets shorter or narrower.
  void Begin(Scope scope, Nanos duration);
  void End();

  // For the server's own ends. Writes wait until each hold is released, whatever clients ask.
  void HoldWrites();
  void ReleaseWrites();

  std::function<void()> after_easing;  // When it has narrowed or ended.

 private:
  void UpdateScope();

  Env& env_;
  Scope scope_ = Scope::kNothing;  // The wider of what clients asked for and what the holds need.
  Scope asked_ = Scope::kNothing;
  int holds_ = 0;
  Timers::Id timer_;
};

}  // namespace ebb
