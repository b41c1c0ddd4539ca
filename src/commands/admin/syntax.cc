#include "commands/admin/syntax.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>
#include <utility>

namespace ebb {
namespace {

using enum Argument::Kind;
using Arguments = std::vector<Argument>;

constexpr std::string_view kDelimiters = " []<>()|";
constexpr std::string_view kSequenceEnds = "]>)|";

bool IsRequired(const Argument& argument) { return !argument.optional; }

// Joins each keyword to the operands that follow it: "EX seconds", or "LIMIT offset count".
Arguments BindTokens(Arguments loose) {
  Arguments bound;
  for (Argument& argument : loose) {
    const bool follows_token =
        !bound.empty() && bound.back().kind == kToken && IsRequired(bound.back());
    if (follows_token && IsRequired(argument) && argument.token.empty()) {
      argument.token = bound.back().token;
      bound.pop_back();
    }
    bound.push_back(std::move(argument));
  }
  return bound;
}

Argument Combine(Argument::Kind kind, Arguments parts) {
  if (parts.size() == 1) return std::move(parts.front());
  return {.kind = kind, .name = kind == kOneOf ? "choice" : "group", .parts = std::move(parts)};
}

Argument Repeated(Argument argument) {
  argument.multiple = true;
  argument.multiple_token = !argument.token.empty();
  return argument;
}

class Parser {
 public:
  explicit Parser(std::string_view syntax) : rest_(syntax) {}

  // Up to the end of the enclosing group, with keywords not yet bound.
  std::vector<Arguments> Alternatives(bool& repeats) {
    std::vector<Arguments> alternatives;
    do alternatives.push_back(Sequence(repeats));
    while (Eat("|"));
    if (!rest_.empty()) rest_.remove_prefix(1);
    return alternatives;
  }

  static Argument Choose(std::vector<Arguments> alternatives) {
    Arguments choices;
    for (Arguments& sequence : alternatives)
      choices.push_back(Combine(kBlock, BindTokens(std::move(sequence))));
    return Combine(kOneOf, std::move(choices));
  }

 private:
  bool Eat(std::string_view text) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  Arguments Sequence(bool& repeats) {
    Arguments sequence;
    while (true) {
      if (Eat("...")) repeats = true;
      else if (Eat("[")) AppendGroup(sequence, /*optional=*/true);
      else if (Eat("<") || Eat("(")) AppendGroup(sequence, /*optional=*/false);
      else if (rest_.empty() || kSequenceEnds.contains(rest_.front())) return sequence;
      else sequence.push_back(Word());
    }
  }

  Argument Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kDelimiters));
    rest_.remove_prefix(word.size());
    if (std::ranges::any_of(word, absl::ascii_islower)) return {.name = word};
    return {.kind = kToken, .name = word, .token = word};
  }

  void AppendGroup(Arguments& sequence, bool optional) {
    bool repeats = false;
    std::vector<Arguments> alternatives = Alternatives(repeats);
    // "field value [field value ...]" is one argument, which is required and may be repeated.
    const Arguments& first = alternatives.front();
    if (repeats && first.size() <= sequence.size() &&
        std::ranges::equal(first, std::span(sequence).last(first.size()))) {
      sequence.resize(sequence.size() - first.size());
      optional = false;
    }
    Argument group = Choose(std::move(alternatives));
    group.optional |= optional;
    sequence.push_back(repeats ? Repeated(std::move(group)) : std::move(group));
  }

  std::string_view rest_;
};

}  // namespace

std::vector<Argument> ParseSyntax(std::string_view syntax) {
  bool repeats = false;
  std::vector<Arguments> alternatives = Parser(syntax).Alternatives(repeats);
  if (alternatives.size() > 1) return {Parser::Choose(std::move(alternatives))};
  return BindTokens(std::move(alternatives.front()));
}

}  // namespace ebb
