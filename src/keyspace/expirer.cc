#include "keyspace/expirer.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

namespace ebb {
namespace {

using std::chrono::milliseconds;

// While due keys wait for room in their feed, the others are found by a slow round of them all.
constexpr Nanos kPeriodWhileHeldUp = milliseconds(1);
constexpr int64_t kStepsWhileHeldUp = 1024;

Nanos PeriodOf(const Config& config) { return Nanos(std::chrono::seconds(1)) / config.hz; }

}  // namespace

Nanos Expirer::TimeUntilDue(Nanos steady_now) const {
  const Config& config = keyspace_.config();
  if (!enabled_ || !keyspace_.may_expire()) return Nanos::max();
  switch (config.expiry_strategy) {
    case ExpiryStrategy::kExact:
      if (IsHeldUp()) [[unlikely]]
        return std::max(Nanos(0), last_run_ + kPeriodWhileHeldUp - steady_now);
      return TimeUntilEarliestDeadline();
    case ExpiryStrategy::kPeriodic:
      return std::max(Nanos(0), last_run_ + PeriodOf(config) - steady_now);
    case ExpiryStrategy::kLazy:
      break;
  }
  return Nanos::max();
}

void Expirer::Run(Budget& budget, Nanos steady_now) {
  KeyspaceStats& stats = keyspace_.stats();
  const uint64_t keys_before = stats.expired_keys;
  const uint64_t members_before = stats.expired_members;
  last_run_ = steady_now;
  if (keyspace_.config().expiry_strategy == ExpiryStrategy::kExact) {
    met_waiting_key_ = !ReapDue(budget);
  } else {
    RunSamplingCycle();
  }
  stats.expired_keys_unread += stats.expired_keys - keys_before;
  stats.expired_members_unread += stats.expired_members - members_before;
}

bool Expirer::ReapDue(Budget& budget) {
  bool met_waiting_key = false;
  for (size_t left = keyspace_.open_dbs().size(); left > 0; --left) {
    Db& db = NextDb();
    const auto reap = [&](EntryRef& ref) {
      // Such a key stays due, so the table would offer it for as long as the budget lasts.
      if (!Reap(db, ref, budget) && !std::exchange(met_waiting_key, true))
        budget.Limit(kStepsWhileHeldUp);
    };
    if (!db.raw_table().ReapDue(keyspace_.now(), budget, reap)) return !met_waiting_key;
  }
  Storage& storage = keyspace_.storage();
  storage.earliest_key_deadline = kNever;
  for (const Db& db : keyspace_.open_dbs()) storage.NoteKeyDeadline(db.table().earliest_bound());
  return true;
}

bool Expirer::Reap(Db& db, EntryRef& ref, Budget& budget) {
  const bool reaped = db.Reap(ref, budget);
  host_.Commit();
  return reaped;
}

bool Expirer::IsHeldUp() const {
  return met_waiting_key_ && !keyspace_.feed().HasRoomFor(Death::kExpired);
}

Db& Expirer::NextDb() {
  const auto dbs = keyspace_.open_dbs();
  return dbs[static_cast<ptrdiff_t>(next_db_++ % dbs.size())];
}

Nanos Expirer::TimeUntilEarliestDeadline() const {
  constexpr Instant kHorizon = 86'400'000;  // Further off, nanoseconds could overflow.
  const Deadline earliest = keyspace_.storage().earliest_key_deadline;
  if (!earliest.PassedAt(keyspace_.now() + kHorizon)) return Nanos::max();
  return std::max(Nanos(0), milliseconds(earliest.unix_ms() + 1) - keyspace_.wall_time());
}

// A cycle runs at once, on a budget of its own: that is the strategy, stall included.
void Expirer::RunSamplingCycle() {
  Budget budget(clock_, PeriodOf(keyspace_.config()) / 4);
  for (size_t left = keyspace_.open_dbs().size(); left > 0 && !budget.exhausted(); --left) {
    Db& db = NextDb();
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
  size_t reaped = 0;
  for (const std::string& name : due) {
    EntryRef ref = table.Find(keyspace_.storage().hash(name));
    if (ref.exists() && ref.entry().EarliestDeadline().PassedAt(keyspace_.now()))
      reaped += Reap(db, ref, budget) ? 1 : 0;
  }
  budget.Spend(static_cast<int64_t>(sampled));
  return reaped * 4 > sampled;
}

}  // namespace ebb
