#include "persist/name_lock.h"

#include <fcntl.h>

#include <utility>

#include "base/hash.h"
#include "base/text/format.h"

namespace ebb {

// The file itself is replaced by renaming, so the lock is on a byte of the directory that stands
// for its name. A directory takes only shared locks: each server takes one, then looks for
// another's.
Outcome<> NameLock::Take(const FileSystem& files, const Path& directory, const std::string& name) {
  if (directory / name == path_) return {};
  Descriptor handle = EBB_TRY(files.OpenFile(directory, O_RDONLY | O_DIRECTORY));
  const auto byte = static_cast<off_t>(HashBytes(name, 0) >> 2);
  struct flock ours = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  struct flock rival = ours;
  rival.l_type = F_WRLCK;
  // Some network file systems cannot lock at all, which is no reason to refuse them.
  if (fcntl(handle.get(), F_OFD_SETLK, &ours) == 0 &&
      fcntl(handle.get(), F_OFD_GETLK, &rival) == 0 && rival.l_type != F_UNLCK) {
    return Problem(
        Format("another server is using the directory {} for {}; give each its own --dir or --{}",
               directory.string(), name, setting_));
  }
  handle_ = std::move(handle);
  path_ = directory / name;
  return {};
}

}  // namespace ebb
