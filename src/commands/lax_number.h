#pragma once

#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace ebb {

// Laxer than ParseDouble(): no text is 0, spaces may come first, and the number may overflow.
inline std::optional<double> ParseAsStrtod(std::string_view text) {
  const std::string terminated(text);
  char* stop = nullptr;
  const double number = std::strtod(terminated.c_str(), &stop);
  if (*stop != '\0' || std::isnan(number)) return std::nullopt;
  return number;
}

}  // namespace ebb
