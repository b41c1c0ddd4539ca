#pragma once

#include <string_view>

namespace ebb {

// Whether Redis 8.8 has this command or "command|subcommand", and Ebb lacks it. A rule may name
// one, to no effect, so that an ACL file written for Redis loads. Requires: lower case.
bool IsAbsentCommand(std::string_view name);

}  // namespace ebb
