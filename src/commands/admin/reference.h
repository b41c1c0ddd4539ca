#pragma once

#include <string>

#include "catalog/command_table.h"

namespace ebb {

// docs/commands.md.
std::string CommandReference(const CommandTable& table);

}  // namespace ebb
