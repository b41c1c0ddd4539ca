#pragma once

#include <mutex>

#include "state/server_state.h"
#include "store/store.h"

namespace ebb {

// A thread that serves clients.
class Host {
 public:
  virtual ~Host() = default;
  // Serves those that are ready, without waiting. Called without the engine lock, from inside a
  // command that this thread is running.
  virtual void ServeOthers() = 0;
};

// The one lock over the Store, Sessions, ServerState and Dispatcher, and the time that its holder
// goes by.
class EngineLock {
 public:
  // Holds the lock. It reads the clock at its start, and calls Flush() at its end.
  class Turn {
   public:
    explicit Turn(EngineLock& lock, Host* host = nullptr);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    EngineLock& lock_;
  };

  EngineLock(Env& env, ServerState& state, Sessions& sessions, Store& store);

  // The thread whose turn it is.
  Host* host() const { return host_; }
  // Passes the journal to its readers. It must come before any client's output is taken.
  void Flush() {
    store_.journal.Flush();
    sessions_.durability.Review();
  }
  // For a command that overruns to call now and then: lets go of the lock for a moment, in which
  // other clients get `refusal` for any command not flagged kAllowBusy, and time stands still.
  void ServeWhileBusy(const char* refusal);

  // Reading the wall clock for every command would cost a tenth of a GET.
  void CatchUpWithClock() {
    if (stopwatch - clock_read_at_ > std::chrono::microseconds(25)) [[unlikely]]
      ReadClock();
  }
  Nanos time_in_commands() const { return stopwatch - turn_began_; }

  Nanos stopwatch{};  // When the last command ended, or else when the turn began.

 private:
  void ReadClock();

  Env& env_;
  ServerState& state_;
  Sessions& sessions_;
  Store& store_;
  std::mutex mutex_;
  Host* host_ = nullptr;
  Nanos turn_began_{};  // These two are stopwatch readings.
  Nanos clock_read_at_{};
};

using Turn = EngineLock::Turn;

}  // namespace ebb
