#include "keyspace/evictor.h"

#include <algorithm>

namespace ebb {

void Evictor::MakeRoom(size_t incoming) {
  is_full_ = false;
  const size_t start = used();
  const size_t growth = used_before_ != 0 && start > used_before_ ? start - used_before_ : 0;
  keyspace_.usage().NoteGrowth(growth, [this] { return keyspace_.key_count(); });

  if (start + incoming > limit() && IsActive()) {
    // It frees at least what it and the command before it add, so that a backlog never grows.
    const size_t owed = incoming + growth;
    Budget beyond = Budget::OfSteps(64);
    while (used() + incoming > limit() && (used() + owed > start || !beyond.exhausted())) {
      if (FreeSomething(beyond)) continue;
      is_full_ = used() > limit();
      break;
    }
  }
  used_before_ = used();
}

bool Evictor::CanNeverFit(size_t bytes) const {
  constexpr size_t kEmptyDbBytes = 1024;
  // Applications may rely on a small write being taken whatever the limit, as it is by Redis.
  constexpr size_t kSmallestRefused = 256 << 10;
  return IsActive() && bytes >= kSmallestRefused &&
         Heap::SizeFor(bytes) + (keyspace_.open_db_count() * kEmptyDbBytes) > limit();
}

void Evictor::Run(Budget& budget) {
  const size_t start = used();
  while (HasWork() && !budget.exhausted()) is_full_ = !FreeSomething(budget);
  used_before_ -= std::min(used_before_, start - std::min(start, used()));
}

// One small step. False if there is nothing to free.
bool Evictor::FreeSomething(Budget& budget) {
  constexpr int64_t kStep = 32;
  Budget step = Budget::OfSteps(kStep);
  if (Freer& freer = keyspace_.storage().freer; freer.pending() > 0) {
    freer.Run(step);
  } else if (expirer_.MayHaveDue()) {
    expirer_.ReapDue(step);
  } else {
    const auto [db, entry] = picker_.Pick(budget);
    if (entry == nullptr) return false;
    keyspace_.usage().NoteEviction();
    Slot slot = db->raw_table().Find(keyspace_.storage().hash(entry->key()));
    db->Bury(slot, Death::kEvicted);
    return true;
  }
  budget.Spend(kStep);
  return true;
}

}  // namespace ebb
