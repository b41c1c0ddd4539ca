#include "catalog/command_table.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cassert>
#include <map>

#include "base/text/format.h"
#include "base/text/words.h"
#include "catalog/absent_commands.h"

namespace ebb {
namespace {

std::string_view ContainerName(std::string_view name) { return name.substr(0, name.find('|')); }
std::string_view SubcommandName(std::string_view name) { return name.substr(name.find('|') + 1); }

}  // namespace

void CommandTable::Add(std::string_view group, std::span<const Command> rows) {
  for (const Command& row : rows) {
    assert(Find(row.name) == nullptr);
    const Command& added = Insert(group, row);
    if (ContainerName(row.name) == row.name) {
      true_names_.Add({row.name, &added});
      offered_names_.Add({row.name, &added});
      continue;
    }
    const Command& container = *Find(ContainerName(row.name));
    if (SubcommandsOf(container).empty()) {
      const Command& help =
          Insert(group, {.name = made_names_.emplace_back(Format("{}|help", container.name)),
                         .run = help_,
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

Outcome<> CommandTable::Rename(std::span<const std::vector<std::string>> pairs) {
  std::map<std::string, const Command*> offered;
  for (const Command& row : rows_) {
    if (!row.name.contains('|')) offered.emplace(row.name, &row);
  }
  for (const std::vector<std::string>& pair : pairs) {
    const std::string old_name = absl::AsciiStrToLower(pair[0]);
    const auto renamed = offered.extract(old_name);
    if (renamed.empty() && IsAbsentCommand(old_name)) continue;
    if (renamed.empty()) return Problem("rename-command: there is no command " + Quote(pair[0]));
    if (pair[1].empty()) {
      disabled_.push_back(renamed.mapped());
    } else if (!offered.emplace(absl::AsciiStrToLower(pair[1]), renamed.mapped()).second) {
      return Problem(Format("rename-command: the new name of {} is taken", Quote(pair[0])));
    }
  }
  offered_names_ = {};
  for (const auto& [name, command] : offered) {
    const bool is_new = name != command->name;
    offered_names_.Add({is_new ? made_names_.emplace_back(name) : command->name, command, is_new});
  }
  return {};
}

const Command* CommandTable::Resolve(Args args, Naming naming) const {
  return RowFor(NameIn(naming, args[0]).command, args);
}

const Command* CommandTable::ResolveToRun(std::span<std::string_view> words, Naming naming) const {
  const Name& name = NameIn(naming, words[0]);
  const Command* command = RowFor(name.command, Args(words));
  if (name.is_new && command != nullptr) [[unlikely]]
    words[0] = name.command->name;
  return command;
}

const Command* CommandTable::Find(std::string_view name) const { return FindIn(true_names_, name); }

const Command* CommandTable::FindOffered(std::string_view name) const {
  return FindIn(offered_names_, name);
}

bool CommandTable::IsDisabled(const Command& command) const {
  return std::ranges::contains(disabled_, ContainerName(command.name), &Command::name);
}

const CommandTable::Name& CommandTable::NameIn(Naming naming, std::string_view text) const {
  if (naming == Naming::kJournal) [[unlikely]] {
    if (const Name& name = true_names_[text]; name.command != nullptr) return name;
  }
  return offered_names_[text];
}

const Command* CommandTable::RowFor(const Command* command, Args args) const {
  if (command == nullptr || args.size() == 1 || SubcommandsOf(*command).empty()) return command;
  return FindSubcommand(*command, args[1]);
}

const Command* CommandTable::FindIn(const Index& index, std::string_view name) const {
  const Command* command = index[ContainerName(name)].command;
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
size_t CommandTable::Index::PlaceOf(std::string_view text) const {
  size_t place = text.size();
  if (!text.empty()) {
    for (const char letter : {text.front(), text[text.size() / 2], text.back()}) {
      place = (place * 37) + (letter & 0x1f);
    }
  }
  for (;; ++place) {
    const Name& name = names_[place %= kSize];
    if (name.command == nullptr || EqualsIgnoringCase(text, name.text)) return place;
  }
}

const Command* CommandTable::FindSubcommand(const Command& container, std::string_view name) const {
  for (const Command* row : SubcommandsOf(container)) {
    if (EqualsIgnoringCase(name, row->name.substr(container.name.size() + 1))) return row;
  }
  return nullptr;
}

}  // namespace ebb
