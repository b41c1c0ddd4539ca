#pragma once

#include "base/result.h"
#include "config/settings.h"

namespace ebb {

// Builds the parts, joins them, and serves until SHUTDOWN or a signal.
Outcome<> Serve(Settings& settings);

// Loads a snapshot or a log as a server would, and says what it holds.
Outcome<std::string> CheckFile(Settings& settings, const std::string& path);

}  // namespace ebb
