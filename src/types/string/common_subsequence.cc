#include "types/string/common_subsequence.h"

#include <array>
#include <cstdint>

namespace ebb {
namespace {

// The classic table of lengths, by the bit-parallel method of Crochemore and others (2001). Along a
// row the length rises by 0 or 1, so a bit says which: it is clear where the length rises.
class Lengths {
 public:
  Lengths(std::string_view rows, std::string_view columns)
      : words_((columns.size() + 63) / 64), bits_((rows.size() + 1) * words_, UINT64_MAX) {
    std::array<std::vector<uint64_t>, 256> places;
    for (const uint8_t byte : rows) places[byte].resize(words_);
    for (size_t j = 0; j < columns.size(); ++j) {
      auto& of_byte = places[static_cast<uint8_t>(columns[j])];
      if (!of_byte.empty()) of_byte[j / 64] |= uint64_t{1} << (j % 64);
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::vector<uint64_t>& matches = places[static_cast<uint8_t>(rows[i])];
      __uint128_t sum = 0;
      for (size_t w = 0; w < words_; ++w) {
        const uint64_t above = bits_[(i * words_) + w];
        sum = (sum >> 64) + above + (above & matches[w]);
        bits_[((i + 1) * words_) + w] = static_cast<uint64_t>(sum) | (above & ~matches[w]);
      }
    }
  }

  // Whether column j adds to the length, for the first i rows.
  bool Rises(size_t i, size_t j) const {
    return ((bits_[(i * words_) + (j / 64)] >> (j % 64)) & 1) == 0;
  }

 private:
  size_t words_;
  std::vector<uint64_t> bits_;
};

}  // namespace

std::vector<CommonRun> LongestCommonSubsequence(std::string_view first, std::string_view second) {
  const Lengths lengths(first, second);
  std::vector<CommonRun> runs;
  for (size_t i = first.size(), j = second.size(); i > 0 && j > 0;) {
    if (first[i - 1] != second[j - 1]) {
      // Drops from the second string unless that would shorten the result.
      if (lengths.Rises(i, j - 1)) --i;
      else --j;
      continue;
    }
    const bool extends = !runs.empty() && runs.back().in_first == i && runs.back().in_second == j;
    CommonRun& run = extends ? runs.back() : runs.emplace_back();
    run = {--i, --j, run.length + 1};
  }
  return runs;
}

}  // namespace ebb
