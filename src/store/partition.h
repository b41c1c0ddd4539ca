#pragma once

#include <cstdint>
#include <utility>

#include "keyspace/compactor.h"
#include "keyspace/effects.h"
#include "keyspace/eviction/evictor.h"
#include "keyspace/eviction/usage_keeper.h"
#include "keyspace/expirer.h"
#include "keyspace/keyspace.h"
#include "rules/feed.h"
#include "rules/token_table.h"
#include "sessions/sessions.h"
#include "store/notifier.h"
#include "store/tracking.h"
#include "store/waiters.h"
#include "store/watches.h"

namespace ebb {

// Keys with all that hangs on them: their memory, their expiry and eviction, and the clients that
// watch, await or cache them. Guarded by the engine lock, except `storage.hash`.
class Partition final : private KeyspaceObserver, private UpkeepHost {
 public:
  Partition(Env& env, Sessions& sessions, Journal& journal, const RuleBook& rules, Feed::Dump dump,
            uint64_t seed);

  // Ends a command or a step of upkeep: acts on its effects, and clears them.
  void Commit() override {
    changes_ += std::exchange(effects.changes, 0);
    if (effects.has_rare_) [[unlikely]]
      CommitRare();
  }
  // How often the data has changed, for save points. Expiry and eviction do not count.
  uint64_t changes() const { return changes_ + effects.changes; }
  // For a change outside any command.
  void CountChange() { ++changes_; }

  // Gives each kind of upkeep that is due a slice of this length.
  void RunUpkeep(Nanos slice);
  // Zero if some is left.
  Nanos TimeUntilUpkeep();

  Storage storage;
  Effects effects;

 private:
  Feed feed_;  // Before the keyspace, which is given it as a DeathFeed.

 public:
  Keyspace keyspace;
  Expirer expirer;
  Evictor evictor;
  Compactor compactor;
  TokenTable leases;
  TokenTable lock_tokens;
  Waiters waiters;
  Watches watches;
  Tracking tracking;

 private:
  void OnChange(Db& db, const Key& key, const Event& event, MemberNames members) override;
  void OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) override;
  void OnDeath(const Key& key) override;
  void OnContentsLeaving(Db& db, const Db* incoming) override;
  bool FreeSpare() override;

  void CommitRare();
  bool IsAmidMassDeath() const;

  Env& env_;
  const Sessions& sessions_;
  Notifier notifier_;
  UsageKeeper usage_keeper_;
  uint64_t changes_ = 0;
};

}  // namespace ebb
