#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text/glob.h"
#include "resp/args.h"

namespace ebb {

// What follows the cursor of SCAN, HSCAN, SSCAN and ZSCAN.
struct ScanOptions {
  enum class Of : uint8_t { kKeys, kHash, kOtherCollection };

  static Result<ScanOptions> Parse(Args args, Of what);

  bool Matches(std::string_view name) const { return !pattern || GlobMatches(*pattern, name); }

  size_t count = 10;
  std::optional<std::string_view> pattern;
  std::optional<std::string_view> type;  // SCAN only.
  bool no_values = false;                // HSCAN only.
};

Result<uint64_t> ParseCursor(std::string_view word);

}  // namespace ebb
