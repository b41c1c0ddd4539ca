#pragma once

#include "engine/command_table.h"

namespace ebb {

CommandTable AllCommands();

}  // namespace ebb
