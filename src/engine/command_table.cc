#include "engine/command_table.h"

#include <absl/strings/ascii.h>

#include <cassert>

#include "base/format.h"
#include "engine/call.h"
#include "engine/engine.h"

namespace ebb {
namespace {

std::string_view ContainerName(std::string_view name) { return name.substr(0, name.find('|')); }
std::string_view SubcommandName(std::string_view name) { return name.substr(name.find('|') + 1); }

std::string Upper(std::string_view text) { return absl::AsciiStrToUpper(std::string(text)); }

Status Help(Call& call) {
  const CommandTable& table = call.engine.commands;
  const Command& container = *table.Find(ContainerName(call.command.name));
  const std::span<const Command* const> subcommands = table.SubcommandsOf(container);
  call.reply.Array(1 + (2 * subcommands.size()));
  call.reply.Simple(Upper(container.name) +
                    " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
  for (const Command* row : subcommands) {
    const char* gap = row->syntax.empty() ? "" : " ";
    call.reply.Simple(Format("{}{}{}", Upper(SubcommandName(row->name)), gap, row->syntax));
    call.reply.Simple(Format("    {}", row->summary));
  }
  return {};
}

}  // namespace

void CommandTable::Add(std::string_view group, std::span<const Command> rows) {
  for (const Command& row : rows) {
    assert(Find(row.name) == nullptr);
    const Command& added = Insert(group, row);
    if (ContainerName(row.name) == row.name) {
      index_[PlaceOf(row.name)] = &added;
      continue;
    }
    const Command& container = *Find(ContainerName(row.name));
    if (SubcommandsOf(container).empty()) {
      const Command& help =
          Insert(group, {.name = help_names_.emplace_back(Format("{}|help", container.name)),
                         .run = Help,
                         .arity = 2,
                         .flags = kLoading | kStale,
                         .acl = row.acl,
                         .summary = "Lists the subcommands."});
      subcommands_[container.id].push_back(&help);
    }
    auto& siblings = subcommands_[container.id];
    siblings.insert(siblings.end() - 1, &added);
  }
}

const Command* CommandTable::Resolve(Args args) const {
  const Command* command = index_[PlaceOf(args[0])];
  if (command == nullptr || args.size() == 1 || SubcommandsOf(*command).empty()) return command;
  return FindSubcommand(*command, args[1]);
}

const Command* CommandTable::Find(std::string_view name) const {
  const Command* command = index_[PlaceOf(ContainerName(name))];
  if (command == nullptr || ContainerName(name) == name) return command;
  return FindSubcommand(*command, SubcommandName(name));
}

const Command& CommandTable::Insert(std::string_view group, const Command& row) {
  Command& added = rows_.emplace_back(row);
  added.group = group;
  added.id = subcommands_.size();
  subcommands_.emplace_back();
  return added;
}

// Where the name is in the index, or the vacancy where it would go.
size_t CommandTable::PlaceOf(std::string_view name) const {
  size_t place = name.size();
  if (!name.empty()) {
    for (const char letter : {name.front(), name[name.size() / 2], name.back()}) {
      place = (place * 37) + (letter & 0x1f);
    }
  }
  for (;; ++place) {
    const Command* command = index_[place %= kIndexSize];
    if (command == nullptr || EqualsIgnoringCase(name, command->name)) return place;
  }
}

const Command* CommandTable::FindSubcommand(const Command& container, std::string_view name) const {
  for (const Command* row : SubcommandsOf(container)) {
    if (EqualsIgnoringCase(name, row->name.substr(container.name.size() + 1))) return row;
  }
  return nullptr;
}

}  // namespace ebb
