#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/flat_hash.h"
#include "dispatch/batch.h"
#include "dispatch/dispatcher.h"
#include "net/connection.h"
#include "net/poller.h"

namespace ebb {

// One thread's event loop and the connections that it owns. It reads, parses and writes without the
// engine lock, and takes the lock once for a batch of requests from whichever are ready.
class Reactor final : private Host {
 public:
  // The reactors share one alarm, so that only one of them wakes for a deadline.
  Reactor(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher, Poller& poller,
          Alarm& alarm);
  Reactor(const Reactor&) = delete;
  Reactor& operator=(const Reactor&) = delete;
  ~Reactor() override;

  Poller& poller() { return poller_; }

  // Returns when the server has stopped.
  void Run();
  // One iteration of the event loop, which blocks only if `may_wait` and it has nothing to do.
  // Returns false if no connection was ready and no work is left.
  bool RunOnce(bool may_wait);
  // Runs `task` on this reactor's thread, under the engine lock. Safe on any thread.
  void Post(std::move_only_function<void()> task);
  // Requires: this reactor's thread, and the engine lock.
  Connection& Adopt(std::unique_ptr<Connection> connection);

 private:
  friend class Connection;

  // The requests of one turn.
  struct Work {
    Work(Env& env, Store& store) : batch(env.commands, store.partition.keyspace) {}

    Batch batch;
    std::vector<Connection*> connections;
    size_t running = 0;
    bool abandoned = false;  // A command overran, and the others were served meanwhile.
  };

  // For Connection. Wake() requires the engine lock, and the others this reactor's thread.
  void Enqueue(Connection& connection);
  void Wake(Connection& connection);
  void NoteSent(Connection& connection);

  bool has_work() const { return !ready_.empty() || has_upkeep_; }
  void ServeOthers() override;
  void ServeReady(Work& work);
  void TakeTurn(Work& work);
  void RunPosted();
  void SettleWoken();
  void DestroyClosed();

  Env& env_;
  ServerState& state_;
  Store& store_;
  Dispatcher& dispatcher_;
  Poller& poller_;
  Alarm& alarm_;
  absl::flat_hash_map<Connection*, std::unique_ptr<Connection>> connections_;
  Work work_;
  Connection* overrunning_ = nullptr;
  bool has_upkeep_ = true;
  bool stopped_ = false;

  std::deque<Connection*> ready_;
  std::vector<Connection*> woken_;  // Guarded by the engine lock.
  std::vector<Connection*> settled_;
  std::vector<Connection*> unreported_;
  std::vector<Connection*> closed_;

  std::mutex posted_lock_;
  std::vector<std::move_only_function<void()>> posted_;
  std::atomic<bool> has_posted_ = false;
};

}  // namespace ebb
