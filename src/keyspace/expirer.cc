#include "keyspace/expirer.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

namespace ebb {
namespace {

using std::chrono::milliseconds;

Nanos PeriodOf(const Config& config) { return Nanos(std::chrono::seconds(1)) / config.hz; }

}  // namespace

Nanos Expirer::TimeUntilDue(Nanos steady_now) const {
  const Config& config = keyspace_.config();
  if (!enabled_ || keyspace_.due_keys() != DueKeys::kReaped) return Nanos::max();
  switch (config.expiry_strategy) {
    case ExpiryStrategy::kExact:
      return TimeUntilEarliestDeadline();
    case ExpiryStrategy::kPeriodic:
      return std::max(Nanos(0), last_cycle_ + PeriodOf(config) - steady_now);
    case ExpiryStrategy::kLazy:
      break;
  }
  return Nanos::max();
}

void Expirer::Run(Budget& budget, Nanos steady_now) {
  KeyspaceStats& stats = keyspace_.stats();
  const uint64_t keys_before = stats.expired_keys;
  const uint64_t members_before = stats.expired_members;
  if (keyspace_.config().expiry_strategy == ExpiryStrategy::kExact) ReapDue(budget);
  else RunSamplingCycle(steady_now);
  stats.expired_keys_unread += stats.expired_keys - keys_before;
  stats.expired_members_unread += stats.expired_members - members_before;
}

bool Expirer::ReapDue(Budget& budget) {
  for (size_t left = keyspace_.open_db_count(); left > 0; --left) {
    Db& db = keyspace_.db(next_db_++ % keyspace_.open_db_count());
    const auto reap = [&](Slot& slot) { db.Reap(slot, budget); };
    if (!db.raw_table().ReapDue(keyspace_.now(), budget, reap)) return false;
  }
  return true;
}

Nanos Expirer::TimeUntilEarliestDeadline() const {
  constexpr Instant kHorizon = 86'400'000;  // Further off, nanoseconds could overflow.
  Deadline earliest;
  for (const Db& db : keyspace_.open_dbs())
    earliest = std::min(earliest, db.table().earliest_bound());
  if (!earliest.PassedAt(keyspace_.now() + kHorizon)) return Nanos::max();
  return std::max(Nanos(0), milliseconds(earliest.unix_ms() + 1) - keyspace_.wall_time());
}

// A cycle runs at once, on a budget of its own: that is the strategy, stall included.
void Expirer::RunSamplingCycle(Nanos steady_now) {
  last_cycle_ = steady_now;
  Budget budget(clock_, PeriodOf(keyspace_.config()) / 4);
  for (size_t left = keyspace_.open_db_count(); left > 0 && !budget.exhausted(); --left) {
    Db& db = keyspace_.db(next_db_++ % keyspace_.open_db_count());
    while (SampleOnce(db, budget) && !budget.exhausted()) {
    }
  }
}

// True if over a quarter of the sample was due. Hashing has already shuffled the keys, so a few
// neighbours are as good as a random few.
bool Expirer::SampleOnce(Db& db, Budget& budget) {
  constexpr size_t kSampleSize = 20;
  Table& table = db.raw_table();
  const size_t start = keyspace_.storage().random.Below(table.bucket_count());
  size_t from = start;
  bool wrapped = false;

  size_t sampled = 0;
  absl::InlinedVector<std::string, kSampleSize> due;
  while (sampled < kSampleSize && budget.Spend()) {
    std::optional<BucketId> id = table.FindEarlier(kNever, from);
    if (!id && !std::exchange(wrapped, true)) id = table.FindEarlier(kNever, 0);
    if (!id || (wrapped && *id >= start)) break;
    from = *id + 1;
    table.Tighten(*id);
    table.ForEachIn(*id, [&](const Entry& entry) {
      const Deadline deadline = entry.EarliestDeadline();
      if (deadline == kNever || sampled == kSampleSize) return;
      ++sampled;
      if (deadline.PassedAt(keyspace_.now())) due.emplace_back(entry.key());
    });
  }
  for (const std::string& name : due) {
    Slot slot = table.Find(keyspace_.storage().hash(name));
    if (slot.exists() && slot.entry().EarliestDeadline().PassedAt(keyspace_.now()))
      db.Reap(slot, budget);
  }
  budget.Spend(static_cast<int64_t>(sampled));
  return due.size() * 4 > sampled;
}

}  // namespace ebb
