#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ebb {

// Accepts only the form that printing gives: no spaces, plus sign, leading zeros or "-0".
inline std::optional<int64_t> ParseInt(std::string_view text) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (text[value < 0 ? 1 : 0] == '0' ? text.size() > 1 : value == 0) return std::nullopt;
  return value;
}

// Decimal digits, leading zeros allowed.
std::optional<uint64_t> ParseUnsigned(std::string_view text);

// These take what strtod does, except NaN, leading spaces, overflow and underflow to zero.
std::optional<double> ParseDouble(std::string_view text);
std::optional<long double> ParseLongDouble(std::string_view text);

// A number as Redis prints it, held without allocating. A double gets the fewest digits that read
// back exactly.
class NumberText {
 public:
  template <std::integral T>
  explicit NumberText(T value) {
    size_ = std::to_chars(text_.data(), text_.data() + text_.size(), value).ptr - text_.data();
  }
  explicit NumberText(double value);

  std::string_view view() const { return {text_.data(), size_}; }
  operator std::string_view() const { return view(); }  // NOLINT(google-explicit-constructor)

 private:
  std::array<char, 32> text_;
  size_t size_;
};

// As INCRBYFLOAT stores it: 17 decimal places, less trailing zeros, and never an exponent.
std::string FormatLongDouble(long double value);

}  // namespace ebb
