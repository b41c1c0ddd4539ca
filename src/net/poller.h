#pragma once

#include <cstdint>

#include "base/clock.h"
#include "base/descriptor.h"

namespace ebb {

class Watcher {
 public:
  virtual ~Watcher() = default;
  // Called on the reactor's thread, without the engine lock. `events` are epoll's.
  virtual void OnReady(uint32_t events) = 0;
};

// An epoll set. Closing a descriptor is not enough to leave it, since a forked child may hold a
// copy.
class Poller {
 public:
  Poller();

  // With no watcher, an event only ends the wait.
  void Watch(int descriptor, uint32_t events, Watcher* watcher);
  void Rewatch(int descriptor, uint32_t events, Watcher* watcher);
  void Unwatch(int descriptor);

  // Calls the watchers of what is ready. If `wait`, it first waits until something is.
  void Poll(bool wait);
  // Ends the current or next wait. Safe on any thread.
  void Interrupt();

 private:
  Descriptor epoll_;
  Descriptor interruption_;
};

// Ends a poller's wait at a set moment. Guarded by the engine lock.
class Alarm {
 public:
  explicit Alarm(Poller& poller);

  // Makes sure that it rings no later than `delay` after `steady_now`.
  void RingWithin(Nanos delay, Nanos steady_now);

 private:
  Descriptor timer_;
  Nanos rings_at_{};
};

}  // namespace ebb
