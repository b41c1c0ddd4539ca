#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ebb {

// The list of a log's files, as Redis 7 and later keep it: a base, which is a snapshot or
// commands, and then increments, which are commands.
struct Manifest {
  struct Part {
    bool operator==(const Part&) const = default;

    std::string name;
    uint64_t sequence = 0;
  };

  static Outcome<Manifest> Parse(std::string_view text);
  std::string Text() const;

  // In the order in which they are loaded.
  std::vector<Part> Parts() const;
  // These have names that no listed file has.
  Part NextBase(std::string_view stem) const;
  Part NextIncrement(std::string_view stem) const;

  std::optional<Part> base;
  std::vector<Part> increments;
};

}  // namespace ebb
