#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace ebb {

// A run of bytes that two strings share.
struct CommonRun {
  size_t in_first;
  size_t in_second;
  size_t length;
};

// The runs of a longest common subsequence, the last first. Of several, it is the one that Redis
// picks. Takes one bit of memory, and a 64th of a step, for each pair of bytes.
std::vector<CommonRun> LongestCommonSubsequence(std::string_view first, std::string_view second);

}  // namespace ebb
