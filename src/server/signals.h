#pragma once

#include "base/descriptor.h"
#include "engine/engine.h"
#include "net/reactor.h"

namespace ebb {

// Turns SIGTERM and SIGINT into an orderly stop. Make it before any thread that could take them.
class Signals final : private Watcher {
 public:
  Signals(Engine& engine, Reactor& reactor);

 private:
  void OnReady(uint32_t events) override;

  Engine& engine_;
  Reactor& reactor_;
  Descriptor descriptor_;
};

}  // namespace ebb
