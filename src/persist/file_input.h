#pragma once

#include <cstdint>
#include <functional>

#include "base/file.h"
#include "base/result.h"
#include "persist/rdb/input.h"

namespace ebb {

// Reads the file's first `size` bytes, at most `step` at a time. `before_read` is told how many
// have been read, and may fail the reading.
Outcome<rdb::Input> ReadInSteps(const FileSystem& files, const Path& path, uint64_t size,
                                size_t step = SIZE_MAX,
                                const std::function<Outcome<>(uint64_t)>& before_read = nullptr);

}  // namespace ebb
