#pragma once

#include "base/result.h"
#include "config/settings.h"

namespace ebb {

// Builds the parts, joins them, and serves until SHUTDOWN or a signal.
Outcome<> Serve(Settings& settings);

}  // namespace ebb
