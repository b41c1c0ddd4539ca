#include "commands/families.h"

#include <absl/strings/ascii.h>

#include <span>
#include <string>

#include "base/text/format.h"
#include "dispatch/call.h"

namespace ebb {

// Each is at the foot of the file of its name.
using Rows = std::span<const Command>;
Rows AclCommands();
Rows ClientCommands();
Rows CommandCommands();
Rows ConfigCommands();
Rows BlessCommands();
Rows BloomCommands();
Rows ConnectionCommands();
Rows DebugCommands();
Rows InfoCommands();
Rows ObservingCommands();
Rows ServerCommands();
Rows ReplicationCommands();
Rows CounterCommands();
Rows DatabaseCommands();
Rows StandaloneCommands();
Rows DumpCommands();
Rows PersistenceCommands();
Rows ExpiryCommands();
Rows HashCommands();
Rows HashExpiryCommands();
Rows HashImportCommands();
Rows HashWalkCommands();
Rows SetCommands();
Rows SetExpiryCommands();
Rows SetWalkCommands();
Rows SortedSetExpiryCommands();
Rows SortedSetWalkCommands();
Rows FunctionCommands();
Rows ScriptCommands();
Rows KeyCommands();
Rows LcsCommands();
Rows LeaseCommands();
Rows RuleCommands();
Rows ListCommands();
Rows ListPopCommands();
Rows SortedSetCommands();
Rows SortedRangeCommands();
Rows SortedPopCommands();
Rows SortedMoveCommands();
Rows SortedAlgebraCommands();
Rows GeoCommands();
Rows GeoSearchCommands();
Rows BitmapCommands();
Rows HyperLogLogCommands();
Rows SortCommands();
Rows MemoryCommands();
Rows ObjectCommands();
Rows AssignmentCommands();
Rows StringCommands();
Rows PubSubCommands();
Rows TrackingCommands();
Rows TransactionCommands();

namespace streams {
Rows AddCommands();
Rows EntryCommands();
Rows GroupCommands();
Rows InfoCommands();
Rows PendingCommands();
Rows ReadCommands();
}  // namespace streams

namespace {

std::string UpperCase(std::string_view text) { return absl::AsciiStrToUpper(std::string(text)); }

Status Help(Call& call) {
  const std::string_view container = call.command.name.substr(0, call.command.name.find('|'));
  const auto subcommands = call.commands().SubcommandsOf(*call.commands().Find(container));
  call.reply.Array(1 + (2 * subcommands.size()));
  call.reply.Simple(UpperCase(container) +
                    " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
  for (const Command* row : subcommands) {
    const std::string name = UpperCase(row->name.substr(container.size() + 1));
    call.reply.Simple(Format("{}{}{}", name, row->syntax.empty() ? "" : " ", row->syntax));
    call.reply.Simple(Format("    {}", row->summary));
  }
  return {};
}

}  // namespace

CommandTable AllCommands() {
  CommandTable table(Help);
  table.Add("string", AssignmentCommands());
  table.Add("string", StringCommands());
  table.Add("string", CounterCommands());
  table.Add("string", LcsCommands());
  table.Add("string", LeaseCommands());

  table.Add("list", ListCommands());
  table.Add("list", ListPopCommands());
  table.Add("sorted-set", SortedSetCommands());
  table.Add("sorted-set", SortedRangeCommands());
  table.Add("sorted-set", SortedPopCommands());
  table.Add("sorted-set", SortedMoveCommands());
  table.Add("sorted-set", SortedAlgebraCommands());
  table.Add("geo", GeoCommands());
  table.Add("geo", GeoSearchCommands());
  table.Add("bitmap", BitmapCommands());
  table.Add("hyperloglog", HyperLogLogCommands());

  table.Add("generic", SortCommands());
  table.Add("stream", streams::AddCommands());
  table.Add("stream", streams::EntryCommands());
  table.Add("stream", streams::ReadCommands());
  table.Add("stream", streams::GroupCommands());
  table.Add("stream", streams::PendingCommands());
  table.Add("stream", streams::InfoCommands());
  table.Add("bf", BloomCommands());

  table.Add("hash", HashCommands());
  table.Add("hash", HashWalkCommands());
  table.Add("hash", HashExpiryCommands());
  table.Add("hash", HashImportCommands());
  table.Add("set", SetCommands());
  table.Add("set", SetWalkCommands());
  table.Add("set", SetExpiryCommands());
  table.Add("sorted-set", SortedSetWalkCommands());
  table.Add("sorted-set", SortedSetExpiryCommands());

  table.Add("generic", KeyCommands());
  table.Add("generic", ExpiryCommands());
  table.Add("generic", DumpCommands());
  table.Add("generic", ObjectCommands());
  table.Add("generic", BlessCommands());

  table.Add("scripting", ScriptCommands());
  table.Add("scripting", FunctionCommands());

  table.Add("connection", ConnectionCommands());
  table.Add("connection", ClientCommands());
  table.Add("connection", TrackingCommands());
  table.Add("pubsub", PubSubCommands());
  table.Add("transactions", TransactionCommands());

  table.Add("server", DatabaseCommands());
  table.Add("server", PersistenceCommands());
  table.Add("server", MemoryCommands());
  table.Add("server", RuleCommands());
  table.Add("server", AclCommands());
  table.Add("server", CommandCommands());
  table.Add("server", ConfigCommands());
  table.Add("server", DebugCommands());
  table.Add("server", InfoCommands());
  table.Add("server", ObservingCommands());
  table.Add("server", ReplicationCommands());
  table.Add("server", ServerCommands());
  table.Add("server", StandaloneCommands());
  return table;
}

}  // namespace ebb
