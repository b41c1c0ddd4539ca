#include "acl/selector.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/text/format.h"
#include "base/text/glob.h"
#include "catalog/absent_commands.h"
#include "catalog/flag_names.h"

namespace ebb {
namespace {

constexpr std::string_view kSpaces = " \t\n\v\f\r";

}  // namespace

bool IsOneWord(std::string_view text) {
  return text.find_first_of(kSpaces) == std::string_view::npos && !text.contains('\0');
}

std::vector<std::string_view> SplitAtSpaces(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t at = 0; (at = text.find_first_not_of(kSpaces, at)) != std::string_view::npos;) {
    words.push_back(text.substr(at, text.find_first_of(kSpaces, at) - at));
    at += words.back().size();
  }
  return words;
}

Selector::Pattern::Pattern(std::string_view glob, uint8_t granted)
    : text(glob),
      literal_size(std::min(glob.find_first_of("*?[\\"), glob.size())),
      rights(granted) {}

// The usual pattern, a prefix and a star, takes one comparison.
bool Selector::Pattern::Matches(std::string_view name) const {
  const std::string_view glob = text;
  if (!name.starts_with(glob.substr(0, literal_size))) return false;
  const std::string_view rest = glob.substr(literal_size);
  return rest == "*" || GlobMatches(rest, name.substr(literal_size));
}

Selector::Selector(const CommandTable& commands, bool all_channels)
    : commands_(&commands), allowed_(commands.rows().size()), all_channels_(all_channels) {}

Status Selector::Apply(std::string_view rule) {
  const auto is = [rule](std::string_view keyword) { return EqualsIgnoringCase(rule, keyword); };
  if (is("allcommands")) return ApplyCommandRule("+@all");
  if (is("nocommands")) return ApplyCommandRule("-@all");
  if (is("allkeys") || is("~*") || is("resetkeys")) {
    all_keys_ = !is("resetkeys");
    keys_.clear();
    return {};
  }
  if (is("allchannels") || is("&*") || is("resetchannels")) {
    all_channels_ = !is("resetchannels");
    channels_.clear();
    return {};
  }
  if (rule.starts_with('~') || rule.starts_with('%')) return AddKeyPattern(rule);
  if (rule.starts_with('&')) return AddChannelPattern(rule.substr(1));
  if (rule.starts_with('+') || rule.starts_with('-'))
    return ApplyCommandRule(absl::AsciiStrToLower(std::string(rule)));
  return Fail(kBadSyntax);
}

Status Selector::AddKeyPattern(std::string_view rule) {
  if (all_keys_) {
    return Fail(
        "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not "
        "have any effect. Try 'resetkeys' to start with an empty list of patterns");
  }
  const size_t tilde = rule.find('~');
  const std::string_view letters = tilde == 0 ? "rw" : rule.substr(1, tilde - 1);
  const std::string_view glob = tilde == std::string_view::npos ? "" : rule.substr(tilde + 1);
  if (letters.empty() || letters.find_first_not_of("rRwW") != std::string_view::npos ||
      !IsOneWord(glob)) {
    return Fail(kBadSyntax);
  }
  uint8_t rights = 0;
  for (const char letter : letters) rights |= ToLower(letter) == 'r' ? kToRead : kToWrite;

  const auto known = std::ranges::find(keys_, glob, &Pattern::text);
  if (known == keys_.end()) keys_.emplace_back(glob, rights);
  else known->rights |= rights;
  return {};
}

Status Selector::AddChannelPattern(std::string_view glob) {
  if (all_channels_) {
    return Fail(
        "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does "
        "not have any effect. Try 'resetchannels' to start with an empty list of channels");
  }
  if (!IsOneWord(glob)) return Fail(kBadSyntax);
  if (!AllowsChannel(glob, /*is_pattern=*/true)) channels_.emplace_back(glob, kBoth);
  return {};
}

Status Selector::ApplyCommandRule(std::string rule) {
  const bool allow = rule.front() == '+';
  const std::string name = rule.substr(1);
  if (name == "@all") {
    allowed_.assign(allowed_.size(), allow);
    first_arguments_.clear();
    command_rules_.clear();
  } else if (name.starts_with('@')) {
    const Flags<Acl> category = FindCategory(name.substr(1));
    if (category.empty()) return Fail(kUnknownName);
    for (const Command& command : commands_->rows()) {
      if (command.categories().HasAny(category)) SetCommand(command, allow);
    }
  } else if (const Command* command = commands_->Find(name)) {
    SetCommand(*command, allow);
  } else if (!IsAbsentCommand(name)) {
    if (!allow) return Fail(kUnknownName);
    EBB_TRY(AllowPart(name));
  }

  const std::string parts = name + '|';
  std::erase_if(command_rules_, [&](std::string_view earlier) {
    return earlier.substr(1) == name || earlier.substr(1).starts_with(parts);
  });
  command_rules_.push_back(std::move(rule));
  return {};
}

// Takes "select|0": a command that has no subcommands, and its first argument.
Status Selector::AllowPart(std::string_view name) {
  const size_t bar = name.rfind('|');
  const Command* command =
      bar == std::string_view::npos ? nullptr : commands_->Find(name.substr(0, bar));
  if (command == nullptr) return Fail(kUnknownName);
  if (name.find('|') != bar) return Fail("Allowing first-arg of a subcommand is not supported");
  std::pair part(command, std::string(name.substr(bar + 1)));
  if (part.second.empty()) return Fail(kBadSyntax);
  // Where Redis has subcommands, HELP is among them, and a word that is not is a misspelling.
  if (!commands_->SubcommandsOf(*command).empty() ||
      IsAbsentCommand(Format("{}|help", command->name))) {
    return Fail(kUnknownName);
  }
  if (!IsOneWord(part.second)) return Fail(kBadSyntax);
  if (std::ranges::count(first_arguments_, part) == 0) first_arguments_.push_back(std::move(part));
  return {};
}

void Selector::SetCommand(const Command& command, bool allowed) {
  allowed_[command.id] = allowed;
  for (const Command* subcommand : commands_->SubcommandsOf(command))
    allowed_[subcommand->id] = allowed;
  std::erase_if(first_arguments_, [&](const auto& part) { return part.first == &command; });
}

std::optional<Denial> Selector::Check(const Command& command, Args args) const {
  using enum Denial::Reason;
  if (!AllowsCommand(command, args)) return Denial{kCommand};
  if (!all_keys_) {
    size_t refused = 0;
    command.ForEachKey(args, [&](size_t index, Flags<Access> access) {
      if (refused == 0 && !AllowsKey(args[index], access)) refused = index;
    });
    if (refused != 0) return Denial{kKey, refused};
  }
  if (command.channels != Channels::kNone) {
    const size_t end = command.channels == Channels::kFirst ? 2 : args.size();
    for (size_t index = 1; index < end; ++index) {
      if (!AllowsChannel(args[index], command.channels == Channels::kPatterns))
        return Denial{kChannel, index};
    }
  }
  return std::nullopt;
}

bool Selector::AllowsCommand(const Command& command, Args args) const {
  if (allowed_[command.id] || command.flags.HasAny(kNoAuth)) [[likely]]
    return true;
  return args.size() > 1 && std::ranges::any_of(first_arguments_, [&](const auto& part) {
           return part.first == &command && EqualsIgnoringCase(args[1], part.second);
         });
}

// A command that only looks at a key's size, type or existence needs either right.
uint8_t Selector::RightsFor(Flags<Access> access) {
  using enum Access;
  return (access.HasAny(kAccess | kCompare) ? kToRead : 0) |
         (access.HasAny(kUpdate | kInsert | kDelete) ? kToWrite : 0);
}

bool Selector::AllowsKey(std::string_view name, Flags<Access> access) const {
  const uint8_t needed = RightsFor(access);
  return access.HasAny(Access::kNotKey) || std::ranges::any_of(keys_, [&](const Pattern& pattern) {
           return pattern.Grants(needed) && pattern.Matches(name);
         });
}

bool Selector::AllowsChannel(std::string_view name, bool is_pattern) const {
  return all_channels_ || std::ranges::any_of(channels_, [&](const Pattern& pattern) {
           return is_pattern ? pattern.text == name : pattern.Matches(name);
         });
}

bool Selector::AllowsEveryKey(Flags<Access> access) const {
  return all_keys_ || std::ranges::any_of(keys_, [&](const Pattern& pattern) {
           return pattern.text == "*" && pattern.Grants(RightsFor(access));
         });
}

bool Selector::AllowsEverything() const {
  return all_channels_ && AllowsEveryKey(use::kReadAndUpdate) &&
         std::ranges::count(allowed_, false) == 0;
}

std::string Selector::DescribeCommands() const { return Join(command_rules_, " "); }

std::string Selector::DescribeKeys() const {
  if (all_keys_) return "~*";
  std::vector<std::string> rules;
  for (const Pattern& pattern : keys_) {
    const char* rights = "";
    if (pattern.rights != kBoth) rights = pattern.rights == kToRead ? "%R" : "%W";
    else if (pattern.text == "*" && keys_.size() > 1) rights = "%RW";  // ~* stands only alone.
    rules.push_back(Format("{}~{}", rights, pattern.text));
  }
  return Join(rules, " ");
}

std::string Selector::DescribeChannels() const {
  if (all_channels_) return "&*";
  std::string rules;
  for (const Pattern& pattern : channels_) rules += (rules.empty() ? "&" : " &") + pattern.text;
  return rules;
}

std::string Selector::Describe() const {
  std::vector<std::string> parts = {DescribeKeys(), all_channels_ ? "" : "resetchannels",
                                    DescribeChannels(), DescribeCommands()};
  std::erase(parts, "");
  return Join(parts, " ");
}

}  // namespace ebb
