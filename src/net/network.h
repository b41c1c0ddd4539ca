#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/result.h"
#include "engine/engine.h"
#include "net/poller.h"
#include "net/reactor.h"

namespace ebb {

// The listening sockets, and the reactors among which they deal out connections.
class Network final : private Watcher {
 public:
  explicit Network(Engine& engine);

  // Opens the sockets that the settings name, in place of any that are open.
  Outcome<> Listen();
  // Serves, on this thread and `io-threads` - 1 more, until the engine stops.
  void Run();

  // The one on the thread that calls Run(). It also watches whatever is not a client.
  Reactor& first_reactor() { return reactors_.front(); }

 private:
  void OnReady(uint32_t events) override;
  void AcceptSome();
  void Welcome(Descriptor socket);
  void PauseAccepting();
  void WatchListeners(bool on);
  void CloseListeners();

  Engine& engine_;
  std::deque<Poller> pollers_;
  Alarm alarm_;
  std::deque<Reactor> reactors_;

  // Guarded by the engine lock.
  std::vector<Descriptor> listeners_;
  std::string unix_path_;
  size_t next_reactor_ = 0;
  size_t in_transit_ = 0;  // Accepted, but not yet adopted by a reactor.
  bool paused_ = false;
  Nanos quiet_until_{};
};

}  // namespace ebb
