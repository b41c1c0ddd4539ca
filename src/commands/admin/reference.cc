#include "commands/admin/reference.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <map>

#include "base/text/format.h"
#include "catalog/flag_names.h"

namespace ebb {
namespace {

std::string TableRow(const Command& command) {
  std::string usage =
      absl::StrReplaceAll(absl::AsciiStrToUpper(std::string(command.name)), {{"|", " "}});
  if (!command.syntax.empty())
    usage += ' ' + absl::StrReplaceAll(std::string(command.syntax), {{"|", "\\|"}});
  return Format("| `{}` | {} | {} |\n", usage, command.summary,
                Join(NamesOf(command.categories()), ", "));
}

}  // namespace

std::string CommandReference(const CommandTable& table) {
  std::map<std::string_view, std::map<std::string_view, const Command*>> groups;
  for (const Command& command : table.rows()) {
    if (command.run && !command.name.ends_with("|help"))
      groups[command.group][command.name] = &command;
  }
  std::string page =
      "# Commands\n\n"
      "This page is the output of `ebb-server --help commands`; `make docs` brings it up to date.\n"
      "A command with subcommands also has `HELP`.\n";
  for (const auto& [group, commands] : groups) {
    page +=
        Format("\n## {}\n\n| Command | What it does | ACL categories |\n|---|---|---|\n", group);
    for (const auto& [name, command] : commands) page += TableRow(*command);
  }
  return page;
}

}  // namespace ebb
