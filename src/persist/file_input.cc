#include "persist/file_input.h"

#include <fcntl.h>

#include <algorithm>
#include <memory>

namespace ebb {

Outcome<rdb::Input> ReadInSteps(const FileSystem& files, const Path& path, uint64_t size,
                                size_t step,
                                const std::function<Outcome<>(uint64_t)>& before_read) {
  const auto file = std::make_shared<Descriptor>(EBB_TRY(files.OpenFile(path, O_RDONLY)));
  posix_fadvise(file->get(), 0, 0, POSIX_FADV_SEQUENTIAL);
  auto source = [=, &files, done = uint64_t{0}](std::span<char> room) mutable -> Outcome<size_t> {
    if (before_read) EBB_TRY(before_read(done));
    const ssize_t got =
        files.Read(file->get(), room.first(std::min({room.size(), step, size - done})));
    if (got < 0) return SystemProblem("cannot read");
    done += got;
    return got;
  };
  return rdb::Input(source, size);
}

}  // namespace ebb
