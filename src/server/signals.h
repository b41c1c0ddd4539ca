#pragma once

#include "admin/context.h"
#include "base/descriptor.h"
#include "net/reactor.h"
#include "replication/shutdown.h"

namespace ebb {

// Turns SIGTERM and SIGINT into an orderly stop. Make it before any thread that could take them.
class Signals final : private Watcher {
 public:
  Signals(const Config& config, Shutdown& shutdown, Reactor& reactor);

 private:
  void OnReady(uint32_t events) override;

  const Config& config_;
  Shutdown& shutdown_;
  Reactor& reactor_;
  Descriptor descriptor_;
};

}  // namespace ebb
