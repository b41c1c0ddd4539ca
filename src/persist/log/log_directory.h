#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/file.h"
#include "config/config.h"
#include "persist/log/manifest.h"
#include "persist/rdb/snapshot.h"

namespace ebb {

// The log's files on disk. It holds only their names, so any thread may have a copy.
//
// Beside the manifest is a file of Ebb's own, the origin, which tells the snapshots that the log
// supersedes from one that somebody has put there to be loaded. It holds the log's id and, for
// each name that snapshots are saved under, the last one's fingerprint and the highest number yet.
// Every snapshot saved alongside the log carries the id and the next number, since a crash may come
// before the origin hears of it.
class LogDirectory {
 public:
  LogDirectory(const FileSystem& files, const Config& config);

  const std::string& stem() const { return stem_; }
  Path PathOf(const Manifest::Part& part) const { return directory_ / part.name; }
  Path manifest_path() const { return directory_ / (stem_ + ".manifest"); }
  // Where Redis 6 keeps its whole log.
  Path single_file_path() const { return directory_.parent_path() / stem_; }

  // Whether there is a log, in either layout.
  Outcome<bool> HasLog() const;
  // Makes durable what a process that died may have left unsynced: the directory and its names.
  Outcome<> Sync() const;

  static Outcome<Manifest> ReadManifest(const FileSystem& files, const Path& path);
  // Empty if there is none.
  Outcome<Manifest> ReadManifest() const;
  Outcome<> WriteManifest(const Manifest& manifest) const;
  uint64_t SizeOf(const Manifest& manifest) const;
  // Makes the directory too.
  Outcome<> CreateEmpty(const Manifest::Part& part) const;
  // Makes the single file the base of a log with no increments.
  Outcome<Manifest> AdoptSingleFile() const;
  // Removes the bases, increments and drafts that the manifest does not list.
  void Sweep(const Manifest& manifest) const;

  // Empty if the log has no origin, as when Redis wrote it.
  Outcome<std::string> ReadId() const;
  // Marks the snapshot that is about to replace `previous`.
  void Stamp(rdb::AuxFields& aux, const std::string& id, const Path& previous) const;
  Outcome<> WriteOrigin(const std::string& id, const Path& snapshot) const;
  // Fails if there is a snapshot that the log may not supersede.
  // `log_was_asked_for` says that appendonly is on by more than default.
  Outcome<> CheckOriginOf(const Path& snapshot, bool log_was_asked_for) const;

 private:
  struct KnownSnapshot {
    std::string fingerprint;
    uint64_t number = 0;
  };
  struct Origin {
    KnownSnapshot& Of(const Path& snapshot);

    std::string id;
    std::map<std::string, KnownSnapshot> by_name;
  };

  Path origin_path() const { return directory_ / (stem_ + ".origin"); }
  Outcome<Origin> ReadOrigin() const;
  Outcome<> Create() const;

  const FileSystem* files_;
  Path directory_;
  std::string stem_;
};

}  // namespace ebb
