#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/config.h"
#include "persist/files.h"
#include "persist/log/manifest.h"

namespace ebb {

// The log's files on disk. It holds only their names, so any thread may have a copy.
//
// Beside the manifest is a file of Ebb's own, the origin, which tells the snapshots that the log
// supersedes from one that somebody has put there to be loaded. It holds the log's id, which every
// snapshot saved alongside the log carries, and the fingerprint of the snapshot that was there when
// the log began.
class LogDirectory {
 public:
  static constexpr std::string_view kIdField = "ebb-log-id";

  explicit LogDirectory(const Config& config);

  const std::string& stem() const { return stem_; }
  Path PathOf(const Manifest::Part& part) const { return directory_ / part.name; }
  Path manifest_path() const { return directory_ / (stem_ + ".manifest"); }
  // Where Redis 6 keeps its whole log.
  Path single_file_path() const { return directory_.parent_path() / stem_; }

  static Outcome<Manifest> ReadManifest(const Path& path);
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
  std::string ReadId() const;
  Outcome<> WriteOrigin(const std::string& id, const Path& snapshot) const;
  // Fails if there is a snapshot that the log may not supersede.
  Outcome<> CheckOriginOf(const Path& snapshot) const;

 private:
  Path origin_path() const { return directory_ / (stem_ + ".origin"); }
  std::vector<std::string> ReadOrigin() const;
  Outcome<> Create() const;

  Path directory_;
  std::string stem_;
};

}  // namespace ebb
