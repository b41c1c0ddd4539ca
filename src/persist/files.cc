#include "persist/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/file.h"

namespace ebb {

bool MayExist(const Path& path) { return access(path.c_str(), F_OK) == 0 || errno != ENOENT; }

uint64_t SizeOfFile(const Path& path) {
  struct stat facts{};
  return stat(path.c_str(), &facts) == 0 ? facts.st_size : 0;
}

void RemoveFile(const Path& path) { unlink(path.c_str()); }

Outcome<Descriptor> OpenFile(const Path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0644));
  if (!file.valid()) return SystemProblem("cannot open " + path.string());
  return file;
}

Outcome<Pipe> OpenPipe(int flags) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), flags | O_CLOEXEC) != 0) return SystemProblem("cannot open a pipe");
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

Outcome<rdb::Input> ReadInSteps(const Path& path, uint64_t size, size_t step,
                                const std::function<Outcome<>(uint64_t)>& before_read) {
  const auto file = std::make_shared<Descriptor>(EBB_TRY(OpenFile(path, O_RDONLY)));
  posix_fadvise(file->get(), 0, 0, POSIX_FADV_SEQUENTIAL);
  auto source = [=, done = uint64_t{0}](std::span<char> room) mutable -> Outcome<size_t> {
    if (before_read) EBB_TRY(before_read(done));
    const ssize_t got = read(file->get(), room.data(), std::min({room.size(), step, size - done}));
    if (got < 0) return SystemProblem("cannot read");
    done += got;
    return got;
  };
  return rdb::Input(source, size);
}

Path DraftOf(const Path& path) { return path.parent_path() / ("temp-" + path.filename().string()); }

Outcome<> WriteWhole(const Path& path, absl::FunctionRef<bool(const rdb::Sink&)> write) {
  constexpr off_t kMostDirty = 4 << 20;
  const Path draft = DraftOf(path);
  const Descriptor file = EBB_TRY(OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC));
  off_t started = 0;
  off_t dirty = 0;
  int error = 0;
  // The disk starts early, so that it works alongside and the last fsync has little left to do.
  const auto sink = [&](std::string_view bytes) {
    if (!WriteAll(file.get(), bytes)) error = errno;
    dirty += std::ssize(bytes);
    if (dirty >= kMostDirty) {
      sync_file_range(file.get(), started, dirty, SYNC_FILE_RANGE_WRITE);
      started += std::exchange(dirty, 0);
    }
    return error == 0;
  };
  if (write(sink) && fsync(file.get()) == 0 && rename(draft.c_str(), path.c_str()) == 0) {
    return SyncDirectory(path.parent_path());
  }
  if (error != 0) errno = error;
  auto problem = SystemProblem("cannot write " + path.string());
  RemoveFile(draft);
  return problem;
}

Outcome<> CopyFile(const Path& from, const Path& to, uint64_t offset) {
  const Descriptor file = EBB_TRY(OpenFile(from, O_RDONLY));
  return WriteWhole(to, [&](const rdb::Sink& sink) {
    std::string block(64 << 10, '\0');
    while (true) {
      const ssize_t got = pread(file.get(), block.data(), block.size(), static_cast<off_t>(offset));
      if (got <= 0) return got == 0;
      if (!sink({block.data(), static_cast<size_t>(got)})) return false;
      offset += got;
    }
  });
}

}  // namespace ebb
