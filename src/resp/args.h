#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "base/deadline.h"
#include "base/errors.h"
#include "base/result.h"
#include "base/text/letter_case.h"
#include "base/text/numbers.h"

namespace ebb {

// A command's words, its name first, as views of the read buffer; and a cursor over them.
class Args : public std::span<const std::string_view> {
 public:
  using Span = std::span<const std::string_view>;
  using Span::Span;
  Args(Span words) : Span(words) {}  // NOLINT(google-explicit-constructor)

  Args From(size_t index) const { return subspan(index); }

  // Requires: !empty().
  std::string_view Take() {
    assert(!empty());
    const std::string_view word = front();
    *this = From(1);
    return word;
  }
  // Takes the next word if it is the keyword, in any letter case, and `operands` more follow it.
  bool Eat(std::string_view keyword, size_t operands = 0) {
    if (size() <= operands || !EqualsIgnoringCase(front(), keyword)) return false;
    Take();
    return true;
  }

  // Whether any word is one of these, in any letter case.
  bool HasAnyOf(std::initializer_list<std::string_view> keywords) const {
    return std::ranges::find_first_of(*this, keywords, EqualsIgnoringCase) != end();
  }
};

// In each of these, `error` replaces the usual complaint.
inline Result<int64_t> ToInteger(std::string_view word, const char* error = errors::kNotInteger) {
  if (const std::optional<int64_t> value = ParseInt(word)) [[likely]]
    return *value;
  return Fail(error);
}

inline Result<int64_t> ToIntegerIn(std::string_view word, int64_t least, int64_t most,
                                   const char* error) {
  const int64_t value = EBB_TRY(ToInteger(word, error));
  if (value < least || value > most) return Fail(error);
  return value;
}

inline Result<double> ToDouble(std::string_view word, const char* error = errors::kNotFloat) {
  if (const std::optional<double> value = ParseDouble(word)) [[likely]]
    return *value;
  return Fail(error);
}

}  // namespace ebb
