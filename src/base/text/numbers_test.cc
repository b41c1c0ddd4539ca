#include "base/text/numbers.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "base/deadline.h"
#include "base/random.h"

namespace ebb {
namespace {

TEST(Numbers, AnIntegerHasOneSpelling) {
  EXPECT_EQ(ParseInt("0"), 0);
  EXPECT_EQ(ParseInt("-9223372036854775808"), INT64_MIN);
  EXPECT_EQ(ParseInt("9223372036854775807"), INT64_MAX);
  for (const char* bad :
       {"", "-", "-0", "00", "01", "-01", "+1", " 1", "1 ", "9223372036854775808"}) {
    EXPECT_EQ(ParseInt(bad), std::nullopt) << bad;
  }
}

TEST(Numbers, DoublesAreReadAsStrtodReadsThem) {
  EXPECT_EQ(ParseDouble("+1.5"), 1.5);
  EXPECT_EQ(ParseDouble("-0x10"), -16);
  EXPECT_EQ(ParseDouble("+inf"), INFINITY);
  for (const char* bad : {"", "nan", " 1", "1 ", "--1", "+-1", "1e400", "1e-400"}) {
    EXPECT_EQ(ParseDouble(bad), std::nullopt) << bad;
  }
}

TEST(Numbers, DoublesArePrintedInRedisNotation) {
  const std::pair<double, const char*> cases[] = {{3, "3"},
                                                  {-0.0, "-0"},
                                                  {1.5, "1.5"},
                                                  {0.00001, "0.00001"},
                                                  {1e-7, "1e-7"},
                                                  {1e100, "1e+100"},
                                                  {-INFINITY, "-inf"},
                                                  {1e18, "1000000000000000000"},
                                                  {1.0 / 3, "0.3333333333333333"}};
  for (const auto& [value, text] : cases) EXPECT_EQ(NumberText(value).view(), text);
}

TEST(Numbers, EveryDoubleReadsBackExactly) {
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto value = std::bit_cast<double>(random());
    if (!std::isnan(value)) ASSERT_EQ(ParseDouble(NumberText(value)), value);
  }
}

TEST(Numbers, LongDoublesHaveNoExponentOrTrailingZeros) {
  EXPECT_EQ(FormatLongDouble(10.5L + 0.1L), "10.6");
  EXPECT_EQ(FormatLongDouble(5e3L), "5000");
  EXPECT_EQ(FormatLongDouble(-1e-30L), "0");
}

TEST(Deadline, OverflowIsRefusedAndTheLatestIsNotNever) {
  EXPECT_EQ(ToDeadline(2, TimeForm::kSecondsFromNow, 50), Deadline::At(2050));
  EXPECT_EQ(ToDeadline(INT64_MAX / 999, TimeForm::kUnixSeconds, 0), std::nullopt);
  EXPECT_EQ(ToDeadline(INT64_MAX, TimeForm::kMillisFromNow, 1), std::nullopt);
  EXPECT_LT(Deadline::At(INT64_MAX), kNever);
}

}  // namespace
}  // namespace ebb
