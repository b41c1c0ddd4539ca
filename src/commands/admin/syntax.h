#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ebb {

// A part of a command's syntax, as COMMAND DOCS gives it and redis-cli turns it into hints.
struct Argument {
  enum class Kind : uint8_t { kValue, kToken, kOneOf, kBlock };

  bool operator==(const Argument&) const = default;

  Kind kind = Kind::kValue;
  std::string_view name;
  std::string_view token;  // The keyword that it is, or that comes before it.
  bool optional = false;
  bool multiple = false;
  bool multiple_token = false;  // The keyword is repeated with it.
  std::vector<Argument> parts;
};

// Reads a row's `syntax`: KEYWORD, value, [optional], <one | of>, and "..." for repetition.
std::vector<Argument> ParseSyntax(std::string_view syntax);

}  // namespace ebb
