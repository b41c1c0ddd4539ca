#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace ebb {

// A run of a list's or sorted set's positions.
struct Stretch {
  size_t first = 0;
  size_t count = 0;
};

// The part from `start` to `stop`, both included.
inline Stretch ResolveStretch(int64_t start, int64_t stop, size_t size) {
  const auto length = static_cast<int64_t>(size);
  start = std::max<int64_t>(start < 0 ? start + length : start, 0);
  stop = std::min(stop < 0 ? stop + length : stop, length - 1);
  if (start > stop) return {};
  return {static_cast<size_t>(start), static_cast<size_t>(stop - start + 1)};
}

}  // namespace ebb
