#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/histogram.h"
#include "config/config.h"
#include "keyspace/db.h"
#include "keyspace/effects.h"
#include "keyspace/eviction/shortlist.h"
#include "keyspace/eviction/usage.h"
#include "keyspace/key_rules.h"
#include "keyspace/modes.h"
#include "keyspace/observer.h"
#include "memory/storage.h"

namespace ebb {

struct KeyspaceStats {
  uint64_t hits = 0;
  uint64_t misses = 0;
  uint64_t expired_keys = 0;
  uint64_t expired_members = 0;
  uint64_t expired_keys_unread = 0;  // Of those two, the ones that no command came upon.
  uint64_t expired_members_unread = 0;
  uint64_t evicted_keys = 0;
  uint64_t unfed = 0;  // Deaths that got no entry in their feed, or lost it unread.
  // From a key's deadline to its removal. A key lives through the millisecond of its deadline, so
  // the least is 1000.
  Histogram expiry_lag_us;
  uint64_t total_expiry_lag_us = 0;
};

// The databases, and the moment at which commands see them. Guarded by the engine lock.
class Keyspace {
 public:
  Keyspace(const Config& config, Storage& storage, Effects& effects, const KeyRules& rules,
           DeathFeed& feed, KeyspaceObserver& observer);

  const Config& config() const { return config_; }
  Storage& storage() const { return storage_; }
  Usage& usage() { return usage_; }
  Effects& effects() const { return effects_; }
  const KeyRules& rules() const { return rules_; }
  DeathFeed& feed() const { return feed_; }
  Shortlist& shortlist() { return shortlist_; }
  KeyspaceStats& stats() { return stats_; }

  size_t db_count() const { return config_.databases; }
  // Requires: index < db_count().
  Db& db(size_t index) {
    if (!IsOpen(index)) [[unlikely]]
      Open(index);
    return *dbs_[index];
  }
  bool IsOpen(size_t index) const { return index < dbs_.size() && dbs_[index]; }
  // Those that were ever asked for, in order of index. The rest are empty, and cost nothing.
  auto open_dbs() const {
    return open_ | std::views::transform([](Db* db) -> Db& { return *db; });
  }
  // For a walk that resumes: the first of those from this index on, or null.
  Db* OpenDbFrom(size_t index) const;
  // One past the highest of their indexes.
  size_t open_db_count() const { return dbs_.size(); }
  size_t key_count() const;
  size_t blessed_count() const;

  // Time stands still between calls of SetTime().
  Instant now() const { return now_; }
  Nanos wall_time() const { return wall_time_; }
  void SetTime(Nanos wall_time);

  void set_modes(Modes modes) { modes_ = modes; }
  // A primary's commands, and those of the log, say themselves what dies and what rules did. To
  // them due keys are live, and every mode is off.
  void set_replaying(bool replaying) { replaying_ = replaying; }
  bool replaying() const { return replaying_; }
  bool may_expire() const { return modes_.may_expire && !replaying_; }
  bool may_evict() const { return modes_.may_evict && !replaying_; }
  bool applies_rules() const { return modes_.applies_rules && !replaying_; }

  // Whether the running command uses the keys that it finds, or only looks. A use renews SLIDING.
  void set_command_uses_keys(bool uses) { command_uses_keys_ = uses; }

  // Whether the policy, the rules and the key's pin or blessing all allow it.
  bool MayEvict(const Db& db, const Entry& entry) {
    const bool is_exempt = IsVolatile(config_.maxmemory_policy) && entry.deadline() == kNever;
    return !entry.pinned() && !is_exempt && !db.blessings().Has(entry.key()) &&
           (rules_.empty() || RulesAllowEviction(entry));
  }

  // The keys vanish at once, and are freed in slices.
  void Flush(Db& db);
  void Swap(Db& first, Db& second);
  // Replaces the keys with those of a table that NewTable() made.
  void Install(Db& db, Owned<Table> table, Blessings blessings = {});
  Owned<Table> NewTable() const;

  // Due members that may not be reaped are set aside at the first read, and stay so for the next.
  // This puts them back, for whatever reads values past the Db's lookups, as a snapshot does.
  void RevealMembers();
  void EndCommand() {
    constexpr size_t kMostHiding = 1024;  // The list is not told when a key goes.
    if (hiding_.size() > kMostHiding) [[unlikely]]
      RevealMembers();
  }

 private:
  friend class Db;
  friend class KeyWriter;

  void Open(size_t index);
  uint64_t MicrosSince(Deadline deadline) const;
  bool RulesAllowEviction(const Entry& entry);

  const Config& config_;
  Storage& storage_;
  Effects& effects_;
  const KeyRules& rules_;
  DeathFeed& feed_;
  KeyspaceObserver& observer_;
  std::vector<std::unique_ptr<Db>> dbs_;  // By index, and null until opened.
  std::vector<Db*> open_;
  Instant now_ = 0;
  Nanos wall_time_{};
  Modes modes_;
  bool replaying_ = false;
  bool command_uses_keys_ = true;
  std::vector<std::pair<Db*, std::string>> hiding_;  // Keys that may have members set aside.
  Usage usage_;
  Shortlist shortlist_;
  KeyspaceStats stats_;
};

}  // namespace ebb
