#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/settings.h"

namespace ebb {

struct Invocation {
  enum class Action : uint8_t {
    kServe,
    kHelp,
    kVersion,
    kCommandReference,
    kSettingReference,
    kCheck
  };

  Action action = Action::kServe;
  std::string file_to_check;
};

// Reads `[file] [--name value ...] [-]`, which lacks the program's name. The file is loaded first,
// then standard input, then the options.
Outcome<Invocation> ParseCommandLine(std::span<const std::string_view> arguments,
                                     Settings& settings);

std::string HelpText();
std::string VersionText();

}  // namespace ebb
