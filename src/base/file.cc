#include "base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace ebb {

int FileSystem::Open(const Path& path, int flags) const {
  return open(path.c_str(), flags | O_CLOEXEC, 0644);
}
int FileSystem::OpenTemporary(std::string& pattern) const {
  return mkostemp(pattern.data(), O_CLOEXEC);
}
int FileSystem::Stat(const Path& path, struct stat& facts) const {
  return stat(path.c_str(), &facts);
}
ssize_t FileSystem::Read(int file, std::span<char> room) const {
  return read(file, room.data(), room.size());
}
ssize_t FileSystem::ReadAt(int file, std::span<char> room, uint64_t offset) const {
  return pread(file, room.data(), room.size(), static_cast<off_t>(offset));
}
ssize_t FileSystem::Write(int file, std::string_view bytes) const {
  return write(file, bytes.data(), bytes.size());
}
int FileSystem::Truncate(int file, uint64_t size) const {
  return ftruncate(file, static_cast<off_t>(size));
}
int FileSystem::Sync(int file) const { return fsync(file); }
int FileSystem::SyncData(int file) const { return fdatasync(file); }
int FileSystem::Rename(const Path& from, const Path& to) const {
  return rename(from.c_str(), to.c_str());
}
int FileSystem::Remove(const Path& path) const { return unlink(path.c_str()); }
int FileSystem::MakeDirectory(const Path& path) const { return mkdir(path.c_str(), 0755); }

std::vector<std::string> FileSystem::List(const Path& directory) const {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator file(directory, error), end; !error && file != end;
       file.increment(error)) {
    names.push_back(file->path().filename());
  }
  return names;
}

Outcome<bool> FileSystem::Exists(const Path& path) const {
  if (struct stat facts{}; Stat(path, facts) == 0) return true;
  if (errno == ENOENT) return false;
  return SystemProblem("cannot open " + path.string());
}

Outcome<uint64_t> FileSystem::SizeOf(const Path& path) const {
  if (struct stat facts{}; Stat(path, facts) == 0) return facts.st_size;
  return SystemProblem("cannot open " + path.string());
}

Outcome<Descriptor> FileSystem::OpenFile(const Path& path, int flags) const {
  Descriptor file(Open(path, flags));
  if (!file.valid()) return SystemProblem("cannot open " + path.string());
  return file;
}

Outcome<> FileSystem::SyncDirectory(const Path& directory) const {
  const Descriptor handle(Open(directory, O_RDONLY | O_DIRECTORY));
  // EINVAL is from a file system that has no such call for directories, as some shared ones do.
  if (handle.valid() && (Sync(handle.get()) == 0 || errno == EINVAL)) return {};
  return SystemProblem("cannot sync " + directory.string());
}

Path DraftOf(const Path& path) { return path.parent_path() / ("temp-" + path.filename().string()); }

Outcome<> FileSystem::WriteWhole(const Path& path,
                                 absl::FunctionRef<bool(const Sink&)> write) const {
  constexpr off_t kMostDirty = 4 << 20;
  const Path draft = DraftOf(path);
  const Descriptor file = EBB_TRY(OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC));
  off_t started = 0;
  off_t dirty = 0;
  int error = 0;
  // The disk starts early, so that it works alongside and the last fsync has little left to do.
  const auto sink = [&](std::string_view bytes) {
    if (!WriteAll(file.get(), bytes, *this)) error = errno;
    dirty += std::ssize(bytes);
    if (dirty >= kMostDirty) {
      sync_file_range(file.get(), started, dirty, SYNC_FILE_RANGE_WRITE);
      started += std::exchange(dirty, 0);
    }
    return error == 0;
  };
  if (write(sink) && Sync(file.get()) == 0 && Rename(draft, path) == 0) {
    return SyncDirectory(path.parent_path());
  }
  if (error != 0) errno = error;
  auto problem = SystemProblem("cannot write " + path.string());
  Remove(draft);
  return problem;
}

Outcome<> FileSystem::Copy(const Path& from, const Path& to, uint64_t offset) const {
  const Descriptor file = EBB_TRY(OpenFile(from, O_RDONLY));
  return WriteWhole(to, [&](const Sink& sink) {
    std::string block(64 << 10, '\0');
    while (true) {
      const ssize_t got = ReadAt(file.get(), block, offset);
      if (got <= 0) return got == 0;
      if (!sink({block.data(), static_cast<size_t>(got)})) return false;
      offset += got;
    }
  });
}

Outcome<std::string> ReadFile(const Path& path, size_t max_bytes, const FileSystem& files) {
  const Descriptor file = EBB_TRY(files.OpenFile(path, O_RDONLY));
  std::string contents;
  std::array<char, 16384> chunk;
  while (contents.size() <= max_bytes) {
    const ssize_t count = files.Read(file.get(), chunk);
    if (count == 0) return contents;
    if (count > 0) contents.append(chunk.data(), count);
    else if (errno != EINTR) return SystemProblem("cannot read " + path.string());
  }
  return Problem(path.string() + " is larger than " + std::to_string(max_bytes) + " bytes");
}

bool WriteAll(int descriptor, std::string_view bytes, const FileSystem& files) {
  while (!bytes.empty()) {
    const ssize_t count = files.Write(descriptor, bytes);
    if (count >= 0) bytes.remove_prefix(count);
    else if (errno != EINTR) return false;
  }
  return true;
}

Outcome<> ReplaceFile(const Path& path, std::string_view contents) {
  std::error_code error;
  const auto target = std::filesystem::weakly_canonical("." / path, error);
  if (error) return Problem("cannot resolve " + path.string() + ": " + error.message());

  std::string temporary = target.string() + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.valid()) return SystemProblem("cannot create a file beside " + target.string());
  struct stat old{};
  if ((stat(target.c_str(), &old) == 0 && fchmod(file.get(), old.st_mode) != 0) ||
      !WriteAll(file.get(), contents) || fsync(file.get()) != 0 ||
      rename(temporary.c_str(), target.c_str()) != 0) {
    auto problem = SystemProblem("cannot write " + target.string());
    unlink(temporary.c_str());
    return problem;
  }
  return kSystemFiles.SyncDirectory(target.parent_path());
}

Outcome<Pipe> OpenPipe(int flags) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), flags | O_CLOEXEC) != 0) return SystemProblem("cannot open a pipe");
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace ebb
