#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "keyspace/eviction/eviction_policy.h"
#include "keyspace/eviction/frequency.h"
#include "keyspace/eviction/hit_density.h"
#include "keyspace/eviction/recency.h"
#include "memory/storage.h"
#include "table/entry.h"

namespace ebb {

// Keeps each key's 16 bits of usage, in the form that the eviction policy needs. After a change of
// policy the old records are translated as they are read, until a walk has rewritten them.
class Usage {
 public:
  Usage(const Config& config, Storage& storage);

  Ranking ranking() const { return RankingOf(config_.maxmemory_policy); }

  // For every key that is added, loaded ones included.
  void OnInsert(Entry& entry, uint64_t hash);
  void OnUse(Entry& entry) {
    if (ignoring_uses_ == 0) RecordUse(entry);
  }
  void RecordUse(Entry& entry) {
    // An unchanged record is not written, so that reading leaves the cache line clean.
    if (const uint16_t record = AfterUse(entry); record != entry.usage()) entry.set_usage(record);
  }
  void OnChange(Entry& entry) const {
    if (ranking() == Ranking::kLastChange) [[unlikely]]
      entry.set_usage(recency_.stamp());
  }
  // For a key that expired or was evicted.
  void OnDeath(const Entry& entry, uint64_t hash) {
    if (ranking() == Ranking::kHitDensity) density_.Depart(hash, RecordOf(entry));
  }

  // Calls must pair up. For CLIENT NO-TOUCH, and to keep pages shared with a forked child.
  void IgnoreUses(bool ignore) { ignoring_uses_ += ignore ? 1 : -1; }

  // The clocks.
  void PassSecond(size_t key_count);
  // From an arbitrary origin.
  uint64_t seconds() const { return recency_.seconds(); }
  // Returns at once unless a tick is due.
  template <class CountKeys>
  void NoteGrowth(size_t bytes, CountKeys count_keys) {
    growth_ += bytes;
    if (growth_ >= bytes_per_tick_) TickForGrowth(count_keys());
  }

  // Stamps wrap and policies change, so now and then every key must pass through Refresh(). True
  // once for each round.
  bool TakeRefreshDue();
  void Refresh(Entry& entry) const;

  // Eviction takes the lowest. Where scores are logarithms, a difference of 1 is a factor of 2.
  double Score(const Entry& entry);
  void NoteEviction() { evicting_ = true; }

  // Each is known only under the policies that keep it.
  std::optional<uint64_t> IdleSeconds(const Entry& entry) const;
  std::optional<uint8_t> UseCount(const Entry& entry) const;
  void SetIdleSeconds(Entry& entry, uint64_t seconds) const;
  void SetUseCount(Entry& entry, uint8_t count) const;

 private:
  using Model = usage_record::Model;

  Model model() const {
    if (ranking() == Ranking::kHitDensity) return Model::kHitDensity;
    return ranking() == Ranking::kFrequency ? Model::kFrequency : Model::kRecency;
  }
  bool keeps_recency() const { return model() == Model::kRecency; }
  // In the form of the policy in force.
  uint16_t RecordOf(const Entry& entry) const {
    if (usage_record::ModelOf(entry.usage()) != model()) [[unlikely]]
      return Translate(entry.usage());
    return entry.usage();
  }
  uint16_t Translate(uint16_t record) const;
  uint16_t AfterUse(const Entry& entry) {
    switch (ranking()) {
      case Ranking::kLastChange:
        return entry.usage();
      case Ranking::kFrequency:
        return frequency_.Use(RecordOf(entry));
      case Ranking::kHitDensity:
        return density_.Use(RecordOf(entry));
      default:
        return recency_.stamp();
    }
  }
  void TickForGrowth(size_t key_count);

  const Config& config_;
  Random& random_;
  int ignoring_uses_ = 0;
  Recency recency_;
  Frequency frequency_;
  HitDensity density_;

  size_t growth_ = 0;
  size_t bytes_per_tick_ = 0;
  bool evicting_ = false;
  uint64_t ticks_at_refresh_;
  uint64_t periods_at_refresh_ = 0;
  Model model_at_refresh_ = model();
};

}  // namespace ebb
