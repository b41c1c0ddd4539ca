#include "acl/roster.h"

#include "base/text/format.h"
#include "base/text/words.h"

namespace ebb {
namespace {

// A message may end up on a terminal.
std::string Printable(std::string_view word) {
  const std::string quoted = Quote(word);
  return quoted.substr(1, quoted.size() - 2);
}

// `words` are a name and its rules.
Outcome<> Declare(Args words, const RuleContext& context, Roster& roster) {
  const std::string_view name = words.Take();
  if (const Status valid = CheckUserName(name); !valid) return Problem(valid.error().text);
  const auto [place, is_new] = roster.try_emplace(std::string(name), name, context);
  if (!is_new) return Problem(Format("Duplicate user '{}' found", Printable(name)));

  const auto applied = place->second.Apply(words, context);
  if (applied) return {};
  const auto& [why, rule] = applied.error();
  // Any other faulty rule may be a password that lacks its sign.
  if (why != std::string_view(Selector::kUnknownName)) return Problem(why);
  return Problem(Format("Error in applying operation '{}': {}", Printable(rule), why));
}

}  // namespace

Status CheckUserName(std::string_view name) {
  if (name.empty()) return Fail("Usernames can't be empty");
  if (!IsOneWord(name)) return Fail("Usernames can't contain spaces or null characters");
  return {};
}

Outcome<Roster> ParseAclFile(std::string_view text, std::string_view origin,
                             const RuleContext& context) {
  constexpr size_t kMostFaults = 10;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Roster roster;
  std::vector<std::string> faults;
  size_t number = 0;
  for (const std::string_view line : SplitLines(text)) {
    ++number;
    const std::vector<std::string_view> all = SplitAtSpaces(line);
    Args words(all);
    if (words.empty() || words.front().starts_with('#')) continue;
    if (!words.Eat("user", 1)) {
      faults.push_back(
          Format("{}:{} should start with user keyword followed by the username", origin, number));
    } else if (const Outcome<> declared = Declare(words, context, roster); !declared) {
      faults.push_back(Format("{}:{}: {}", origin, number, declared.error()));
    }
    if (faults.size() == kMostFaults) break;
  }
  if (!faults.empty()) return Problem(Join(faults, ". "));
  return roster;
}

Outcome<Roster> ParseUserLines(std::span<const std::vector<std::string>> lines,
                               const RuleContext& context) {
  Roster roster;
  for (const std::vector<std::string>& line : lines) {
    const std::vector<std::string_view> words(line.begin(), line.end());
    if (const Outcome<> declared = Declare(Args(words), context, roster); !declared) {
      return Problem(
          Format("Error in user declaration {}: {}", Quote(line.front()), declared.error()));
    }
  }
  return roster;
}

}  // namespace ebb
