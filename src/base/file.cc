#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "base/descriptor.h"

namespace ebb {

Outcome<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return SystemProblem("cannot open " + path.string());
  std::string contents;
  std::array<char, 16384> chunk;
  while (contents.size() <= max_bytes) {
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return contents;
    if (count > 0) contents.append(chunk.data(), count);
    else if (errno != EINTR) return SystemProblem("cannot read " + path.string());
  }
  return Problem(path.string() + " is larger than " + std::to_string(max_bytes) + " bytes");
}

bool WriteAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) bytes.remove_prefix(count);
    else if (errno != EINTR) return false;
  }
  return true;
}

Outcome<> SyncDirectory(const std::filesystem::path& directory) {
  const Descriptor handle(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // EINVAL is from a file system that has no such call for directories, as some shared ones do.
  if (handle.valid() && (fsync(handle.get()) == 0 || errno == EINVAL)) return {};
  return SystemProblem("cannot sync " + directory.string());
}

Outcome<> ReplaceFile(const std::filesystem::path& path, std::string_view contents) {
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
  return SyncDirectory(target.parent_path());
}

}  // namespace ebb
