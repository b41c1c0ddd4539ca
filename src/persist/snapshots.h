#pragma once

#include <cstdint>
#include <functional>

#include "persist/dataset.h"
#include "persist/job_record.h"
#include "persist/name_lock.h"
#include "state/env.h"
#include "state/server_state.h"
#include "store/store.h"

namespace ebb {

// The snapshot file, and when it is written. Guarded by the engine lock.
class Snapshots {
 public:
  Snapshots(Env& env, ServerState& state, Store& store, const Dataset& dataset, Child& child);

  Path path() const;
  // Fails if another server writes that file. Each save calls it.
  Outcome<> Claim();

  // These two require: !in_progress(). The second also that the child is free.
  Outcome<> Save();
  Outcome<> SaveInBackground();
  // As soon as the child is free.
  void Schedule() { scheduled_ = true; }
  void Cancel();
  // Starts a save that is scheduled, or due at a save point. Requires: the child is free.
  void StartIfDue();
  // Starts to count changes afresh, as after a load.
  void MarkUnchanged();

  bool in_progress() const { return child_.IsFor(Purpose::kSnapshot); }
  uint64_t unsaved_changes() const;
  Instant last_saved() const { return last_saved_; }
  const JobRecord& record() const { return record_; }

  std::function<void()> after_saving;

 private:
  bool IsAtSavePoint() const;
  Outcome<> Conclude(const Outcome<>& outcome, uint64_t changes);

  Env& env_;
  ServerState& state_;
  Store& store_;
  const Dataset& dataset_;
  Child& child_;
  NameLock lock_{"dbfilename"};
  JobRecord record_;
  bool scheduled_ = false;
  uint64_t changes_saved_ = 0;
  Instant last_saved_;
  Path draft_;  // Of the save in progress.
};

}  // namespace ebb
