#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace ebb {

enum class DiskFault : uint8_t {
  kIoError,    // Any call fails with EIO. A failed sync drops its data for good, as Linux's does.
  kNoSpace,    // A write fails with ENOSPC.
  kTornWrite,  // A write takes half of its bytes, and the next fails with ENOSPC.
  kCrash,      // The process or the machine dies before a change, or halfway through a write.
};

// A temporary directory in which one call goes wrong, and which knows what a power cut would leave.
// Forked children share its count of calls and its record of what is durable.
class TestFileSystem final : public FileSystem {
 public:
  // What outlasts a power cut besides that which was synced.
  enum class Unsynced : uint8_t { kNothing, kNames };

  TestFileSystem();
  TestFileSystem(const TestFileSystem&) = delete;
  TestFileSystem& operator=(const TestFileSystem&) = delete;
  ~TestFileSystem() override;

  Path directory() const { return root_ / "live"; }

  // Counts from 1, from now, and only the calls that the fault can strike.
  void Arm(DiskFault fault, int64_t call);
  bool has_struck() const;
  // After kCrash, every call fails and changes nothing until Revive().
  bool is_dead() const;
  void Revive();
  // Makes a new directory that holds what a power cut would leave now.
  Path AfterPowerCut(Unsynced kept);

  int Open(const Path& path, int flags) const override;
  int OpenTemporary(std::string& pattern) const override;
  int Stat(const Path& path, struct stat& facts) const override;
  ssize_t Read(int file, std::span<char> room) const override;
  ssize_t ReadAt(int file, std::span<char> room, uint64_t offset) const override;
  ssize_t Write(int file, std::string_view bytes) const override;
  int Truncate(int file, uint64_t size) const override;
  int Sync(int file) const override;
  int SyncData(int file) const override { return Sync(file); }
  int Rename(const Path& from, const Path& to) const override;
  int Remove(const Path& path) const override;
  int MakeDirectory(const Path& path) const override;
  std::vector<std::string> List(const Path& directory) const override;

 private:
  enum class Access : uint8_t { kRead, kChange, kWrite };
  enum class Verdict : uint8_t { kPass, kFail, kTear };
  struct Shared;

  // Counts a call. Sets errno if it is to fail.
  Verdict Judge(Access access) const;
  bool Fails(Access access) const { return Judge(access) != Verdict::kPass; }
  Path RecordOf(ino_t inode) const;
  std::string NamesIn(const Path& directory) const;
  void Restore(const Path& from, ino_t directory, const Path& to, Unsynced kept) const;

  // Holds the live directory and, by inode, what each file or directory held at its last sync.
  Path root_;
  Shared* shared_;
  int copies_ = 0;
};

}  // namespace ebb
