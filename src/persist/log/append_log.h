#pragma once

#include <cstdint>
#include <string>

#include "dispatch/dispatcher.h"
#include "persist/log/appender.h"
#include "persist/log/log_directory.h"
#include "persist/snapshots.h"

namespace ebb {

// The append-only log: its files, and the rewrites that replace them. Guarded by the engine lock.
//
// A rewrite makes a new increment and lists it; switches to it and forks, at one instant; and, once
// the child has written the new base, lists only those two. So the manifest names a whole history
// at every moment. A log that begins from data of which its files know nothing, or that has a gap,
// skips the first listing, and is not durable until the second.
class AppendLog {
 public:
  AppendLog(Env& env, ServerState& state, Sessions& sessions, Store& store, Dispatcher& dispatcher,
            Dataset& dataset, Child& child, Snapshots& snapshots, Post post);

  // Fails if another server writes the log's directory. Whatever begins to write there calls it.
  Outcome<> Claim();
  Outcome<bool> ExistsOnDisk() const { return directory_.HasLog(); }
  // Fails if the snapshot beside it may hold what it lacks.
  Outcome<> CheckOrigin() const;
  // Loads the files, and cuts off a torn tail. Requires: as for ReplayLog().
  Outcome<> Load();
  // At start-up: goes on from what Load() found, or else writes a base of the data there is.
  Outcome<> Open();
  // Begins again from the data as it is now, as when the log is turned on or a replica has had a
  // full sync. The old files stay until the new are whole.
  Outcome<> Restart();
  void Close();
  // Before the process ends: waits until the files hold everything.
  Outcome<> Finish();
  // After the last snapshot: waits until the origin knows of it.
  void AwaitOrigin() { worker_.Drain(); }

  // Also while the log is off, which leaves a base alone. Requires: !rewriting().
  Outcome<> Rewrite();
  // Takes a rewrite a step further, or starts one that is due.
  void Tick();

  bool enabled() const { return enabled_; }
  // It is scheduled until the child is free.
  bool scheduled() const { return wanted_ || (phase_ == Phase::kPrepared && child_.running()); }
  bool rewriting() const { return phase_ != Phase::kIdle; }
  uint64_t size() const { return size_at_offset_ + (appender.offset() - sized_offset_); }
  uint64_t size_after_rewrite() const { return size_at_offset_; }
  const JobRecord& record() const { return record_; }

  // For each snapshot: before it is written, and once it is saved.
  void Stamp(Purpose purpose, rdb::AuxFields& aux);
  void NoteSnapshot();

 private:
  Worker worker_;

 public:
  Appender appender;

 private:
  enum class Phase : uint8_t { kIdle, kPreparing, kPrepared, kWritingBase, kListing };

  // Whether the files hold everything, or are being listed as doing so.
  bool is_current() const {
    return appender.listed() || (enabled_ && phase_ == Phase::kListing && !appender.has_gap());
  }
  Outcome<> ReadDirectory();
  Outcome<> ReadManifest();
  bool IsRewriteDue() const;
  void Prepare();
  void Fork();
  void List();
  Worker::Job ListingJob() const;
  void Conclude(const Outcome<>& outcome);
  void Abandon();
  void RunStep(Worker::Job job, std::function<void()> next);
  Outcome<> AppendTo(const Manifest::Part& increment);
  Outcome<> RewriteNow();
  void Measure();

  Env& env_;
  ServerState& state_;
  Store& store_;
  Dispatcher& dispatcher_;
  Dataset& dataset_;
  Child& child_;
  const Snapshots& snapshots_;
  NameLock lock_{"appenddirname"};
  LogDirectory directory_;
  Manifest manifest_;
  bool manifest_in_doubt_ = false;  // A step that may replace it has not reported success.
  Manifest planned_;                // What the rewrite will leave.
  std::string id_;
  bool enabled_ = false;
  bool wanted_ = false;
  Phase phase_ = Phase::kIdle;
  uint64_t attempt_ = 0;  // So that news of an abandoned rewrite is ignored.
  JobRecord record_;
  uint64_t size_at_offset_ = 0;
  uint64_t sized_offset_ = 0;
};

}  // namespace ebb
