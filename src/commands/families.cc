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
Rows ListCommands();
Rows ListPopCommands();
Rows BitmapCommands();
Rows HyperLogLogCommands();
Rows SortCommands();
Rows MemoryCommands();
Rows ObjectCommands();
Rows AssignmentCommands();
Rows StringCommands();

namespace streams {
Rows AddCommands();
Rows EntryCommands();
Rows GroupCommands();
Rows InfoCommands();
Rows PendingCommands();
Rows ReadCommands();
}  // namespace streams

CommandTable AllCommands() {
  CommandTable table;
  table.Add("string", AssignmentCommands());
  table.Add("string", StringCommands());
  table.Add("string", CounterCommands());
  table.Add("string", LcsCommands());

  table.Add("list", ListCommands());
  table.Add("list", ListPopCommands());
  table.Add("bitmap", BitmapCommands());
  table.Add("hyperloglog", HyperLogLogCommands());

  table.Add("generic", SortCommands());
  table.Add("stream", streams::AddCommands());
  table.Add("stream", streams::EntryCommands());
  table.Add("stream", streams::ReadCommands());
  table.Add("stream", streams::GroupCommands());
  table.Add("stream", streams::PendingCommands());
  table.Add("stream", streams::InfoCommands());

  table.Add("generic", KeyCommands());
  table.Add("generic", ExpiryCommands());
  table.Add("generic", ObjectCommands());

  table.Add("connection", ConnectionCommands());

  table.Add("server", DatabaseCommands());
  table.Add("server", MemoryCommands());
  return table;
}

}  // namespace ebb
