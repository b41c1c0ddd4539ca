#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/buffer.h"
#include "dispatch/batch.h"
#include "dispatch/dispatcher.h"
#include "net/poller.h"
#include "net/transport.h"
#include "resp/request_parser.h"
#include "sessions/client.h"
#include "state/timers.h"

namespace ebb {

class Reactor;

// A client's socket and buffers. Its reactor takes it through these steps, in order:
//
//   Gather (no lock)  reads, and parses requests into a batch
//   Run    (lock)     runs them, for as long as the client may
//   Settle (lock)     takes the client's output, and decides what comes next
//   Flush  (no lock)  writes
//
// Requests that were parsed but not run stay in the input, and are parsed again. While too much
// output is unsent no request runs, but reading goes on: a client may write a whole pipeline
// before it reads anything. Whatever has arrived runs, even if its sender has hung up.
class Connection final : public Watcher, private Link {
 public:
  // Requires: the engine lock.
  Connection(Reactor& reactor, Env& env, ServerState& state, Sessions& sessions, Store& store,
             AccessControl& acl, Dispatcher& dispatcher, Descriptor socket, const TlsContext& tls);

  Client& client() { return client_; }

  void OnReady(uint32_t events) override;

  void Gather(Batch& batch);
  // About how many bytes its next turn will move, going by the last.
  size_t usual_traffic() const { return usual_request_size_ + usual_output_size_; }
  // Stops early once `abandoned` is set, after which the batch must not be touched.
  void Run(Batch& batch, const bool& abandoned);
  // False once the connection is over and has left the server.
  bool Settle();
  void Flush();
  // Updates the client's statistics, and checks its limits. Requires: the engine lock.
  void Report();

 private:
  friend class Reactor;

  static constexpr size_t kSmallestRead = 16 << 10;

  void Wake() override;
  void Receive();
  void ReviewHandshake();
  bool IsBackedUp() const;
  bool IsFinished() const;
  void TakeLimits();
  void Watch();

  Reactor& reactor_;
  Env& env_;
  ServerState& state_;
  Sessions& sessions_;
  Store& store_;
  AccessControl& acl_;
  Dispatcher& dispatcher_;
  Transport transport_;
  Client client_;

  Buffer input_;
  size_t read_size_ = kSmallestRead;
  RequestParser parser_;
  RequestLimits limits_;
  size_t most_unread_ = 0;
  Outbox unsent_;
  // Buffers start with this much room, since growing one copies it.
  size_t usual_request_size_ = 0;
  size_t usual_output_size_ = 0;
  size_t newly_received_ = 0;
  size_t newly_sent_ = 0;

  // From Gather() to Settle().
  size_t first_request_ = 0;
  std::vector<size_t> request_ends_;  // Offsets in the input.
  size_t parsed_ = 0;
  size_t requests_run_ = 0;
  std::optional<Error> protocol_error_;

  uint32_t watched_events_;
  bool readable_ = false;
  bool has_requests_ = false;                  // The input may hold a whole request.
  bool held_ = false;                          // The client could run no command at its last turn.
  bool closing_ = false;                       // It closes once its output is sent.
  std::optional<Timers::Id> handshake_timer_;  // Until a turn has seen the handshake end.

  // The reactor's lists that it is on.
  bool queued_ = false;
  bool woken_ = false;
  bool unreported_ = false;
  bool closed_ = false;
};

}  // namespace ebb
