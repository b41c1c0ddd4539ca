#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "persist/dataset.h"
#include "persist/job_record.h"

namespace ebb {

// The lock on the directory of the data files. A server that never writes one never takes it.
class DirectoryLock {
 public:
  // Moves it there, unless that fails.
  Outcome<> Take(const std::string& directory);

 private:
  std::string directory_;
  Descriptor handle_;
};

// The snapshot file, and when it is written. Guarded by the engine lock.
class Snapshots {
 public:
  Snapshots(Engine& engine, const Dataset& dataset, Child& child, DirectoryLock& lock);

  Path path() const;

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

  Engine& engine_;
  const Dataset& dataset_;
  Child& child_;
  DirectoryLock& lock_;
  JobRecord record_;
  bool scheduled_ = false;
  uint64_t changes_saved_ = 0;
  Instant last_saved_;
  Path draft_;  // Of the save in progress.
};

}  // namespace ebb
