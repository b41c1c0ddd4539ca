#pragma once

#include <cstdint>
#include <string>

#include "keyspace/modes.h"
#include "state/env.h"
#include "state/pause.h"

namespace ebb {

// What admission and expiry must know of replication, which keeps it true.
struct Role {
  bool is_replica = false;
  bool is_cut_off = false;  // A replica whose link is not up.
  int64_t good_replicas = 0;
  // Those of full syncs that are half built. Their memory must not cost the present keys.
  int arriving_snapshots = 0;
};

// The condition of the server as a whole, which decides what commands and upkeep may do. Guarded by
// the engine lock.
class ServerState {
 public:
  explicit ServerState(Env& env) : pause(env), started_at(env.steady_now), config_(env.config) {}

  Modes modes() const {
    const bool acts_alone = !role.is_replica && !pause.active();
    const bool primary_evicts = role.is_replica && config_.replica_ignore_maxmemory;
    return {.may_expire = acts_alone,
            .may_evict = !pause.active() && !primary_evicts && role.arriving_snapshots == 0,
            .applies_rules = acts_alone};
  }
  // Whether only commands flagged kStale may run.
  bool RefusesStaleData() const { return role.is_cut_off && !config_.replica_serve_stale_data; }
  // Whether a script or a load is midway, so that only commands flagged kAllowBusy may run.
  bool busy() const { return busy_refusal != nullptr; }

  Role role;
  Pause pause;
  const char* busy_refusal = nullptr;
  bool loading = false;  // Only commands flagged kLoading run.
  bool snapshot_failed = false;
  bool stopped = false;    // No command runs any more.
  const Nanos started_at;  // Steady time.
  std::string run_id;

 private:
  const Config& config_;
};

}  // namespace ebb
