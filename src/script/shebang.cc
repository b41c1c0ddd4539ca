#include "script/shebang.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "base/text/format.h"
#include "base/text/letter_case.h"
#include "base/text/words.h"

namespace ebb {
namespace {

constexpr std::string_view kShebang = "#!";

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

Outcome<Flags<ScriptFlag>> AddFlags(Flags<ScriptFlag> flags, std::string_view list) {
  for (const auto piece : std::views::split(list, ',')) {
    const std::string_view name(piece.begin(), piece.end());
    const std::optional<ScriptFlag> flag = FindScriptFlag(name);
    if (!flag) return Problem(Format("ERR Unexpected flag in script shebang: {}", name));
    flags.Set(*flag);
  }
  return flags;
}

}  // namespace

std::optional<ScriptFlag> FindScriptFlag(std::string_view name) {
  for (size_t bit = 0; bit < kScriptFlagNames.size(); ++bit) {
    if (EqualsIgnoringCase(name, kScriptFlagNames[bit])) return static_cast<ScriptFlag>(1 << bit);
  }
  return std::nullopt;
}

Outcome<ScriptSource> ParseScript(std::string_view text) {
  constexpr std::string_view kOption = "flags=";
  text = WithoutByteOrderMark(text);
  if (!text.starts_with(kShebang)) return ScriptSource{ScriptFlag::kUndeclared, text};
  const size_t line_end = text.find('\n');
  if (line_end == std::string_view::npos) return Problem("ERR Invalid script shebang");
  const auto words = SplitWords(text.substr(0, line_end));
  if (!words) return Problem("ERR Invalid engine in script shebang");
  if (words->front() != "#!lua") {
    return Problem("ERR Unexpected engine in script shebang: " + words->front());
  }
  Flags<ScriptFlag> flags;
  for (const std::string& word : std::span(*words).subspan(1)) {
    if (!word.starts_with(kOption)) return Problem("ERR Unknown lua shebang option: " + word);
    flags = EBB_TRY(AddFlags(flags, std::string_view(word).substr(kOption.size())));
  }
  return ScriptSource{flags, text.substr(line_end)};
}

Outcome<LibrarySource> ParseLibrary(std::string_view text) {
  constexpr std::string_view kOption = "name=";
  text = WithoutByteOrderMark(text);
  if (!text.starts_with(kShebang)) return Problem("ERR Missing library metadata");
  const size_t line_end = text.find('\n');
  const auto words = SplitWords(text.substr(0, line_end));
  if (line_end == std::string_view::npos || !words) return Problem("ERR Invalid library metadata");

  std::optional<std::string> name;
  for (const std::string& word : std::span(*words).subspan(1)) {
    if (!EqualsIgnoringCase(word.substr(0, kOption.size()), kOption)) {
      return Problem("ERR Invalid metadata value given: " + word);
    }
    if (name) return Problem("ERR Invalid metadata value, name argument was given multiple times");
    name = word.substr(kOption.size());
  }
  if (!name) return Problem("ERR Library name was not given");
  if (!IsValidName(*name)) return Problem(kInvalidName);
  if (const std::string engine = words->front().substr(kShebang.size());
      !EqualsIgnoringCase(engine, "lua")) {
    return Problem(Format("ERR Engine '{}' not found", engine));
  }
  return LibrarySource{std::move(*name), text.substr(line_end)};
}

bool IsValidName(std::string_view name) {
  const auto allowed = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
  return !name.empty() && std::ranges::all_of(name, allowed);
}

}  // namespace ebb
