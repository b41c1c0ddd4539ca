#pragma once

#include <algorithm>
#include <string_view>

#include "base/result.h"

namespace ebb {

// Whether it can stand in a line of CLIENT LIST, which clients split at spaces.
inline bool IsOnePrintableWord(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter >= '!' && letter <= '~'; });
}

inline Result<std::string_view> ToClientName(std::string_view word) {
  if (IsOnePrintableWord(word)) return word;
  return Fail("ERR Client names cannot contain spaces, newlines or special characters.");
}

}  // namespace ebb
