#include "persist/log/manifest.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <map>

#include "base/text/format.h"
#include "base/text/numbers.h"
#include "base/text/words.h"

namespace ebb {
namespace {

// Pairs of words, in any order. Those that Ebb has no use for are passed over.
Outcome<> ParseLine(std::string_view line, Manifest& manifest) {
  const auto words = SplitWords(line);
  if (!words || words->size() % 2 != 0) return Problem("it is malformed");
  std::map<std::string, std::string> fields;
  for (size_t i = 0; i < words->size(); i += 2) {
    fields[absl::AsciiStrToLower((*words)[i])] = (*words)[i + 1];
  }
  const Manifest::Part part = {fields["file"], ParseUnsigned(fields["seq"]).value_or(0)};
  if (part.name.empty() || part.sequence == 0) return Problem("it lacks a file or a seq");
  if (part.name.contains('/')) return Problem("its file is a path");

  const std::string& type = fields["type"];
  if (type == "b") {
    if (manifest.base) return Problem("it is a second base");
    manifest.base = part;
  } else if (type == "i") {
    if (!manifest.increments.empty() && part.sequence <= manifest.increments.back().sequence) {
      return Problem("it is out of sequence");
    }
    manifest.increments.push_back(part);
  } else if (type != "h") {  // History: a file that was about to be removed.
    return Problem("its type is unknown");
  }
  return {};
}

std::string LineFor(const Manifest::Part& part, char type) {
  return Format("file {} seq {} type {}\n", QuoteIfNeeded(part.name), part.sequence, type);
}

}  // namespace

Outcome<Manifest> Manifest::Parse(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Manifest manifest;
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(std::string(text), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (const Outcome<> parsed = ParseLine({line.data(), line.size()}, manifest); !parsed) {
      return Problem(Format("line {}: {}", number, parsed.error()));
    }
  }
  if (manifest.Parts().empty()) return Problem("it lists no file");
  return manifest;
}

std::string Manifest::Text() const {
  std::string text = base ? LineFor(*base, 'b') : "";
  for (const Part& part : increments) text += LineFor(part, 'i');
  return text;
}

std::vector<Manifest::Part> Manifest::Parts() const {
  std::vector<Part> parts = increments;
  if (base) parts.insert(parts.begin(), *base);
  return parts;
}

Manifest::Part Manifest::NextBase(std::string_view stem) const {
  const uint64_t sequence = base ? base->sequence + 1 : 1;
  return {Format("{}.{}.base.rdb", stem, sequence), sequence};
}

Manifest::Part Manifest::NextIncrement(std::string_view stem) const {
  const uint64_t sequence = increments.empty() ? 1 : increments.back().sequence + 1;
  return {Format("{}.{}.incr.aof", stem, sequence), sequence};
}

}  // namespace ebb
