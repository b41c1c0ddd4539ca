#pragma once

#include <cstddef>
#include <optional>

#include "base/clock.h"
#include "base/result.h"
#include "persist/persistence.h"
#include "replication/history.h"
#include "replication/replicas.h"
#include "state/env.h"
#include "state/server_state.h"
#include "state/timers.h"
#include "store/store.h"

namespace ebb {

class Call;
struct Command;

// The orderly end of the server. If a replica is behind, writes pause until it has caught up or
// shutdown-timeout has passed; then the files are finished, and the server stops. Guarded by the
// engine lock.
class Shutdown {
 public:
  struct Options {
    Persistence::FinalSave save = Persistence::FinalSave::kIfSavePoints;
    bool now = false;    // Wait for no replica.
    bool force = false;  // Stop even if the files cannot be finished.
  };

  Shutdown(Env& env, ServerState& state, Store& store, Persistence& persistence,
           const History& history, Replicas& replicas)
      : env_(env),
        state_(state),
        store_(store),
        persistence_(persistence),
        history_(history),
        replicas_(replicas) {}

  // On success, the server has stopped, is waiting(), or will begin again when a script has ended.
  // A wait that has begun keeps its timeout and takes these options.
  Status Begin(const Options& options);
  bool waiting() const { return give_up_at_.has_value(); }
  // These require: waiting().
  // Blocks the caller, who gets an error if the server goes on after all.
  Status Await(Call& call);
  void Abort();
  Nanos time_left() const;

 private:
  bool IsBehind(const Replica& replica) const;
  size_t CountBehind() const;
  void LookAgainSoon();
  Status Finish();
  void Resume();

  Env& env_;
  ServerState& state_;
  Store& store_;
  Persistence& persistence_;
  const History& history_;
  Replicas& replicas_;
  Options options_;
  std::optional<Nanos> give_up_at_;  // Steady time.
  Timers::Id timer_;
  const Command* awaited_in_ = nullptr;
};

}  // namespace ebb
