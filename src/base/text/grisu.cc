#include "base/text/grisu.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "base/text/decimal.h"
#include "base/text/format.h"
#include "base/text/numbers.h"

namespace ebb {
namespace {

using Wide = __uint128_t;

// 10^`decimal` is about `bits` x 2^`binary`, where `bits` has its top bit set.
struct PowerOfTen {
  int decimal;
  int binary;
  uint64_t bits;
};

// The digits depend on which power is used, so these must be the usual ones: every eighth from
// 10^-348, rounded to nearest.
std::array<PowerOfTen, 87> MakePowers() {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  std::array<PowerOfTen, 87> powers{};
  for (int decimal = -348; PowerOfTen& power : powers) {
    int binary = 0;
    const long double exact = std::strtold(Format("1e{}", decimal).c_str(), nullptr);
    const long double bits = std::round(std::ldexp(std::frexp(exact, &binary), 64));
    power = {decimal, binary - 64, static_cast<uint64_t>(bits)};
    decimal += 8;
  }
  return powers;
}

// A double, and the bounds of what reads back as it, each times 2^`binary`.
struct Interval {
  uint64_t low;
  uint64_t value;
  uint64_t high;  // Its top bit is set.
  int binary;
};

Interval IntervalOf(double positive) {
  constexpr int kFractionBits = 52;
  constexpr int kBias = 1023 + kFractionBits;
  const auto bits = std::bit_cast<uint64_t>(positive);
  const int biased = static_cast<int>(bits >> kFractionBits);
  const uint64_t fraction = bits % (uint64_t{1} << kFractionBits);
  const uint64_t quarters =
      4 * (biased == 0 ? fraction : fraction | (uint64_t{1} << kFractionBits));
  const int shift = std::countl_zero(quarters + 2);
  // Below a power of two, doubles lie twice as close.
  return {.low = (quarters - (fraction == 0 ? 1 : 2)) << shift,
          .value = quarters << shift,
          .high = (quarters + 2) << shift,
          .binary = std::max(biased, 1) - kBias - 2 - shift};
}

char* WritePositive(char* out, double positive) {
  static const auto kPowers = MakePowers();
  const Interval exact = IntervalOf(positive);
  // The first power that leaves the product at most 60 bits after the point.
  const auto bits_after_point = [&](const PowerOfTen& by) {
    return -(exact.binary + by.binary + 64);
  };
  const PowerOfTen& power = *std::ranges::partition_point(
      kPowers, [&](const PowerOfTen& each) { return bits_after_point(each) > 60; });
  const auto scaled = [&](uint64_t bits) {
    return ((Wide{bits} * power.bits) + (Wide{1} << 63)) >> 64;
  };

  // Each bound is drawn in by the error that scaling may have made.
  const Wide high = scaled(exact.high) - 1;
  Wide width = high - (scaled(exact.low) + 1);
  Wide distance = high - scaled(exact.value);

  // Takes the digits of `high` until what is left of it is within the interval.
  const Wide unit = Wide{1'000'000'000} << bits_after_point(power);
  int scale = 9 - power.decimal;
  auto digits = static_cast<uint64_t>(high / unit);
  Wide rest = high % unit;
  for (; rest > width; --scale) {
    digits = (10 * digits) + static_cast<uint64_t>(10 * rest / unit);
    rest = 10 * rest % unit;
    width *= 10;
    distance *= 10;
  }
  // Lowers the last digit while that brings it nearer to the value.
  for (; rest + unit <= width && (2 * rest) + unit < 2 * distance; rest += unit) --digits;
  return WriteDecimal(out, NumberText(digits), scale);
}

}  // namespace

std::string GrisuText(double value) {
  if (value == 0 || !std::isfinite(value)) return std::string(NumberText(value).view());
  std::array<char, 32> text = {'-'};
  return {text.data(), WritePositive(&text[value < 0 ? 1 : 0], std::abs(value))};
}

}  // namespace ebb
