#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/result.h"
#include "dispatch/dispatcher.h"
#include "net/poller.h"
#include "net/reactor.h"
#include "net/tls.h"

namespace ebb {

// The listening sockets, and the reactors that are given their connections round-robin.
class Network final : private Watcher {
 public:
  Network(Env& env, ServerState& state, Sessions& sessions, Store& store, AccessControl& acl,
          Dispatcher& dispatcher, const Tls& tls);

  // Opens the sockets that the settings name, and closes the others.
  Outcome<> Listen();
  // Serves, on this thread and `io-threads` - 1 more, until the server stops.
  void Run();

  // The one on the thread that calls Run(). It also watches whatever is not a client.
  Reactor& first_reactor() { return reactors_.front(); }

 private:
  struct Listener {
    Descriptor socket;
    bool is_tls = false;
  };

  // In place of any sockets that are open.
  Outcome<> ListenOnPort(int64_t port, bool is_tls);
  void OnReady(uint32_t events) override;
  void AcceptSome();
  void Welcome(Descriptor socket, const TlsContext& tls);
  void PauseAccepting();
  void WatchListeners(bool on);
  void CloseListeners();

  Env& env_;
  ServerState& state_;
  Sessions& sessions_;
  Store& store_;
  AccessControl& acl_;
  Dispatcher& dispatcher_;
  const Tls& tls_;
  std::deque<Poller> pollers_;
  Alarm alarm_;
  std::deque<Reactor> reactors_;

  // Guarded by the engine lock.
  std::vector<Listener> listeners_;
  std::string unix_path_;
  size_t next_reactor_ = 0;
  size_t in_transit_ = 0;  // Accepted, but not yet adopted by a reactor.
  bool paused_ = false;
  Nanos quiet_until_{};
};

}  // namespace ebb
