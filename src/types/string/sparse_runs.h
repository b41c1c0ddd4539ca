#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// The body of a sparse HyperLogLog.
namespace ebb {

// Equal registers in a sparse body, in one of three codes:
//
//   00llllll           up to 64 zeros
//   01llllll llllllll  up to 16,384 zeros
//   1rrrrrll           up to 4 of a rank from 1 to 32
struct SparseRun {
  static constexpr size_t kLongestShortZeros = 64;
  static constexpr size_t kLongestRanked = 4;
  static constexpr uint8_t kHighestRank = 32;

  // One that is cut off is longer than any body may be.
  static SparseRun Read(std::string_view body, size_t offset) {
    const uint8_t code = body[offset];
    if (code >= 0x80) return {static_cast<uint8_t>(((code >> 2) & 0x1f) + 1), (code & 3U) + 1U, 1};
    if (code < 0x40) return {0, code + 1U, 1};
    if (offset + 1 == body.size()) return {0, UINT32_MAX, 1};
    return {0, (((code & 0x3fU) << 8) | static_cast<uint8_t>(body[offset + 1])) + 1U, 2};
  }

  // Writes nothing for a length of 0. Returns the end.
  static char* Write(char* to, uint8_t rank, size_t length) {
    if (length == 0) return to;
    const size_t extra = length - 1;
    if (rank == 0 && length > kLongestShortZeros) *to++ = static_cast<char>(0x40 | (extra >> 8));
    *to++ = static_cast<char>(rank == 0 ? extra : 0x80 | ((rank - 1) << 2) | extra);
    return to;
  }

  uint8_t rank;
  size_t length;
  size_t size;  // In bytes.
};

struct RunPlace {
  size_t offset = 0;
  size_t first = 0;     // Its first register.
  size_t previous = 0;  // The offset of the run before it, if there is one.
};

// The run that holds register `index`, or the end of the body. The search starts at `from`.
RunPlace FindRun(std::string_view body, size_t index, RunPlace from = {});

}  // namespace ebb
