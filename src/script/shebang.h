#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/flags.h"
#include "base/result.h"

namespace ebb {

// What a script or function says of itself. The bits follow kScriptFlagNames.
enum class ScriptFlag : uint8_t {
  kNoWrites = 1 << 0,
  kAllowOom = 1 << 1,
  kAllowStale = 1 << 2,
  kNoCluster = 1 << 3,
  kAllowCrossSlotKeys = 1 << 4,
  // It has no shebang, so whether it writes is known only when it does.
  kUndeclared = 1 << 5,
};
EBB_FLAGS(ScriptFlag)

inline constexpr std::array<std::string_view, 5> kScriptFlagNames = {
    "no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"};

std::optional<ScriptFlag> FindScriptFlag(std::string_view name);

// In both, `code` is the rest of the text, with its line numbers unchanged.
struct ScriptSource {
  Flags<ScriptFlag> flags;
  std::string_view code;
};

struct LibrarySource {
  std::string name;
  std::string_view code;
};

// Reads an optional "#!lua flags=a,b". Problems are error replies.
Outcome<ScriptSource> ParseScript(std::string_view text);
// Reads "#!lua name=library".
Outcome<LibrarySource> ParseLibrary(std::string_view text);

// For a library or a function.
bool IsValidName(std::string_view name);
inline constexpr const char* kInvalidName =
    "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least "
    "one character long";

}  // namespace ebb
