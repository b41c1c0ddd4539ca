#pragma once

#include <format>
#include <string>
#include <string_view>

namespace ebb {

// std::vformat, out of line. Each file that calls the library's own compiles all its formatters
// again, which takes seconds.
std::string VFormat(std::string_view format, std::format_args values);

// std::format, by way of the above.
template <class... Values>
std::string Format(std::format_string<const Values&...> format, const Values&... values) {
  return VFormat(format.get(), std::make_format_args(values...));
}

template <class Texts>
std::string Join(Texts&& texts, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& text : texts) {
    joined.append(before).append(text);
    before = separator;
  }
  return joined;
}

}  // namespace ebb
