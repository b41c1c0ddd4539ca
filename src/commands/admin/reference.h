#pragma once

#include <string>

#include "engine/command_table.h"

namespace ebb {

// docs/commands.md.
std::string CommandReference(const CommandTable& table);

}  // namespace ebb
