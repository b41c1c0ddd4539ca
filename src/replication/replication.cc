#include "replication/replication.h"

#include <chrono>
#include <utility>

#include "base/log.h"
#include "base/text/format.h"
#include "persist/persistence.h"
#include "persist/saved_rules.h"

namespace ebb {

using namespace std::chrono_literals;

Replication::Replication(Env& env, ServerState& state, Sessions& sessions, Store& store,
                         Dispatcher& dispatcher, Persistence& persistence, const Tls& tls)
    : history(store.partition.storage.random.HexDigits(kReplicationIdSize)),
      replicas(env, state, sessions, store, persistence, history),
      shutdown(env, state, store, persistence, history, replicas),
      local_expiry(env, state, store),
      env_(env),
      state_(state),
      sessions_(sessions),
      store_(store),
      dispatcher_(dispatcher),
      persistence_(persistence),
      tls_(tls) {
  SetPrimary(env.config.replicaof);
}

void Replication::Stamp(Purpose purpose, rdb::AuxFields& aux) const {
  if (purpose == Purpose::kReplica) aux.emplace(kStreamDbField, std::to_string(history.db));
}

void Replication::AfterReplacingData(Purpose purpose) {
  replicas.ForgetHistory();
  local_expiry.Forget();
  if (purpose != Purpose::kReplica && link_) Follow(*env_.config.replicaof);
}

Replication::~Replication() {
  if (link_) {
    const Turn turn(dispatcher_.lock);
    link_->Cancel();
  }
  link_.reset();
  cancelled_links_.clear();
}

void Replication::Follow(HostAndPort primary, PrimaryLink::Handover handover) {
  log::Notice("Becoming a replica of {}:{}", primary.host, primary.port);
  if (!state_.role.is_replica) ReleaseBlockedClients();
  SetPrimary(primary);
  link_ = std::make_unique<PrimaryLink>(env_, state_, store_, dispatcher_, persistence_, tls_,
                                        history, replicas, local_expiry, std::move(primary),
                                        std::move(handover));
}

void Replication::Lead() {
  if (!state_.role.is_replica) return;
  log::Notice("Becoming a primary, at offset {}", history.offset());
  history.Branch(store_.partition.storage.random.HexDigits(kReplicationIdSize));
  replicas.DisconnectAll();  // So that they learn the new id.
  SetPrimary(std::nullopt);
  // If the old primary was Redis or Valkey, the replicas that go on from here have never had them.
  for (const Rule& rule : store_.rules.all()) JournalRule(store_.journal, rule);
}

void Replication::SetPrimary(std::optional<HostAndPort> primary) {
  if (link_) {
    link_->Cancel();
    cancelled_links_.push_back(std::move(link_));
  }
  // The writes that a transaction made before it changed the role are in neither stream.
  if (store_.journal.has_open_records()) replicas.ForgetHistory();
  state_.role.is_replica = state_.role.is_cut_off = primary.has_value();
  env_.settings.config().replicaof = std::move(primary);
  store_.partition.keyspace.set_modes(state_.modes());
  // Another primary does not tell of deleting an absent key, which should end its lease.
  for (const Db& db : store_.partition.keyspace.open_dbs())
    store_.partition.leases.DropAll(db.index());
  replicas.ChooseSource();
  local_expiry.FollowRole();
}

// They would write once they were served.
void Replication::ReleaseBlockedClients() {
  for (const auto& [id, client] : sessions_.clients()) {
    if (!client->Is(ClientFlag::kBlocked)) continue;
    store_.partition.waiters.FailWith(
        *client,
        "UNBLOCKED force unblock from blocking operation, instance state "
        "changed (master -> replica?)");
    client->flags.Set(ClientFlag::kCloseAfterReply);
  }
}

void Replication::BeginFailover(const Failover& failover) {
  log::Notice("Pausing writes for a failover");
  failover_ = failover;
  state_.pause.HoldWrites();
  replicas.AskForAcknowledgements();
  if (failover.timeout == 0ns) return;
  failover_timer_ = env_.timers.At(env_.steady_now + failover.timeout, [this, failover] {
    if (failover.force && failover.target) HandOver(*failover.target);
    else AbortFailover("no replica caught up in time");
  });
}

void Replication::HandOver(const HostAndPort& target) {
  env_.timers.Cancel(failover_timer_);
  Follow(target, [this](const Outcome<>& accepted) {
    if (accepted) EndFailover("is complete");
    else AbortFailover(accepted.error());
  });
}

void Replication::AbortFailover(std::string_view why) {
  Lead();
  EndFailover(Format("was given up: {}", why));
}

void Replication::EndFailover(std::string_view verdict) {
  log::Notice("The failover {}", verdict);
  env_.timers.Cancel(failover_timer_);
  if (std::exchange(failover_, std::nullopt)) state_.pause.ReleaseWrites();
}

void Replication::ReleaseWhen(Client& client, const std::shared_ptr<Condition>& over) {
  waiters_.push_back({&client, over});
}

void Replication::ReviewProgress() {
  std::erase_if(waiters_, [this](const Waiter& waiter) {
    const std::shared_ptr<Condition> over = waiter.over.lock();
    if (over == nullptr) return true;
    if (!(*over)()) return false;
    store_.partition.waiters.TimeOut(*waiter.client);
    return true;
  });

  if (!failover_ || state_.role.is_replica) return;
  for (const Replica& replica : replicas.all()) {
    if (replica.online() && replica.acknowledged == history.offset() &&
        failover_->target.value_or(replica.address) == replica.address) {
      return HandOver(HostAndPort(replica.address));
    }
  }
}

void Replication::Tick() {
  replicas.Tick();
  local_expiry.RunSlice();
  ReviewProgress();
  cancelled_links_.remove_if([](const auto& link) { return link->finished(); });
  // A server that starts as a replica loads its own files first.
  const std::optional<HostAndPort>& primary = env_.config.replicaof;
  if (primary && !link_) Follow(*primary);
}

}  // namespace ebb
