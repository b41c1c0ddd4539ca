#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/rule.h"

// Lifetime rules as snapshots and the journal hold them.
namespace ebb {

class Journal;
class RuleBook;

// Each snapshot of Ebb's has this aux field, even with no rule in it. One that lacks it is from a
// server that knew nothing of rules, and so says nothing about them.
inline constexpr std::string_view kRulesField = "ebb-lifetime-rules";

// A line for each, as it would follow `rule` in a config file.
std::string FormatRules(const RuleBook& rules);
// In order of prefix. Of two lines for one prefix, the later stands.
Outcome<std::vector<Rule>> ParseRules(std::string_view text);

// The one with just this prefix, or null. Requires: they are in order of prefix.
const Rule* FindRule(std::span<const Rule> rules, std::string_view prefix);

// For a rule that no RULE SET has put in force.
void JournalRule(Journal& journal, const Rule& rule);

}  // namespace ebb
