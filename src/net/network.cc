#include "net/network.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>
#include <chrono>
#include <memory>
#include <thread>
#include <utility>

#include "acl/access_control.h"
#include "base/log.h"
#include "net/socket.h"

namespace ebb {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kProtectedMode =
    "-DENIED Redis is running in protected mode because protected mode is enabled and no password "
    "is set for the default user. Only clients on this host are served. Set a password with "
    "requirepass, or turn the protection off with 'protected-mode no'.\r\n";

}  // namespace

Network::Network(Env& env, ServerState& state, Sessions& sessions, Store& store, AccessControl& acl,
                 Dispatcher& dispatcher, const Tls& tls)
    : env_(env),
      state_(state),
      sessions_(sessions),
      store_(store),
      acl_(acl),
      dispatcher_(dispatcher),
      tls_(tls),
      pollers_(env.config.io_threads),
      alarm_(pollers_.front()) {
  for (Poller& poller : pollers_)
    reactors_.emplace_back(env, state, store, dispatcher, poller, alarm_);
}

Outcome<> Network::Listen() {
  const Config& config = env_.config;
  CloseListeners();
  EBB_TRY(ListenOnPort(config.port, false));
  EBB_TRY(ListenOnPort(config.tls.port, true));
  if (const std::string& path = config.unixsocket; !path.empty()) {
    listeners_.push_back({EBB_TRY(ListenOnUnix(path, config.unixsocketperm, config.tcp_backlog))});
    unix_path_ = path;
    log::Notice("Listening on {}", unix_path_);
  }
  if (listeners_.empty() && sessions_.clients().empty()) {
    return Problem("Nothing to listen on: set bind and port or tls-port, or unixsocket");
  }
  if (!paused_) WatchListeners(true);
  return {};
}

Outcome<> Network::ListenOnPort(int64_t port, bool is_tls) {
  const Config& config = env_.config;
  for (Descriptor& socket : EBB_TRY(ListenOnEach(config.bind, port, config.tcp_backlog))) {
    listeners_.push_back({std::move(socket), is_tls});
    log::Notice("Listening on {}{}", EndpointsOf(listeners_.back().socket.get()).local,
                is_tls ? " for TLS" : "");
  }
  return {};
}

void Network::Run() {
  const auto run = [this](Reactor& reactor) {
    reactor.Run();
    for (Poller& poller : pollers_) poller.Interrupt();  // So that the others see the stop.
  };
  {
    std::vector<std::jthread> threads;
    for (size_t i = 1; i < reactors_.size(); ++i) threads.emplace_back(run, std::ref(reactors_[i]));
    run(first_reactor());
  }
  CloseListeners();
}

void Network::OnReady(uint32_t /*events*/) {
  const Turn turn(dispatcher_.lock);
  AcceptSome();
}

void Network::AcceptSome() {
  constexpr int kMostPerTurn = 32;
  for (const auto& [listener, is_tls] : listeners_) {
    // A handshake takes as long as a thousand commands.
    const int64_t most = is_tls ? env_.config.max_new_tls_connections_per_cycle : kMostPerTurn;
    for (int64_t i = 0; i < most && !paused_; ++i) {
      Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (socket.valid()) Welcome(std::move(socket), is_tls ? tls_.for_clients() : nullptr);
      else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
        PauseAccepting();
      else break;
    }
  }
}

void Network::Welcome(Descriptor socket, const TlsContext& tls) {
  const Config& config = env_.config;
  Endpoints endpoints = EndpointsOf(socket.get());
  const bool is_full =
      std::cmp_greater_equal(sessions_.clients().size() + in_transit_, config.maxclients);
  std::string_view refusal;
  if (is_full) {
    refusal = "-ERR max number of clients reached\r\n";
  } else if (config.protected_mode && acl_.is_open() && !endpoints.peer_is_local) {
    refusal = kProtectedMode;
  }
  if (!refusal.empty()) {
    ++env_.stats.connections_rejected;
    if (!tls) send(socket.get(), refusal.data(), refusal.size(), MSG_NOSIGNAL);
    // A refusal over TLS needs a handshake, and so a Connection, which counts toward maxclients.
    if (!tls || is_full) return;
  } else {
    ++env_.stats.connections_received;
  }

  if (!endpoints.is_unix) TuneTcp(socket.get(), config.tcp_keepalive);
  ++in_transit_;
  const size_t index = next_reactor_++ % reactors_.size();
  reactors_[index].Post([this, index, tls, refusal, endpoints = std::move(endpoints),
                         socket = std::move(socket)]() mutable {
    --in_transit_;
    Reactor& reactor = reactors_[index];
    Client& client =
        reactor
            .Adopt(std::make_unique<Connection>(reactor, env_, state_, sessions_, store_, acl_,
                                                dispatcher_, std::move(socket), tls))
            .client();
    client.reactor = index;
    client.address = endpoints.peer;
    client.local_address = endpoints.local;
    client.flags.Set(ClientFlag::kUnixSocket, endpoints.is_unix);
    client.flags.Set(ClientFlag::kLocal, endpoints.peer_is_local);
    if (refusal.empty()) return;
    client.output.Append(refusal);
    client.flags.Set(ClientFlag::kCloseAfterReply);
  });
}

// The pending connection keeps its listener readable, so level-triggered epoll would spin.
void Network::PauseAccepting() {
  if (env_.steady_now >= quiet_until_) {
    log::Warning("{}", SystemProblem("New connections must wait").error());
    quiet_until_ = env_.steady_now + 1min;
  }
  paused_ = true;
  WatchListeners(false);
  env_.timers.At(env_.steady_now + 100ms, [this] {
    paused_ = false;
    WatchListeners(true);
  });
}

void Network::WatchListeners(bool on) {
  for (const auto& [listener, is_tls] : listeners_) {
    if (on) pollers_.front().Watch(listener.get(), EPOLLIN, this);
    else pollers_.front().Unwatch(listener.get());
  }
}

void Network::CloseListeners() {
  WatchListeners(false);
  listeners_.clear();
  if (!unix_path_.empty()) unlink(std::exchange(unix_path_, {}).c_str());
}

}  // namespace ebb
