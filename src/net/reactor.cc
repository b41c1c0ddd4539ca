#include "net/reactor.h"

#include <utility>

namespace ebb {
namespace {

// Enough for prefetching to get ahead; few enough that clients get replies to work on meanwhile.
constexpr size_t kRequestsPerTurn = 64;
// So that large values are still in the cache when they are stored or sent.
constexpr size_t kBytesPerTurn = 128 << 10;

}  // namespace

Reactor::Reactor(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher, Poller& poller,
                 Alarm& alarm)
    : env_(env),
      state_(state),
      store_(store),
      dispatcher_(dispatcher),
      poller_(poller),
      alarm_(alarm),
      work_(env, store) {}

Reactor::~Reactor() {
  for (const auto& [connection, owner] : connections_) dispatcher_.Detach(connection->client());
}

void Reactor::Run() {
  while (!stopped_) RunOnce(true);
}

bool Reactor::RunOnce(bool may_wait) {
  poller_.Poll(may_wait && !has_work());
  const bool any_ready = !ready_.empty();
  ServeReady(work_);
  DestroyClosed();
  return any_ready || has_work();
}

void Reactor::Post(std::move_only_function<void()> task) {
  const std::lock_guard guard(posted_lock_);
  posted_.push_back(std::move(task));
  if (!has_posted_.exchange(true)) poller_.Interrupt();
}

Connection& Reactor::Adopt(std::unique_ptr<Connection> connection) {
  Connection& adopted = *connection;
  connections_.emplace(&adopted, std::move(connection));
  return adopted;
}

void Reactor::Enqueue(Connection& connection) {
  if (!std::exchange(connection.queued_, true)) ready_.push_back(&connection);
}

void Reactor::Wake(Connection& connection) {
  if (std::exchange(connection.woken_, true)) return;
  if (woken_.empty() && dispatcher_.lock.host() != this) poller_.Interrupt();
  woken_.push_back(&connection);
}

void Reactor::NoteSent(Connection& connection) {
  if (!std::exchange(connection.unreported_, true)) unreported_.push_back(&connection);
}

void Reactor::ServeOthers() {
  if (!std::exchange(work_.abandoned, true)) {
    // SCRIPT KILL may be waiting behind the script in this very batch.
    const Turn turn(dispatcher_.lock, this);
    for (size_t i = work_.running + 1; i < work_.connections.size(); ++i)
      Wake(*work_.connections[i]);
  }
  overrunning_ =
      work_.running < work_.connections.size() ? work_.connections[work_.running] : nullptr;
  Work meanwhile(env_, store_);
  TakeTurn(meanwhile);
  poller_.Poll(false);
  ServeReady(meanwhile);
  overrunning_ = nullptr;
}

// Serves each connection that is ready now once, round-robin.
void Reactor::ServeReady(Work& work) {
  size_t traffic = 0;
  for (size_t left = ready_.size(); left > 0 && !ready_.empty(); --left) {
    Connection& connection = *ready_.front();
    ready_.pop_front();
    connection.queued_ = false;
    if (connection.closed_ || &connection == overrunning_) continue;
    connection.Gather(work.batch);
    work.connections.push_back(&connection);
    traffic += connection.usual_traffic();
    if (left > 1 && (work.batch.size() >= kRequestsPerTurn || traffic >= kBytesPerTurn)) {
      TakeTurn(work);
      traffic = 0;
    }
  }
  TakeTurn(work);
}

void Reactor::TakeTurn(Work& work) {
  {
    const Turn turn(dispatcher_.lock, this);
    for (Connection* connection : unreported_) {
      connection->unreported_ = false;
      connection->Report();
    }
    unreported_.clear();
    if (has_posted_.load(std::memory_order_relaxed)) RunPosted();

    for (work.running = 0; work.running < work.connections.size() && !work.abandoned;
         ++work.running) {
      work.connections[work.running]->Run(work.batch, work.abandoned);
    }
    work.connections.clear();
    work.batch.Clear();
    work.abandoned = false;

    const Nanos until_upkeep = dispatcher_.RunUpkeep();
    has_upkeep_ = until_upkeep == Nanos::zero();
    if (!has_upkeep_) alarm_.RingWithin(until_upkeep, env_.steady_now);
    dispatcher_.lock.Flush();
    SettleWoken();
    stopped_ = state_.stopped;
  }
  for (Connection* connection : settled_) connection->Flush();
  settled_.clear();
}

void Reactor::RunPosted() {
  std::vector<std::move_only_function<void()>> tasks;
  {
    const std::lock_guard guard(posted_lock_);
    tasks.swap(posted_);
    has_posted_ = false;
  }
  for (auto& task : tasks) task();
}

// Closing one connection may wake others.
void Reactor::SettleWoken() {
  for (size_t i = 0; i < woken_.size(); ++i) {  // NOLINT(modernize-loop-convert)
    Connection& connection = *woken_[i];
    if (&connection == overrunning_) {
      connection.woken_ = false;
    } else if (connection.Settle()) {
      connection.woken_ = false;
      settled_.push_back(&connection);
    } else {
      connection.closed_ = true;
      closed_.push_back(&connection);
    }
  }
  woken_.clear();
}

void Reactor::DestroyClosed() {
  if (closed_.empty()) return;
  const auto is_closed = [](const Connection* connection) { return connection->closed_; };
  std::erase_if(ready_, is_closed);
  std::erase_if(unreported_, is_closed);
  for (Connection* connection : closed_) connections_.erase(connection);
  closed_.clear();
}

}  // namespace ebb
