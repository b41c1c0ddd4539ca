#include "store/partition.h"

#include <array>
#include <chrono>

namespace ebb {

Partition::Partition(Env& env, Sessions& sessions, Journal& journal, const RuleBook& rules,
                     Feed::Dump dump, uint64_t seed)
    : storage(seed),
      effects(journal),
      feed_(keyspace, rules, evictor, env.clock, dump),
      keyspace(env.config, storage, effects, rules, feed_, *this),
      expirer(keyspace, env.clock, *this),
      evictor(keyspace, expirer, *this),
      compactor(keyspace),
      leases(keyspace, compactor, env.clock),
      lock_tokens(keyspace, compactor, env.clock),
      waiters(env, sessions, keyspace),
      watches(keyspace),
      tracking(env.config, sessions.clients(), storage),
      env_(env),
      sessions_(sessions),
      notifier_(env.config, sessions.pubsub),
      usage_keeper_(keyspace, env.steady_now) {
  compactor.Include(tracking.readers());
}

void Partition::CommitRare() {
  Effects::Rare& rare = effects.rare_;
  for (const auto& [key, deadline] : std::exchange(rare.ruled_deadlines, {})) {
    const NumberText when(deadline.unix_ms());
    effects.Record(key.db, std::array<std::string_view, 3>{"PEXPIREAT", key.name, when});
  }
  feed_.Deliver(rare.deaths);
  changes_ += std::exchange(effects.changes, 0) + (std::exchange(rare.rules_acted, false) ? 1 : 0);
  for (const auto& [db, name] : rare.ready_keys) waiters.MarkReady(db, name);
  rare.ready_keys.clear();
  rare.unit.reset();
  effects.has_rare_ = false;
}

void Partition::RunUpkeep(Nanos slice) {
  const auto run = [&](auto work) {
    Budget budget(env_.clock, slice);
    work(budget);
  };
  if (expirer.TimeUntilDue(env_.steady_now) == Nanos::zero()) {
    const Nanos began = env_.clock.Stopwatch();
    // A key that moves into a feed takes new pages and leaves a hole in an old one. Under a limit,
    // compaction must close the holes as fast as they come.
    const bool yields =
        compactor.running() && env_.config.maxmemory != 0 && keyspace.rules().any_feeds();
    Budget budget(env_.clock, yields ? slice / 4 : slice);
    expirer.Run(budget, env_.steady_now);
    env_.latency_log.Note("expire-cycle", env_.clock.Stopwatch() - began);
  }
  if (storage.freer.pending() > 0) run([&](Budget& budget) { storage.freer.Run(budget); });
  if (evictor.HasWork()) run([&](Budget& budget) { evictor.Run(budget); });
  if (usage_keeper_.HasWork(env_.steady_now))
    run([&](Budget& budget) { usage_keeper_.Run(budget); });
  // It would move entries that are about to go, so it waits if it can.
  if ((!IsAmidMassDeath() || env_.config.maxmemory != 0) && compactor.HasWork())
    run([&](Budget& budget) { compactor.Run(budget); });
}

Nanos Partition::TimeUntilUpkeep() {
  const bool has_work = IsAmidMassDeath() || evictor.HasWork() ||
                        usage_keeper_.HasWork(env_.steady_now) || compactor.HasWork() ||
                        tracking.HasWork();
  return has_work ? Nanos::zero() : expirer.TimeUntilDue(env_.steady_now);
}

bool Partition::IsAmidMassDeath() const {
  return storage.freer.pending() > 0 || expirer.TimeUntilDue(env_.steady_now) == Nanos::zero();
}

bool Partition::FreeSpare() {
  if (leases.FreeLapsed()) return true;
  if (!feed_.FreeAcknowledged()) return false;
  Commit();
  return true;
}

void Partition::OnChange(Db& db, const Key& key, const Event& event, MemberNames members) {
  waiters.KeyChanged(db.index(), key.name);
  leases.Drop(db.index(), key);
  if (!KeepsValue(event)) lock_tokens.Drop(db.index(), key);
  watches.KeyChanged(db, key, event);
  tracking.KeyChanged(key, sessions_.current);
  if (env_.config.notify_keyspace_events.HasAny(event.kind)) OnNotice(db, key, event, members);
}

void Partition::OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) {
  notifier_.Notify(db.index(), key.name, event, members);
}

// It is not the doing of the client that came upon it.
void Partition::OnDeath(const Key& key) { tracking.KeyChanged(key, nullptr); }

void Partition::OnContentsLeaving(Db& db, const Db* incoming) {
  waiters.DbChanged(db.index());
  leases.DropAll(db.index());
  lock_tokens.DropAll(db.index());
  watches.ContentsLeaving(db, incoming);
  tracking.AllKeysChanged();
}

}  // namespace ebb
