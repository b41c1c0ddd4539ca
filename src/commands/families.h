#pragma once

#include "catalog/command_table.h"

namespace ebb {

CommandTable AllCommands();

}  // namespace ebb
