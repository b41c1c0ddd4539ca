#include "config/rule.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/text/format.h"
#include "base/text/letter_case.h"
#include "base/text/numbers.h"
#include "base/text/words.h"

namespace ebb {
namespace {

using WordSpan = std::span<const std::string_view>;

constexpr size_t kLongestName = 1024;
constexpr std::array<std::string_view, 5> kOptionsWithOperand = {"TTL", "MAXTTL", "JITTER", "FEED",
                                                                 "MAXLEN"};

struct Unit {
  std::string_view name;
  int64_t millis;
};
constexpr std::array<Unit, 5> kUnits = {
    {{"d", 86'400'000}, {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
constexpr int64_t kLongestDuration = 36'500 * kUnits.front().millis;

std::string Echo(std::string_view word) { return Quote(word.substr(0, 64)); }

Outcome<int64_t> ParseDuration(std::string_view option, std::string_view word) {
  const size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
  const auto unit = std::ranges::find_if(
      kUnits, [&](const Unit& each) { return EqualsIgnoringCase(word.substr(digits), each.name); });
  if (digits == 0 || unit == kUnits.end()) {
    return Problem(Format("{} needs a whole number with a unit (ms, s, m, h or d), not {}", option,
                          Echo(word)));
  }
  const uint64_t count = ParseUnsigned(word.substr(0, digits)).value_or(0);
  if (count == 0 || std::cmp_greater(count, kLongestDuration / unit->millis))
    return Problem(Format("{} must be from 1ms to 36500d", option));
  return static_cast<int64_t>(count) * unit->millis;
}

std::string FormatDuration(int64_t millis) {
  const Unit& unit =
      *std::ranges::find_if(kUnits, [&](const Unit& each) { return millis % each.millis == 0; });
  return Format("{}{}", millis / unit.millis, unit.name);
}

Outcome<int64_t> ParsePercent(std::string_view word) {
  const int64_t percent =
      ParseInt(word.substr(0, word.size() - (word.ends_with('%') ? 1 : 0))).value_or(-1);
  if (percent < 0 || percent > 100)
    return Problem("JITTER needs a whole percentage from 0 to 100, not " + Echo(word));
  return percent;
}

Outcome<int64_t> ParseLength(std::string_view word) {
  const int64_t length = ParseInt(word).value_or(0);
  if (length < 1) return Problem("MAXLEN needs a positive integer, not " + Echo(word));
  return length;
}

Outcome<std::string> ParseName(std::string_view what, std::string_view word) {
  if (word.size() > kLongestName)
    return Problem(Format("{} may have at most {} bytes", what, kLongestName));
  return std::string(word);
}

// Takes the option's operand, if it has one, from the front of `rest`.
Outcome<> ReadRuleOption(const std::string& option, WordSpan& rest, Rule& rule) {
  if (option == "SLIDING" || option == "PROTECT") {
    (option == "SLIDING" ? rule.sliding : rule.protect) = true;
    return {};
  }
  if (std::ranges::count(kOptionsWithOperand, option) == 0)
    return Problem("unknown rule option " + Echo(option));
  if (rest.empty()) return Problem(option + " needs a value");
  const std::string_view word = std::exchange(rest, rest.subspan(1)).front();
  if (option == "TTL") rule.ttl_ms = EBB_TRY(ParseDuration(option, word));
  else if (option == "MAXTTL") rule.max_ttl_ms = EBB_TRY(ParseDuration(option, word));
  else if (option == "JITTER") rule.jitter_percent = EBB_TRY(ParsePercent(word));
  else if (option == "FEED") rule.feed = EBB_TRY(ParseName("a feed's name", word));
  else rule.feed_max_length = EBB_TRY(ParseLength(word));
  return {};
}

}  // namespace

Outcome<Rule> Rule::Parse(WordSpan words) {
  if (words.size() < 2) return Problem("a rule needs a prefix and at least one option");
  Rule rule;
  rule.prefix = EBB_TRY(ParseName("a prefix", words.front()));
  if (rule.prefix.ends_with('*')) {
    return Problem(Format("a prefix is plain text, not a pattern: write {}, with no *",
                          Echo(words.front().substr(0, rule.prefix.find_last_not_of('*') + 1))));
  }
  std::set<std::string> seen;
  for (WordSpan rest = words.subspan(1); !rest.empty();) {
    const std::string option = absl::AsciiStrToUpper(std::string(rest.front().substr(0, 64)));
    rest = rest.subspan(1);
    if (!seen.insert(option).second) return Problem(option + " is given twice");
    EBB_TRY(ReadRuleOption(option, rest, rule));
  }
  if (rule.sliding && rule.ttl_ms == 0) return Problem("SLIDING needs a TTL");
  if (rule.max_ttl_ms != 0 && rule.ttl_ms > rule.max_ttl_ms) return Problem("TTL is above MAXTTL");
  if (rule.feed_max_length != 0 && !rule.feed) return Problem("MAXLEN needs a FEED");
  return rule;
}

std::vector<std::string> Rule::Words() const {
  std::vector<std::string> words = {prefix};
  const auto add = [&words](auto... more) { (words.emplace_back(std::move(more)), ...); };
  if (ttl_ms != 0) add("ttl", FormatDuration(ttl_ms));
  if (max_ttl_ms != 0) add("maxttl", FormatDuration(max_ttl_ms));
  if (sliding) add("sliding");
  if (protect) add("protect");
  if (feed) add("feed", *feed);
  if (feed_max_length != 0) add("maxlen", std::to_string(feed_max_length));
  // A rule that does nothing still needs an option.
  if (jitter_percent != 0 || words.size() == 1) add("jitter", std::to_string(jitter_percent));
  return words;
}

Outcome<> CheckRoomForRule(size_t count) {
  if (count >= kMostRules) return Problem(Format("there may be at most {} rules", kMostRules));
  return {};
}

Outcome<> PutRule(std::vector<Rule>& rules, Rule rule) {
  const auto place = std::ranges::lower_bound(rules, rule.prefix, {}, &Rule::prefix);
  if (place != rules.end() && place->prefix == rule.prefix) {
    *place = std::move(rule);
    return {};
  }
  EBB_TRY(CheckRoomForRule(rules.size()));
  rules.insert(place, std::move(rule));
  return {};
}

}  // namespace ebb
