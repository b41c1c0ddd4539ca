#include "base/text/words.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/text/format.h"

namespace ebb {
namespace {

constexpr std::string_view kEscapeLetters = "nrtba";
constexpr std::string_view kEscapedBytes = "\n\r\t\b\a";

bool IsSpace(char byte) { return absl::ascii_isspace(byte); }

char Take(std::string_view& rest) {
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

// Reads what follows a backslash between double quotes.
char TakeEscaped(std::string_view& rest) {
  const char letter = Take(rest);
  uint8_t byte = 0;
  if (letter == 'x' && rest.size() >= 2 &&
      std::from_chars(rest.begin(), rest.begin() + 2, byte, 16).ptr == rest.begin() + 2) {
    rest.remove_prefix(2);
    return static_cast<char>(byte);
  }
  const size_t known = kEscapeLetters.find(letter);
  return known == std::string_view::npos ? letter : kEscapedBytes[known];
}

// The closing quote must also end the word.
bool TakeQuoted(std::string_view& rest, char quote, std::string& word) {
  while (!rest.empty()) {
    const char byte = Take(rest);
    if (byte == quote) return rest.empty() || IsSpace(rest.front());
    if (byte == '\\' && quote == '"' && !rest.empty()) word += TakeEscaped(rest);
    else if (byte == '\\' && rest.starts_with('\'')) word += Take(rest);
    else word += byte;
  }
  return false;
}

}  // namespace

std::vector<std::string_view> SplitLines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    lines.push_back(text.substr(0, end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::optional<std::vector<std::string>> SplitWords(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    while (!line.empty() && IsSpace(line.front())) line.remove_prefix(1);
    if (line.empty()) return words;
    std::string& word = words.emplace_back();
    while (!line.empty() && !IsSpace(line.front())) {
      const char byte = Take(line);
      if (byte != '"' && byte != '\'') word += byte;
      else if (!TakeQuoted(line, byte, word)) return std::nullopt;
    }
  }
}

std::string Quote(std::string_view bytes) {
  std::string quoted = "\"";
  for (const char byte : bytes) {
    const size_t known = kEscapedBytes.find(byte);
    if (byte == '"' || byte == '\\') quoted += {'\\', byte};
    else if (known != std::string_view::npos) quoted += {'\\', kEscapeLetters[known]};
    else if (absl::ascii_isprint(byte)) quoted += byte;
    else quoted += Format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
  return quoted + '"';
}

std::string QuoteIfNeeded(std::string_view bytes) {
  std::string quoted = Quote(bytes);
  const bool is_plain = quoted.size() == bytes.size() + 2 && !bytes.empty() &&
                        bytes.find_first_of(" '") == std::string_view::npos;
  return is_plain ? std::string(bytes) : quoted;
}

}  // namespace ebb
