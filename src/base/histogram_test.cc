#include "base/histogram.h"

#include <gtest/gtest.h>

namespace ebb {
namespace {

TEST(Histogram, PercentilesAreAtMostOneBinTooHigh) {
  Histogram histogram;
  EXPECT_EQ(histogram.Percentile(50), 0);
  for (uint64_t value = 1; value <= 10'000; ++value) histogram.Record(value);
  for (const double percent : {0.1, 50.0, 99.0, 100.0}) {
    EXPECT_GE(histogram.Percentile(percent), percent * 100);
    EXPECT_LE(histogram.Percentile(percent), percent * 103.2);
  }
  histogram.Record(UINT64_MAX);
  EXPECT_EQ(histogram.Percentile(100), UINT64_MAX);
}

}  // namespace
}  // namespace ebb
