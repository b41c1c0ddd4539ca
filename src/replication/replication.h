#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "config/config.h"
#include "dispatch/dispatcher.h"
#include "net/tls.h"
#include "persist/persistence.h"
#include "replication/history.h"
#include "replication/local_expiry.h"
#include "replication/primary_link.h"
#include "replication/replicas.h"
#include "replication/shutdown.h"
#include "state/timers.h"

namespace ebb {

// The server's role, and the changes from one role to the other. Guarded by the engine lock.
class Replication {
 public:
  // A handing of the primary's role to one of its replicas.
  struct Failover {
    std::optional<HostAndPort> target;  // If not, the first to catch up.
    Nanos timeout{};                    // Zero: none.
    bool force = false;                 // At the timeout, go ahead rather than give up.
  };
  // Gives whether a blocked client's wait is over.
  using Condition = std::function<bool()>;

  Replication(Env& env, ServerState& state, Sessions& sessions, Store& store,
              Dispatcher& dispatcher, Persistence& persistence, const Tls& tls);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;
  // Waits for the threads of its links. Requires: the engine lock is not held.
  ~Replication();

  void Follow(HostAndPort primary, PrimaryLink::Handover handover = {});
  void Lead();
  // Null on a primary, and while a replica starts.
  PrimaryLink* link() const { return link_.get(); }

  // Pauses writes until a replica has them all, then trades places with it.
  void BeginFailover(const Failover& failover);
  // The server is a primary again.
  void AbortFailover(std::string_view why);
  bool failing_over() const { return failover_.has_value(); }

  // Times the client's wait out once `over` holds. Its Wait must own `over`, and alone.
  void ReleaseWhen(Client& client, const std::shared_ptr<Condition>& over);
  // To be called when a replica has acknowledged, or the log may be more durable.
  void ReviewProgress();
  // Adds to a snapshot what a replica must know.
  void Stamp(Purpose purpose, rdb::AuxFields& aux) const;
  // To be called when a snapshot has been installed, of which the stream knows nothing.
  void AfterReplacingData(Purpose purpose);
  void Tick();

  History history;
  Replicas replicas;
  Shutdown shutdown;
  LocalExpiry local_expiry;

 private:
  struct Waiter {
    Client* client;
    std::weak_ptr<Condition> over;
  };

  void SetPrimary(std::optional<HostAndPort> primary);
  void ReleaseBlockedClients();
  void HandOver(const HostAndPort& target);
  void EndFailover(std::string_view verdict);

  Env& env_;
  ServerState& state_;
  Sessions& sessions_;
  Store& store_;
  Dispatcher& dispatcher_;
  Persistence& persistence_;
  const Tls& tls_;
  std::unique_ptr<PrimaryLink> link_;
  std::list<std::unique_ptr<PrimaryLink>> cancelled_links_;  // Until their threads end.
  std::optional<Failover> failover_;
  Timers::Id failover_timer_;
  std::vector<Waiter> waiters_;
};

}  // namespace ebb
