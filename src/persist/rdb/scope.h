#pragma once

#include <cstdint>

namespace ebb::rdb {

// What a snapshot holds. Tools may ask for less than everything.
enum class Scope : uint8_t { kEverything, kLibraries, kNothing };

}  // namespace ebb::rdb
