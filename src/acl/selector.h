#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/command_table.h"

namespace ebb {

// Why a request is refused. Of two, the greater came nearer to being allowed.
struct Denial {
  enum class Reason : uint8_t { kCommand, kKey, kChannel, kAuth, kCertificate };

  auto operator<=>(const Denial&) const = default;

  Reason reason;
  size_t index = 0;  // Of the word at fault.
};

// Whether the text has no white space or NUL, and so can stand unquoted in an ACL file.
bool IsOneWord(std::string_view text);
std::vector<std::string_view> SplitAtSpaces(std::string_view text);

// One set of permissions: some commands, on some keys and channels. It starts with none.
class Selector {
 public:
  static constexpr char kBadSyntax[] = "Syntax error";
  static constexpr char kUnknownName[] = "Unknown command or category name in ACL";

  Selector(const CommandTable& commands, bool all_channels);

  // Takes a rule such as +get, ~cache:* or resetchannels. An error's text has no code.
  Status Apply(std::string_view rule);

  // Requires: command.Takes(args.size()).
  std::optional<Denial> Check(const Command& command, Args args) const;
  // A pattern is allowed only if a rule gives that very pattern.
  bool AllowsChannel(std::string_view name, bool is_pattern) const;
  bool AllowsEveryKey(Flags<Access> access) const;
  bool AllowsEverything() const;

  // As ACL GETUSER gives them.
  std::string DescribeCommands() const;
  std::string DescribeKeys() const;
  std::string DescribeChannels() const;
  // Rules that give any new selector these permissions.
  std::string Describe() const;

 private:
  enum Right : uint8_t { kToRead = 1 << 0, kToWrite = 1 << 1, kBoth = kToRead | kToWrite };

  struct Pattern {
    Pattern(std::string_view glob, uint8_t granted);
    bool Matches(std::string_view name) const;
    bool Grants(uint8_t needed) const { return (rights & needed) == needed; }

    std::string text;
    size_t literal_size;  // What comes before the first wildcard.
    uint8_t rights;
  };

  static uint8_t RightsFor(Flags<Access> access);

  Status AddKeyPattern(std::string_view rule);
  Status AddChannelPattern(std::string_view glob);
  Status ApplyCommandRule(std::string rule);
  Status AllowPart(std::string_view name);
  void SetCommand(const Command& command, bool allowed);
  bool AllowsCommand(const Command& command, Args args) const;
  bool AllowsKey(std::string_view name, Flags<Access> access) const;

  const CommandTable* commands_;
  std::vector<bool> allowed_;  // By Command::id.
  // For commands that are not allowed whole.
  std::vector<std::pair<const Command*, std::string>> first_arguments_;
  // +@all or -@all, then those since that no later rule has replaced.
  std::vector<std::string> command_rules_ = {"-@all"};
  std::vector<Pattern> keys_;
  std::vector<Pattern> channels_;
  bool all_keys_ = false;  // While either of these holds, its list is empty.
  bool all_channels_;
};

}  // namespace ebb
