#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/flags.h"
#include "config/config.h"
#include "config/values.h"

namespace ebb {

enum class SettingTrait : uint8_t {
  kFixed = 1 << 0,           // Cannot change after start-up.
  kProtected = 1 << 1,       // Changes over the wire only under enable-protected-configs.
  kSecret = 1 << 2,          // Kept out of the log, SLOWLOG and MONITOR.
  kUnlisted = 1 << 3,        // Only for files and the command line: CONFIG does not know it.
  kWithoutMeaning = 1 << 4,  // Stored and read back, and nothing else.
  kUnsupported = 1 << 5,     // Unsafe to ignore, so refused unless it is off.
  kReread = 1 << 6,          // Depends on a file, so setting it is a change even to the same text.
  kHidden = 1 << 7,          // CONFIG GET finds it by its name, but by no pattern.
};
EBB_FLAGS(SettingTrait)

// One row of the table behind the config file, the command line, CONFIG and the reference.
struct Setting {
  std::string_view name;
  values::Value value;
  std::string_view summary;
  Flags<SettingTrait> traits;
  std::string_view alias;
};

// The settings that take effect, tied to the fields of `config`.
std::vector<Setting> OwnSettings(Config& config);

// Those of Redis and Valkey that are without meaning here, or unsupported.
std::vector<Setting> ForeignSettings();

}  // namespace ebb
