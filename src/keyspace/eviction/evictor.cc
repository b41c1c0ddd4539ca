#include "keyspace/eviction/evictor.h"

#include <algorithm>

namespace ebb {

void Evictor::MakeRoom(size_t incoming) {
  is_full_ = false;
  const size_t start = used();
  const size_t growth = used_before_ != 0 && start > used_before_ ? start - used_before_ : 0;
  keyspace_.usage().NoteGrowth(growth, [this] { return keyspace_.key_count(); });

  // It frees at least what it and the command before it add, so that a backlog never grows.
  if (start + incoming <= limit()) tolerated_ = 0;
  else if (IsActive()) FreeFor(incoming, incoming + growth);
  used_before_ = used();
}

void Evictor::FreeFor(size_t incoming, size_t owed) {
  const size_t start = used();
  const DeathFeed& feed = keyspace_.feed();
  const uint64_t most_fed = feed.bytes_delivered() + (2 * owed);
  Budget beyond = Budget::OfSteps(64);
  while (used() + incoming > limit() && (used() + owed > start || !beyond.exhausted()) &&
         feed.bytes_delivered() <= most_fed) {
    if (FreeWhatIsDead(beyond)) continue;
    if (owed == 0 && used() <= ceiling()) return;
    if (Evict(beyond)) continue;
    tolerated_ = 0;
    is_full_ = used() > limit();
    return;
  }
}

bool Evictor::CanNeverFit(size_t bytes) const {
  constexpr size_t kEmptyDbBytes = 1024;
  // Applications may rely on a small write being taken whatever the limit, as it is by Redis.
  constexpr size_t kSmallestRefused = 256 << 10;
  return IsActive() && bytes >= kSmallestRefused &&
         Heap::SizeFor(bytes) + (keyspace_.open_dbs().size() * kEmptyDbBytes) > limit();
}

void Evictor::Run(Budget& budget) {
  const size_t start = used();
  while (HasWork() && !budget.exhausted()) is_full_ = !FreeWhatIsDead(budget) && !Evict(budget);
  used_before_ -= std::min(used_before_, start - std::min(start, used()));
}

bool Evictor::FreeWhatIsDead(Budget& budget) {
  constexpr int64_t kStep = 32;
  Budget step = Budget::OfSteps(kStep);
  if (Freer& freer = keyspace_.storage().freer; freer.pending() > 0) freer.Run(step);
  else if (!host_.FreeSpare() && !(expirer_.MayHaveDue() && expirer_.ReapDue(step))) return false;
  budget.Spend(kStep);
  return true;
}

bool Evictor::Evict(Budget& budget) {
  const auto [db, entry] = picker_.Pick(budget);
  if (entry == nullptr) return false;
  keyspace_.usage().NoteEviction();
  const uint64_t fed_before = keyspace_.feed().bytes_delivered();
  const uint64_t unfed_before = keyspace_.stats().unfed;
  EntryRef ref = db->raw_table().Find(keyspace_.storage().hash(entry->key()));
  db->Bury(ref, Death::kEvicted);
  host_.Commit();

  // Once the feeds take no more, evicting frees memory again.
  const size_t fed = keyspace_.feed().bytes_delivered() - fed_before;
  if (fed != 0) tolerated_ = std::min(tolerated_ + fed, limit() / 8);
  else if (keyspace_.stats().unfed != unfed_before) tolerated_ = 0;
  return true;
}

}  // namespace ebb
