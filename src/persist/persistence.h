#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <string>

#include "dispatch/dispatcher.h"
#include "persist/child.h"
#include "persist/dataset.h"
#include "persist/log/append_log.h"
#include "persist/snapshots.h"

namespace ebb {

// Everything that a server keeps on disk. Guarded by the engine lock.
class Persistence {
 public:
  enum class FinalSave : uint8_t { kIfSavePoints, kAlways, kNever };

  Persistence(Env& env, ServerState& state, Sessions& sessions, Store& store,
              Dispatcher& dispatcher, LibraryAccess libraries, Post post);
  Persistence(const Persistence&) = delete;
  Persistence& operator=(const Persistence&) = delete;
  ~Persistence() = default;

  // Loads the log or else the snapshot, lays the config's rules over theirs, and opens the log.
  Outcome<> Start();
  // Whether only that last snapshot would keep the latest writes.
  bool NeedsFinalSave(FinalSave save) const { return Saves(save) && !log.enabled(); }
  // Makes the files hold everything. After a failure the server can go on.
  Outcome<> PrepareToStop(FinalSave save);

  // Runs `load`, during which other clients get LOADING. Requires: !state.busy().
  Outcome<> WhileLoading(absl::FunctionRef<Outcome<>()> load);
  // Must follow any change of the data that passed by the journal.
  Outcome<> AfterReplacingData();
  // The same, and keeps a crash from bringing back the old data.
  Outcome<> AfterFullSync();
  // Keeps a crash from bringing back what FLUSHALL has removed.
  void AfterFlushingAll(bool is_nested);
  // Loads a snapshot, a file of a log or a manifest, and says what it holds. It changes no file.
  Outcome<std::string> Check(const Path& path);

  // For changes of `appendonly` and of `dir`.
  Outcome<> FollowAppendOnly();
  Outcome<> CheckMayMove() const;
  void Tick();

  Child child;
  Dataset dataset;
  Snapshots snapshots;
  AppendLog log;

 private:
  bool Saves(FinalSave save) const;
  Outcome<> LoadAtStart();
  Outcome<> ImposeConfiguredRules();

  Env& env_;
  ServerState& state_;
  Store& store_;
  Dispatcher& dispatcher_;
  bool opens_loaded_log_ = false;
};

}  // namespace ebb
