#include "base/text/numbers.h"

#include <algorithm>
#include <cassert>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "base/bytes.h"
#include "base/text/decimal.h"

namespace ebb {
namespace {

// Room for the longest long double in fixed notation.
constexpr size_t kLongestFloat = 5 * 1024;

// Requires: the value is finite and positive.
char* WriteShortest(char* out, double value) {
  assert(std::isfinite(value) && value > 0);
  std::array<char, 32> scratch{};
  char* end =
      std::to_chars(scratch.begin(), scratch.end(), value, std::chars_format::scientific).ptr;
  char* mark = std::find(scratch.begin(), end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  const std::string_view digits(scratch.data(), std::remove(scratch.begin(), mark, '.'));
  return WriteDecimal(out, digits, exponent - static_cast<int>(digits.size()) + 1);
}

}  // namespace

std::optional<uint64_t> ParseUnsigned(std::string_view text) {
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || stop != text.end()) return std::nullopt;
  return value;
}

std::optional<double> ParseDouble(std::string_view text) {
  // from_chars knows neither a plus sign nor the prefix of hexadecimal.
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.starts_with('-')) return std::nullopt;

  double value = 0;
  const auto [stop, error] = std::from_chars(
      text.begin(), text.end(), value, hex ? std::chars_format::hex : std::chars_format::general);
  if (error != std::errc() || stop != text.end() || std::isnan(value)) return std::nullopt;
  return negative ? -value : value;
}

std::optional<long double> ParseLongDouble(std::string_view text) {
  if (text.empty() || text.size() >= kLongestFloat) return std::nullopt;
  if (std::isspace(static_cast<unsigned char>(text.front())) != 0) return std::nullopt;
  const std::string terminated(text);
  char* stop = nullptr;
  errno = 0;
  const long double value = std::strtold(terminated.c_str(), &stop);
  if (stop != terminated.c_str() + terminated.size() || std::isnan(value)) return std::nullopt;
  if (errno == ERANGE && (std::isinf(value) || value == 0)) return std::nullopt;
  return value;
}

NumberText::NumberText(double value) {
  constexpr double kLargestPlainInteger = 0x1p62;
  char* out = text_.data();
  if (std::signbit(value) && !std::isnan(value)) *out++ = '-';
  value = std::abs(value);
  if (!std::isfinite(value)) {
    out = CopyBytes(out, std::isnan(value) ? "nan" : "inf");
  } else if (value <= kLargestPlainInteger &&
             value == static_cast<double>(static_cast<int64_t>(value))) {
    out = std::to_chars(out, text_.end(), static_cast<int64_t>(value)).ptr;
  } else {
    out = WriteShortest(out, value);
  }
  size_ = out - text_.data();
}

std::string FormatLongDouble(long double value) {
  std::array<char, kLongestFloat> scratch;
  const char* end =
      std::to_chars(scratch.begin(), scratch.end(), value, std::chars_format::fixed, 17).ptr;
  std::string_view text(scratch.data(), end);
  if (text.contains('.')) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  return std::string(text == "-0" ? "0" : text);
}

}  // namespace ebb
