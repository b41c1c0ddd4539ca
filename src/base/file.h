#pragma once

#include <absl/functional/function_ref.h>
#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/result.h"

namespace ebb {

using Path = std::filesystem::path;

// Every call on a data file goes through one of these, so that tests can make it fail. Safe on any
// thread, and in a forked child.
class FileSystem {
 public:
  using Sink = std::function<bool(std::string_view)>;

  virtual ~FileSystem() = default;

  // The system's calls, with their results and errno.
  virtual int Open(const Path& path, int flags) const;
  virtual int OpenTemporary(std::string& pattern) const;
  virtual int Stat(const Path& path, struct stat& facts) const;
  virtual ssize_t Read(int file, std::span<char> room) const;
  virtual ssize_t ReadAt(int file, std::span<char> room, uint64_t offset) const;
  virtual ssize_t Write(int file, std::string_view bytes) const;
  virtual int Truncate(int file, uint64_t size) const;
  virtual int Sync(int file) const;
  virtual int SyncData(int file) const;
  virtual int Rename(const Path& from, const Path& to) const;
  virtual int Remove(const Path& path) const;
  virtual int MakeDirectory(const Path& path) const;
  // As many of the directory's names as can be read.
  virtual std::vector<std::string> List(const Path& directory) const;

  Outcome<bool> Exists(const Path& path) const;
  Outcome<uint64_t> SizeOf(const Path& path) const;
  Outcome<Descriptor> OpenFile(const Path& path, int flags) const;
  // Makes the creation, renaming and removal of the directory's files durable.
  Outcome<> SyncDirectory(const Path& directory) const;
  // After a failure or a crash, the file has either its old contents or all of the new. `write`
  // gives false if its sink did.
  Outcome<> WriteWhole(const Path& path, absl::FunctionRef<bool(const Sink&)> write) const;
  // Copies what follows the offset, as WriteWhole() writes.
  Outcome<> Copy(const Path& from, const Path& to, uint64_t offset = 0) const;
};

inline const FileSystem kSystemFiles;

// Where WriteWhole() works, until the file is complete.
Path DraftOf(const Path& path);

// The whole of a small file, or of a pipe. One of more than `max_bytes` is refused.
Outcome<std::string> ReadFile(const Path& path, size_t max_bytes,
                              const FileSystem& files = kSystemFiles);

// Sets errno and returns false unless every byte was written.
[[nodiscard]] bool WriteAll(int descriptor, std::string_view bytes,
                            const FileSystem& files = kSystemFiles);

// For a file that people edit. After a crash it holds either its old contents or all of the new. It
// keeps its permissions, and a symbolic link to it stays one. A new file is private to its owner.
Outcome<> ReplaceFile(const Path& path, std::string_view contents);

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};
Outcome<Pipe> OpenPipe(int flags = 0);

}  // namespace ebb
