#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <filesystem>

#include "base/descriptor.h"
#include "base/result.h"
#include "persist/rdb/input.h"
#include "persist/rdb/output.h"

namespace ebb {

using Path = std::filesystem::path;

// True also if it cannot be told, so that opening the file reports why.
bool MayExist(const Path& path);
// 0 if there is no such file.
uint64_t SizeOfFile(const Path& path);
void RemoveFile(const Path& path);
Outcome<Descriptor> OpenFile(const Path& path, int flags);

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};
Outcome<Pipe> OpenPipe(int flags = 0);

// Reads the file's first `size` bytes, at most `step` at a time. `before_read` is told how many
// have been read, and may fail the reading.
Outcome<rdb::Input> ReadInSteps(const Path& path, uint64_t size, size_t step = SIZE_MAX,
                                const std::function<Outcome<>(uint64_t)>& before_read = nullptr);

// Where WriteWhole() works, until the file is complete.
Path DraftOf(const Path& path);
// After a failure or a crash, the file has either its old contents or all of the new. `write` gives
// false if its sink did. Safe in a forked child.
Outcome<> WriteWhole(const Path& path, absl::FunctionRef<bool(const rdb::Sink&)> write);
// Copies what follows the offset, as WriteWhole() writes.
Outcome<> CopyFile(const Path& from, const Path& to, uint64_t offset = 0);

}  // namespace ebb
