#include "types/string/common_subsequence.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "base/random.h"

namespace ebb {
namespace {

size_t LengthByTable(const std::string& first, const std::string& second) {
  std::vector<size_t> row(second.size() + 1);
  for (const char letter : first) {
    const std::vector<size_t> above = row;
    for (size_t j = 0; j < second.size(); ++j) {
      row[j + 1] = letter == second[j] ? above[j] + 1 : std::max(above[j + 1], row[j]);
    }
  }
  return row.back();
}

TEST(CommonSubsequence, IsSharedAndAsLongAsTheClassicTableSays) {
  Random random(1);
  for (int round = 0; round < 60; ++round) {
    const std::string first = random.HexDigits(random.Below(200));
    const std::string second = random.HexDigits(random.Below(200));
    size_t length = 0;
    for (const CommonRun& run : LongestCommonSubsequence(first, second)) {
      ASSERT_EQ(first.substr(run.in_first, run.length), second.substr(run.in_second, run.length));
      length += run.length;
    }
    ASSERT_EQ(length, LengthByTable(first, second));
  }
}

}  // namespace
}  // namespace ebb
