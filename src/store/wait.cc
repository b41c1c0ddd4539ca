#include "store/wait.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace ebb {
namespace {

constexpr const char* kOutOfRange = "ERR timeout is out of range";

Result<Nanos> FromMillis(int64_t millis) {
  constexpr int64_t kCentury = int64_t{36'500} * 86'400'000;
  if (millis < 0) return Fail("ERR timeout is negative");
  if (millis > INT64_MAX - kCentury) return Fail(kOutOfRange);
  return std::chrono::milliseconds(std::min(millis, kCentury));
}

}  // namespace

Result<Nanos> ParseTimeoutSeconds(std::string_view word) {
  const std::optional<long double> seconds = ParseLongDouble(word);
  if (!seconds) return Fail("ERR timeout is not a float or out of range");
  const long double millis = std::ceil(*seconds * 1000);
  if (millis >= 0x1p63L) return Fail(kOutOfRange);
  return FromMillis(static_cast<int64_t>(std::max(millis, -1.0L)));
}

Result<Nanos> ParseTimeoutMillis(std::string_view word) {
  return FromMillis(EBB_TRY(ToInteger(word, "ERR timeout is not an integer or out of range")));
}

}  // namespace ebb
