#pragma once

#include <cstdint>
#include <filesystem>

namespace ebb {

// The bytes that this process may use: the least of the machine's memory and the limits of its
// control group (v1 or v2) and those above it. /proc and /sys are looked for under `root`.
int64_t MemoryLimit(const std::filesystem::path& root = "/");

}  // namespace ebb
