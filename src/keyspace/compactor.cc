#include "keyspace/compactor.h"

#include <algorithm>

namespace ebb {
namespace {

constexpr size_t kLeastGain = size_t{1} << 20;

}  // namespace

bool Compactor::HasWork() {
  if (paused_) return false;
  if (!running() && IsWorthARound()) phase_ = Phase::kMarkingEntries;
  return running() || storage_.entries.HasPagesToRelease() ||
         storage_.overflow.HasPagesToRelease() || HeapHasTooMuchSlack();
}

void Compactor::Run(Budget& budget) {
  storage_.entries.ReleaseEmptyPages(budget);
  storage_.overflow.ReleaseEmptyPages(budget);
  if (HeapHasTooMuchSlack()) storage_.heap.Purge();

  if (phase_ == Phase::kMarkingEntries && storage_.entries.MarkSparsePages(budget)) {
    phase_ = Phase::kMarkingOverflow;
  }
  if (phase_ == Phase::kMarkingOverflow && storage_.overflow.MarkSparsePages(budget)) {
    phase_ = Phase::kMoving;
  }
  if (phase_ == Phase::kMoving && MoveEntries(budget)) {
    phase_ = Phase::kIdle;
    freed_at_last_look_ = 0;  // What was freed during the round may be worth another.
    ++rounds_;
  }
}

void Compactor::Purge() {
  if (!running()) phase_ = Phase::kMarkingEntries;
  storage_.heap.Purge();
}

// A round visits every entry, so it waits until it would gain a share of them all.
bool Compactor::IsWorthARound() {
  const size_t freed = storage_.entries.freed_bytes();
  if (!keyspace_.config().compaction || freed - freed_at_last_look_ < kLeastGain / 8) return false;
  freed_at_last_look_ = freed;
  const size_t gain = storage_.entries.ReclaimableBytes() + storage_.overflow.ReclaimableBytes();
  return gain >= std::max(kLeastGain, storage_.used_bytes() / 16);
}

// The heap gives freed pages back within seconds. That is too late only under a limit.
bool Compactor::HeapHasTooMuchSlack() const {
  constexpr size_t kMostSlack = size_t{8} << 20;  // Purging more at once would be a stall.
  const size_t limit = keyspace_.config().maxmemory;
  return limit != 0 && storage_.heap.slack_bytes() > std::clamp(limit / 32, kLeastGain, kMostSlack);
}

bool Compactor::MoveEntries(Budget& budget) {
  for (; Db* db = keyspace_.OpenDbFrom(db_); ++db_, cursor_ = {}) {
    db_ = db->index();
    if (!db->raw_table().Compact(cursor_, budget)) return false;
  }
  for (; Db* db = keyspace_.OpenDbFrom(blessed_db_); ++blessed_db_, cursor_ = {}) {
    blessed_db_ = db->index();
    if (!db->raw_blessings().Compact(cursor_, budget)) return false;
  }
  for (; other_ < others_.size(); ++other_, cursor_ = {}) {
    const Owned<Table>& table = *others_[other_];
    if (table && !table->Compact(cursor_, budget)) return false;
  }
  db_ = blessed_db_ = other_ = 0;
  return true;
}

}  // namespace ebb
