#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "catalog/command.h"

namespace ebb {

// Whose names a request uses, where `rename-command` has changed some.
enum class Naming : bool {
  kClient,   // The names that it left or gave.
  kJournal,  // The true names, and failing those the new ones, which Redis writes to its log.
};

// Every command, by name. Filled before the server starts, and then safe on any thread.
class CommandTable {
 public:
  // `help` runs the HELP subcommands.
  explicit CommandTable(Handler help = {}) : help_(help) {}
  CommandTable(const CommandTable&) = delete;
  CommandTable& operator=(const CommandTable&) = delete;
  CommandTable(CommandTable&&) noexcept = default;
  CommandTable& operator=(CommandTable&&) noexcept = default;
  ~CommandTable() = default;

  // `group` is as COMMAND DOCS gives it. A container also gets a HELP subcommand, made from its
  // rows.
  void Add(std::string_view group, std::span<const Command> rows);

  // Applies each pair of a name and its new one, in order. An empty new name disables the command.
  Outcome<> Rename(std::span<const std::vector<std::string>> pairs);

  // The row that a request runs: the subcommand, where there are any and the request names one.
  // Null if it is unknown. Requires: !args.empty().
  const Command* Resolve(Args args, Naming naming = Naming::kClient) const;
  // The same, for a request that is about to run. A new name is replaced by the true one, so that
  // no journal, replica or monitor gets it.
  const Command* ResolveToRun(std::span<std::string_view> words, Naming naming) const;
  // By true and full name, such as "config|get", in any letter case.
  const Command* Find(std::string_view name) const;
  // As a client would name it.
  const Command* FindOffered(std::string_view name) const;
  bool IsDisabled(const Command& command) const;

  // In order of id, subcommands included.
  const std::deque<Command>& rows() const { return rows_; }
  std::span<const Command* const> SubcommandsOf(const Command& command) const {
    return subcommands_[command.id];
  }

 private:
  struct Name {
    std::string_view text;
    const Command* command = nullptr;  // Null in a vacancy.
    bool is_new = false;
  };
  // Open addressing; no subcommands.
  class Index {
   public:
    void Add(const Name& name) { names_[PlaceOf(name.text)] = name; }
    const Name& operator[](std::string_view text) const { return names_[PlaceOf(text)]; }

   private:
    static constexpr size_t kSize = 2048;

    size_t PlaceOf(std::string_view text) const;

    std::vector<Name> names_{kSize};
  };

  const Command& Insert(std::string_view group, const Command& row);
  const Name& NameIn(Naming naming, std::string_view text) const;
  const Command* RowFor(const Command* command, Args args) const;
  const Command* FindIn(const Index& index, std::string_view name) const;
  const Command* FindSubcommand(const Command& container, std::string_view name) const;

  Handler help_;
  std::deque<Command> rows_;
  std::vector<std::vector<const Command*>> subcommands_;  // By id.
  std::deque<std::string> made_names_;
  Index true_names_;
  Index offered_names_;
  std::vector<const Command*> disabled_;
};

}  // namespace ebb
