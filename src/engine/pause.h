#pragma once

#include <cstdint>

#include "base/clock.h"
#include "engine/command.h"
#include "engine/timers.h"

namespace ebb {

class Engine;

// CLIENT PAUSE. While it lasts the data does not change: commands that it holds are postponed, and
// due keys are hidden rather than removed.
class Pause {
 public:
  enum class Scope : uint8_t { kNothing, kWrites, kAll };

  explicit Pause(Engine& engine) : engine_(engine) {}

  Scope scope() const { return scope_; }
  bool active() const { return scope_ != Scope::kNothing; }
  // In steady time. Requires: active().
  Nanos ends_at() const { return timer_.when; }
  bool Holds(Flags<CommandFlag> command) const {
    return active() && (scope_ == Scope::kAll || command.HasAny(kWrite | kMayReplicate));
  }

  // A pause that is in force never gets shorter or narrower.
  void Begin(Scope scope, Nanos duration);
  void End();

 private:
  Engine& engine_;
  Scope scope_ = Scope::kNothing;
  Timers::Id timer_;
};

}  // namespace ebb
