#include "script/lua/long_brackets.h"

#include <algorithm>

namespace ebb::lua {
namespace {

constexpr size_t kEnd = std::string_view::npos;

// How many signs of equality the long bracket at the front of `text` has, if there is one.
std::optional<size_t> LevelOfOpening(std::string_view text) {
  if (!text.starts_with('[')) return std::nullopt;
  const size_t second = text.find_first_not_of('=', 1);
  if (second == kEnd || text[second] != '[') return std::nullopt;
  return second - 1;
}

// Where the bracket that closes this level begins.
size_t FindClosing(std::string_view source, size_t from, size_t level) {
  for (size_t at = source.find(']', from); at != kEnd; at = source.find(']', at + 1)) {
    const size_t second = source.find_first_not_of('=', at + 1);
    if (second != kEnd && second - at - 1 == level && source[second] == ']') return at;
  }
  return kEnd;
}

// Just past the string whose quote is at `at`.
size_t SkipQuoted(std::string_view source, size_t at) {
  const char quote = source[at++];
  while (at < source.size() && source[at] != quote) at += source[at] == '\\' ? 2 : 1;
  return at + 1;
}

size_t LongestRunOfEquals(std::string_view text) {
  size_t longest = 0;
  for (size_t run = 0; const char letter : text) {
    run = letter == '=' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest;
}

}  // namespace

std::optional<std::string> RaiseNestedBrackets(std::string_view source) {
  std::string raised;
  size_t copied = 0;
  for (size_t at = 0; (at = source.find_first_of("\"'-[", at)) != kEnd;) {
    if (source[at] == '"' || source[at] == '\'') {
      at = SkipQuoted(source, at);
      continue;
    }
    const bool is_comment = source.substr(at).starts_with("--");
    if (is_comment) at += 2;
    const std::optional<size_t> level = LevelOfOpening(source.substr(at));
    if (!level) {
      at = is_comment ? source.find_first_of("\r\n", at) : at + 1;
      continue;
    }
    const size_t begin = at + *level + 2;
    const size_t end = FindClosing(source, begin, *level);
    if (end == kEnd) break;
    const std::string_view body = source.substr(begin, end - begin);
    const size_t next = end + *level + 2;
    if (*level == 0 && body.contains("[[")) {
      const std::string signs(LongestRunOfEquals(body) + 1, '=');
      raised.append(source, copied, at - copied);
      raised.append("[" + signs + "[").append(body).append("]" + signs + "]");
      copied = next;
    }
    at = next;
  }
  if (copied == 0) return std::nullopt;
  return raised.append(source, copied);
}

}  // namespace ebb::lua
