#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "config/rule.h"
#include "dispatch/dispatcher.h"
#include "persist/child.h"
#include "persist/rdb/snapshot.h"

namespace ebb {

// The functions' libraries, which live in a later layer.
struct LibraryAccess {
  std::function<std::vector<std::string_view>()> codes;
  // Changes nothing if it fails.
  std::function<Outcome<>(std::span<const std::string_view>)> replace;
};

// All that a snapshot holds: keys, libraries, rules, and the aux fields of other parts.
class Dataset {
 public:
  struct Progress {
    Instant began = 0;
    uint64_t total_bytes = 0;
    uint64_t loaded_bytes = 0;
  };

  Dataset(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher,
          LibraryAccess libraries);

  // These two are safe in a forked child. Require: !state.busy().
  bool Write(Purpose purpose, const rdb::Sink& sink,
             rdb::Scope scope = rdb::Scope::kEverything) const;
  Outcome<> WriteFile(Purpose purpose, const Path& path) const;

  // Replaces all keys and libraries, and the rules if the snapshot speaks of them; or changes
  // nothing. The journal is not told.
  Outcome<> Install(Purpose purpose, rdb::Snapshot snapshot);
  // Reads a file and installs it, after `amend` if that is given. Requires: as for Open().
  Outcome<> LoadFile(Purpose purpose, const Path& path,
                     const std::function<Outcome<>(rdb::Snapshot&)>& amend = nullptr);
  // An Input that logs its progress and, between its reads, answers other clients with LOADING. It
  // fails if the server is stopped. Requires: state.loading, and that the server is not busy.
  Outcome<rdb::Input> Open(const Path& path, uint64_t size);

  // Of the file that was opened last, and of the last snapshot that was installed.
  const Progress& progress() const { return progress_; }
  size_t keys_loaded() const { return keys_loaded_; }
  size_t due_keys_loaded() const { return due_keys_loaded_; }

  // For the aux fields of other parts. The first may run in a forked child.
  std::function<void(Purpose, rdb::AuxFields&)> before_writing;
  std::function<void(Purpose, const rdb::AuxFields&)> after_installing;

 private:
  void ReplaceRules(Purpose purpose, std::span<const Rule> rules);

  Env& env_;
  ServerState& state_;
  Store& store_;
  Dispatcher& dispatcher_;
  LibraryAccess libraries_;
  Progress progress_;
  size_t keys_loaded_ = 0;
  size_t due_keys_loaded_ = 0;
};

}  // namespace ebb
