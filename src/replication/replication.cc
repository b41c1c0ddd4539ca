#include "replication/replication.h"

#include <chrono>
#include <utility>

#include "base/log.h"
#include "base/text/format.h"
#include "engine/engine.h"
#include "persist/persistence.h"
#include "persist/saved_rules.h"

namespace ebb {

using namespace std::chrono_literals;

Replication::Replication(Engine& engine)
    : history(engine.storage.random.HexDigits(kReplicationIdSize)),
      replicas(engine, history),
      shutdown(engine, history, replicas),
      engine_(engine) {
  engine.services.replication = this;
  SetPrimary(engine.config.replicaof);
  engine.EveryTick([this] { Tick(); });
  engine.settings.OnChange("replica-ignore-maxmemory", [&engine]() -> Outcome<> {
    engine.DecideFateOfDueKeys();
    return {};
  });
  Persistence& persistence = *engine.services.persistence;
  persistence.log.appender.OnSynced([this] { ReviewProgress(); });
  persistence.dataset.KeepInAux(
      [this](Purpose purpose, rdb::AuxFields& aux) {
        if (purpose == Purpose::kReplica) aux.emplace(kStreamDbField, std::to_string(history.db));
      },
      // The data has been replaced, and the stream knows nothing of it.
      [this](Purpose purpose, const rdb::AuxFields& /*aux*/) {
        replicas.ForgetHistory();
        local_expiry_.Forget();
        if (purpose != Purpose::kReplica && link_) Follow(*engine_.config.replicaof);
      });
}

Replication::~Replication() {
  if (link_) {
    const Engine::Turn turn(engine_);
    link_->Cancel();
  }
  link_.reset();
  cancelled_links_.clear();
}

void Replication::Follow(HostAndPort primary, PrimaryLink::Handover handover) {
  log::Notice("Becoming a replica of {}:{}", primary.host, primary.port);
  if (!engine_.role.is_replica) ReleaseBlockedClients();
  SetPrimary(primary);
  link_ = std::make_unique<PrimaryLink>(engine_, history, replicas, local_expiry_,
                                        std::move(primary), std::move(handover));
}

void Replication::Lead() {
  if (!engine_.role.is_replica) return;
  log::Notice("Becoming a primary, at offset {}", history.offset());
  history.Branch(engine_.storage.random.HexDigits(kReplicationIdSize));
  replicas.DisconnectAll();  // So that they learn the new id.
  SetPrimary(std::nullopt);
  // If the old primary was Redis or Valkey, the replicas that go on from here have never had them.
  for (const Rule& rule : engine_.keyspace.rules().all()) JournalRule(engine_.journal, rule);
}

void Replication::SetPrimary(std::optional<HostAndPort> primary) {
  if (link_) {
    link_->Cancel();
    cancelled_links_.push_back(std::move(link_));
  }
  // The writes that a transaction made before it changed the role are in neither stream.
  if (engine_.journal.has_open_records()) replicas.ForgetHistory();
  engine_.role.is_replica = engine_.role.is_cut_off = primary.has_value();
  engine_.settings.config().replicaof = std::move(primary);
  engine_.DecideFateOfDueKeys();
  // Another primary does not tell of deleting an absent key, which should end its lease.
  for (const Db& db : engine_.keyspace.open_dbs()) engine_.leases.DropAll(db.index());
  replicas.ChooseSource();
  local_expiry_.FollowRole();
}

// They would write once they were served.
void Replication::ReleaseBlockedClients() {
  for (const auto& [id, client] : engine_.clients()) {
    if (!client->Is(ClientFlag::kBlocked)) continue;
    engine_.waiters.FailWith(*client,
                             "UNBLOCKED force unblock from blocking operation, instance state "
                             "changed (master -> replica?)");
    client->flags.Set(ClientFlag::kCloseAfterReply);
  }
}

void Replication::BeginFailover(const Failover& failover) {
  log::Notice("Pausing writes for a failover");
  failover_ = failover;
  engine_.pause.HoldWrites();
  replicas.AskForAcknowledgements();
  if (failover.timeout == 0ns) return;
  failover_timer_ = engine_.timers.At(engine_.steady_now() + failover.timeout, [this, failover] {
    if (failover.force && failover.target) HandOver(*failover.target);
    else AbortFailover("no replica caught up in time");
  });
}

void Replication::HandOver(const HostAndPort& target) {
  engine_.timers.Cancel(failover_timer_);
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
  engine_.timers.Cancel(failover_timer_);
  if (std::exchange(failover_, std::nullopt)) engine_.pause.ReleaseWrites();
}

void Replication::ReleaseWhen(Client& client, const std::shared_ptr<Condition>& over) {
  waiters_.push_back({&client, over});
}

void Replication::ReviewProgress() {
  std::erase_if(waiters_, [this](const Waiter& waiter) {
    const std::shared_ptr<Condition> over = waiter.over.lock();
    if (over == nullptr) return true;
    if (!(*over)()) return false;
    engine_.waiters.TimeOut(*waiter.client);
    return true;
  });

  if (!failover_ || engine_.role.is_replica) return;
  for (const Replica& replica : replicas.all()) {
    if (replica.online() && replica.acknowledged == history.offset() &&
        failover_->target.value_or(replica.address) == replica.address) {
      return HandOver(HostAndPort(replica.address));
    }
  }
}

void Replication::Tick() {
  ReviewProgress();
  cancelled_links_.remove_if([](const auto& link) { return link->finished(); });
  // A server that starts as a replica loads its own files first.
  const std::optional<HostAndPort>& primary = engine_.config.replicaof;
  if (primary && !link_) Follow(*primary);
}

}  // namespace ebb
