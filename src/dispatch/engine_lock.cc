#include "dispatch/engine_lock.h"

#include <thread>
#include <utility>

namespace ebb {

EngineLock::Turn::Turn(EngineLock& lock, Host* host) : lock_(lock) {
  lock.mutex_.lock();
  lock.host_ = host;
  lock.turn_began_ = lock.stopwatch = lock.env_.clock.Stopwatch();
  lock.ReadClock();
}

EngineLock::Turn::~Turn() {
  lock_.host_ = nullptr;  // It is too late for this turn to serve a client that is woken.
  lock_.Flush();
  lock_.env_.stats.time_locked += lock_.env_.clock.Stopwatch() - lock_.turn_began_;
  lock_.mutex_.unlock();
}

EngineLock::EngineLock(Env& env, ServerState& state, Sessions& sessions, Store& store)
    : env_(env), state_(state), sessions_(sessions), store_(store) {
  ReadClock();
}

void EngineLock::ServeWhileBusy(const char* refusal) {
  Host* const host = host_;
  Client* const client = std::exchange(sessions_.current, nullptr);
  state_.busy_refusal = refusal;
  mutex_.unlock();
  if (host != nullptr) host->ServeOthers();
  std::this_thread::yield();  // To another reactor that waits for the lock.
  mutex_.lock();
  state_.busy_refusal = nullptr;
  sessions_.current = client;
  host_ = host;
}

// A command that is midway keeps the time and the modes that it began with.
void EngineLock::ReadClock() {
  clock_read_at_ = stopwatch;
  env_.steady_now = env_.clock.Steady();
  if (state_.busy()) return;
  store_.partition.keyspace.SetTime(env_.clock.Wall());
  store_.partition.keyspace.set_modes(state_.modes());
}

}  // namespace ebb
