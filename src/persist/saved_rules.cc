#include "persist/saved_rules.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "base/text/format.h"
#include "base/text/words.h"
#include "keyspace/journal.h"
#include "rules/rule_book.h"

namespace ebb {
namespace {

Outcome<> ParseLine(std::string_view line, std::vector<Rule>& rules) {
  const std::optional<std::vector<std::string>> words = SplitWords(line);
  if (!words) return Problem("unbalanced quotes");
  return PutRule(rules,
                 EBB_TRY(Rule::Parse(std::ranges::to<std::vector<std::string_view>>(*words))));
}

}  // namespace

std::string FormatRules(const RuleBook& rules) {
  std::string text;
  for (const Rule& rule : rules.all())
    text += Join(rule.Words() | std::views::transform(QuoteIfNeeded), " ") + '\n';
  return text;
}

Outcome<std::vector<Rule>> ParseRules(std::string_view text) {
  std::vector<Rule> rules;
  for (size_t number = 0; const std::string_view line : SplitLines(text)) {
    ++number;
    if (const Outcome<> parsed = ParseLine(line, rules); !parsed)
      return Problem(Format("its lifetime rule {} is damaged: {}", number, parsed.error()));
  }
  return rules;
}

const Rule* FindRule(std::span<const Rule> rules, std::string_view prefix) {
  const auto place = std::ranges::lower_bound(rules, prefix, {}, &Rule::prefix);
  return place != rules.end() && place->prefix == prefix ? &*place : nullptr;
}

void JournalRule(Journal& journal, const Rule& rule) {
  const std::vector<std::string> words = rule.Words();
  std::vector<std::string_view> record = {"RULE", "SET"};
  record.append_range(words);
  journal.Append(std::nullopt, Args(record));
}

}  // namespace ebb
