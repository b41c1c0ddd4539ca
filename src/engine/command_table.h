#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/command.h"

namespace ebb {

// Every command, by name. Filled before the server starts, and then safe on any thread.
class CommandTable {
 public:
  CommandTable() = default;
  CommandTable(const CommandTable&) = delete;
  CommandTable& operator=(const CommandTable&) = delete;
  CommandTable(CommandTable&&) noexcept = default;
  CommandTable& operator=(CommandTable&&) noexcept = default;
  ~CommandTable() = default;

  // `group` is as COMMAND DOCS gives it. A container also gets a HELP subcommand, made from its
  // rows.
  void Add(std::string_view group, std::span<const Command> rows);

  // The row that a request runs: the subcommand, where there are any and the request names one.
  // Null if it is unknown. Requires: !args.empty().
  const Command* Resolve(Args args) const;
  // By full name, such as "config|get", in any letter case.
  const Command* Find(std::string_view name) const;

  // In order of id, subcommands included.
  const std::deque<Command>& rows() const { return rows_; }
  std::span<const Command* const> SubcommandsOf(const Command& command) const {
    return subcommands_[command.id];
  }

 private:
  static constexpr size_t kIndexSize = 2048;

  const Command& Insert(std::string_view group, const Command& row);
  size_t PlaceOf(std::string_view name) const;
  const Command* FindSubcommand(const Command& container, std::string_view name) const;

  std::deque<Command> rows_;
  std::vector<std::vector<const Command*>> subcommands_;  // By id.
  std::deque<std::string> help_names_;
  std::vector<const Command*> index_{kIndexSize};  // Open addressing; no subcommands.
};

}  // namespace ebb
