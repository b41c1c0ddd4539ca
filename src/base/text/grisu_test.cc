#include "base/text/grisu.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <random>

#include "base/text/numbers.h"

namespace ebb {
namespace {

TEST(Grisu, GivesTheDigitsThatRedisDoes) {
  EXPECT_EQ(GrisuText(1e7), "10000000");
  EXPECT_EQ(GrisuText(-1e8), "-1e+8");
  EXPECT_EQ(GrisuText(1.8e12), "1.8e+12");
  EXPECT_EQ(GrisuText(1e23), "99999999999999990000000");
  EXPECT_EQ(GrisuText(1802563776.004547), "1.8025637760045471e+9");
  EXPECT_EQ(GrisuText(0.1), "0.1");
  EXPECT_EQ(GrisuText(5e-324), "5e-324");
  EXPECT_EQ(GrisuText(-INFINITY), "-inf");
}

TEST(Grisu, EveryDoubleReadsBackExactly) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto value = std::bit_cast<double>(random());
    if (std::isnan(value)) continue;
    ASSERT_EQ(ParseDouble(GrisuText(value)), value);
  }
}

}  // namespace
}  // namespace ebb
