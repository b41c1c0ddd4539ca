#include "types/string/bitmap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/random.h"

namespace ebb {
namespace {

bool BitAt(std::string_view bytes, uint64_t bit) {
  return bit / 8 < bytes.size() && ((bytes[bit / 8] >> (7 - (bit % 8))) & 1) != 0;
}

std::string AnyBytes(Random& random, size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

TEST(Bitmap, CountingAndFindingAgreeWithReadingEachBit) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    const bool wanted = round % 2 == 0;
    std::string bytes(1 + random.Below(round % 3 == 0 ? 900 : 4), wanted ? '\0' : '\xff');
    bytes[random.Below(bytes.size())] = static_cast<char>(random());
    const BitRange range{random.Below(bytes.size() * 4), random.Below((bytes.size() * 8) + 1)};
    uint64_t count = 0;
    std::optional<uint64_t> first;
    for (uint64_t bit = range.begin; bit < range.end; ++bit) {
      count += BitAt(bytes, bit) ? 1 : 0;
      if (!first && BitAt(bytes, bit) == wanted) first = bit;
    }
    ASSERT_EQ(CountBits(bytes, range), count);
    ASSERT_EQ(FindBit(bytes, range, wanted), first);
  }
}

bool Combined(BitOperator op, bool first, size_t others_set, size_t sources) {
  const size_t set = others_set + (first ? 1 : 0);
  const std::vector<bool> by_operator = {set == sources,
                                         set > 0,
                                         set % 2 == 1,
                                         !first,
                                         first && others_set == 0,
                                         !first && others_set > 0,
                                         first && others_set > 0,
                                         set == 1};
  return by_operator[static_cast<size_t>(op)];
}

TEST(Bitmap, EachOperatorPadsShortSourcesWithZeros) {
  Random random(2);
  for (int round = 0; round < 64; ++round) {
    const auto op = static_cast<BitOperator>(round % 8);
    std::vector<std::string> sources(op == BitOperator::kNot ? 1 : 2 + random.Below(3));
    for (std::string& source : sources) source = AnyBytes(random, random.Below(9000));
    std::string result(std::ranges::max(sources, {}, &std::string::size).size(), 'x');
    CombineBits(op, std::vector<std::string_view>(sources.begin(), sources.end()), result);
    for (uint64_t bit = 0; bit < result.size() * 8; bit += 1 + random.Below(400)) {
      const size_t others = std::count_if(sources.begin() + 1, sources.end(),
                                          [&](auto& source) { return BitAt(source, bit); });
      ASSERT_EQ(BitAt(result, bit), Combined(op, BitAt(sources[0], bit), others, sources.size()));
    }
  }
}

TEST(BitField, WritesItsOwnBitsOnlyAndReadsThemBack) {
  Random random(3);
  for (unsigned width = 1; width <= 64; ++width) {
    const BitField field{random.Below(16), width, width % 2 == 0};
    const std::string before = AnyBytes(random, 10);
    const int64_t value = field.Fit(random(), BitField::Overflow::kWrap).value_or(0);
    std::string after = before;
    field.Write(after.data(), value);
    EXPECT_EQ(field.Read(after), value);
    for (uint64_t bit = 0; bit < 80; ++bit) {
      const uint64_t place = field.offset + width - 1 - bit;
      ASSERT_EQ(BitAt(after, bit),
                place < width ? ((value >> place) & 1) != 0 : BitAt(before, bit));
    }
  }
}

TEST(BitField, OverflowWrapsSaturatesOrFails) {
  using enum BitField::Overflow;
  const BitField i8{.width = 8, .is_signed = true};
  EXPECT_EQ(i8.Fit(128, kWrap), -128);
  EXPECT_EQ(i8.Fit(-129, kSaturate), -128);
  EXPECT_EQ(i8.Fit(127, kFail), 127);
  EXPECT_EQ(i8.Fit(128, kFail), std::nullopt);
  EXPECT_EQ(BitField{.width = 63}.Fit(-1, kWrap), INT64_MAX);
  EXPECT_EQ(BitField{.width = 63}.Fit(-1, kSaturate), 0);
}

}  // namespace
}  // namespace ebb
