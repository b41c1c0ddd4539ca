#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace ebb {

// The whole of a small file, or of a pipe. One of more than `max_bytes` is refused.
Outcome<std::string> ReadFile(const std::filesystem::path& path, size_t max_bytes);

// Sets errno and returns false unless every byte was written.
[[nodiscard]] bool WriteAll(int descriptor, std::string_view bytes);

// Makes the creation, renaming and removal of the directory's files durable.
Outcome<> SyncDirectory(const std::filesystem::path& directory);

// After a crash the file holds either its old contents or all of the new. It keeps its permissions,
// and a symbolic link to it stays one. A new file is private to its owner.
Outcome<> ReplaceFile(const std::filesystem::path& path, std::string_view contents);

}  // namespace ebb
