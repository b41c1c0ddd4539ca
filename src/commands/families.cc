#include "commands/families.h"

#include <span>

namespace ebb {

// Each is at the foot of the file of its name.
using Rows = std::span<const Command>;
Rows ConnectionCommands();
Rows CounterCommands();
Rows DatabaseCommands();
Rows ExpiryCommands();
Rows KeyCommands();
Rows LcsCommands();
Rows ObjectCommands();
Rows AssignmentCommands();
Rows StringCommands();

CommandTable AllCommands() {
  CommandTable table;
  table.Add("string", AssignmentCommands());
  table.Add("string", StringCommands());
  table.Add("string", CounterCommands());
  table.Add("string", LcsCommands());

  table.Add("generic", KeyCommands());
  table.Add("generic", ExpiryCommands());
  table.Add("generic", ObjectCommands());

  table.Add("connection", ConnectionCommands());

  table.Add("server", DatabaseCommands());
  return table;
}

}  // namespace ebb
