#include "server/test_file_system.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <memory>
#include <sstream>

#include "base/text/format.h"

namespace ebb {
namespace {

struct stat FactsOf(const Path& path) {
  struct stat facts{};
  stat(path.c_str(), &facts);
  return facts;
}

std::string ContentsOf(const Path& path) { return ReadFile(path, SIZE_MAX).value_or(""); }

}  // namespace

struct TestFileSystem::Shared {
  DiskFault fault{};
  std::atomic<int64_t> calls_left = INT64_MAX;
  std::atomic<bool> dead = false;
  std::atomic<bool> next_write_fails = false;
  // What the failed sync dropped. It reads as zeros after a power cut, whatever is synced later.
  ino_t lost_inode = 0;
  size_t lost_from = 0;
  size_t lost_to = 0;
};

TestFileSystem::TestFileSystem()
    : shared_(std::construct_at(static_cast<Shared*>(mmap(
          nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)))) {
  std::string pattern = "/dev/shm/ebb-disk-XXXXXX";  // Far quicker than a disk.
  if (mkdtemp(pattern.data()) == nullptr) std::abort();
  root_ = pattern;
  std::filesystem::create_directory(directory());
}

TestFileSystem::~TestFileSystem() {
  std::filesystem::remove_all(root_);
  munmap(shared_, sizeof(Shared));
}

void TestFileSystem::Arm(DiskFault fault, int64_t call) {
  shared_->fault = fault;
  shared_->calls_left = call;
}

bool TestFileSystem::has_struck() const { return shared_->calls_left <= 0; }
bool TestFileSystem::is_dead() const { return shared_->dead; }
void TestFileSystem::Revive() { shared_->dead = false; }

TestFileSystem::Verdict TestFileSystem::Judge(Access access) const {
  const auto fail_with = [](int error) {
    errno = error;
    return Verdict::kFail;
  };
  const bool writes = access == Access::kWrite;
  if (is_dead()) return fail_with(EIO);
  if (writes && shared_->next_write_fails.exchange(false)) return fail_with(ENOSPC);

  const DiskFault fault = shared_->fault;
  const bool can_strike = fault == DiskFault::kIoError ||
                          (fault == DiskFault::kCrash ? access != Access::kRead : writes);
  if (!can_strike || --shared_->calls_left != 0) return Verdict::kPass;
  shared_->dead = fault == DiskFault::kCrash;
  shared_->next_write_fails = fault == DiskFault::kTornWrite;
  if (writes && (fault == DiskFault::kTornWrite || fault == DiskFault::kCrash))
    return Verdict::kTear;
  return fail_with(fault == DiskFault::kNoSpace ? ENOSPC : EIO);
}

int TestFileSystem::Open(const Path& path, int flags) const {
  const bool creates = (flags & O_CREAT) != 0;
  if (Fails(creates ? Access::kChange : Access::kRead)) return -1;
  const int file = FileSystem::Open(path, flags);
  // A second link keeps the inode's number from being used again.
  if (creates && file >= 0)
    std::ignore = link(path.c_str(), (RecordOf(FactsOf(path).st_ino) += ".link").c_str());
  return file;
}

int TestFileSystem::OpenTemporary(std::string& pattern) const {
  return Fails(Access::kChange) ? -1 : FileSystem::OpenTemporary(pattern);
}
int TestFileSystem::Stat(const Path& path, struct stat& facts) const {
  return Fails(Access::kRead) ? -1 : FileSystem::Stat(path, facts);
}
ssize_t TestFileSystem::Read(int file, std::span<char> room) const {
  return Fails(Access::kRead) ? -1 : FileSystem::Read(file, room);
}
ssize_t TestFileSystem::ReadAt(int file, std::span<char> room, uint64_t offset) const {
  return Fails(Access::kRead) ? -1 : FileSystem::ReadAt(file, room, offset);
}
int TestFileSystem::Truncate(int file, uint64_t size) const {
  return Fails(Access::kChange) ? -1 : FileSystem::Truncate(file, size);
}
int TestFileSystem::Rename(const Path& from, const Path& to) const {
  return Fails(Access::kChange) ? -1 : FileSystem::Rename(from, to);
}
int TestFileSystem::Remove(const Path& path) const {
  return Fails(Access::kChange) ? -1 : FileSystem::Remove(path);
}
int TestFileSystem::MakeDirectory(const Path& path) const {
  return Fails(Access::kChange) ? -1 : FileSystem::MakeDirectory(path);
}
std::vector<std::string> TestFileSystem::List(const Path& directory) const {
  return Fails(Access::kRead) ? std::vector<std::string>() : FileSystem::List(directory);
}

ssize_t TestFileSystem::Write(int file, std::string_view bytes) const {
  const Verdict verdict = Judge(Access::kWrite);
  if (verdict == Verdict::kFail) return -1;
  if (verdict == Verdict::kTear) bytes.remove_suffix(bytes.size() / 2);
  return FileSystem::Write(file, bytes);
}

// The real disk is never asked, which keeps tests quick.
int TestFileSystem::Sync(int file) const {
  const Descriptor one_at_a_time(open(root_.c_str(), O_RDONLY | O_CLOEXEC));
  flock(one_at_a_time.get(), LOCK_EX);
  const Path opened = Format("/proc/self/fd/{}", file);
  const struct stat facts = FactsOf(opened);
  const Path record = RecordOf(facts.st_ino);
  const size_t synced_size = FactsOf(record).st_size;
  if (Fails(Access::kChange)) {
    if (S_ISREG(facts.st_mode) && !is_dead()) {
      shared_->lost_inode = facts.st_ino;
      shared_->lost_from = synced_size;
      shared_->lost_to = facts.st_size;
    }
    return -1;
  }

  std::string contents = S_ISDIR(facts.st_mode) ? NamesIn(opened) : ContentsOf(opened);
  if (facts.st_ino == shared_->lost_inode) {
    for (size_t i = shared_->lost_from; i < std::min(shared_->lost_to, contents.size()); ++i)
      contents[i] = '\0';
  }
  std::ofstream(record) << contents;
  return 0;
}

Path TestFileSystem::RecordOf(ino_t inode) const { return root_ / std::to_string(inode); }

// A line for each: whether it is a directory, its inode and its name.
std::string TestFileSystem::NamesIn(const Path& directory) const {
  std::ostringstream names;
  for (const std::string& name : FileSystem::List(directory)) {
    if (const struct stat facts = FactsOf(directory / name); facts.st_ino != 0)
      names << S_ISDIR(facts.st_mode) << ' ' << facts.st_ino << ' ' << std::quoted(name) << '\n';
  }
  return names.str();
}

Path TestFileSystem::AfterPowerCut(Unsynced kept) {
  const Path copy = root_ / Format("copy-{}", ++copies_);
  Restore(directory(), FactsOf(directory()).st_ino, copy, kept);
  return copy;
}

void TestFileSystem::Restore(const Path& from, ino_t directory, const Path& to,
                             Unsynced kept) const {
  std::filesystem::create_directory(to);
  std::istringstream names(kept == Unsynced::kNames ? NamesIn(from)
                                                    : ContentsOf(RecordOf(directory)));
  bool is_directory = false;
  ino_t inode = 0;
  for (std::string name; names >> is_directory >> inode >> std::quoted(name);) {
    if (is_directory) Restore(from / name, inode, to / name, kept);
    else std::ofstream(to / name) << ContentsOf(RecordOf(inode));
  }
}

}  // namespace ebb
