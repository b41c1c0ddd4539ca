#include "config/values.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <span>
#include <system_error>
#include <utility>

#include "base/text/format.h"
#include "base/text/letter_case.h"
#include "base/text/numbers.h"
#include "config/memory_limit.h"

namespace ebb::values {
namespace {

// In any letter case.
std::optional<size_t> FindName(std::span<const std::string_view> names, std::string_view word) {
  for (size_t index = 0; index < names.size(); ++index) {
    if (EqualsIgnoringCase(word, names[index])) return index;
  }
  return std::nullopt;
}

Outcome<> NotOneOf(std::string_view choices) {
  return Problem(Format("argument(s) must be one of the following: {}", choices));
}

Outcome<int64_t> ReadInteger(std::string_view text) {
  if (const auto number = ParseInt(text)) return *number;
  return Problem("argument couldn't be parsed into an integer");
}

Outcome<int64_t> ReadBytes(std::string_view text) {
  if (const auto bytes = ParseBytes(text)) return *bytes;
  return Problem("argument must be a memory value");
}

Value Ranged(std::string_view kind, Outcome<int64_t> (*read)(std::string_view), int64_t& field,
             int64_t min, int64_t max) {
  std::string syntax(kind);
  if (max < INT32_MAX) syntax += Format(", {} to {}", min, max);
  else if (min > 0) syntax += Format(", at least {}", min);
  return OneWord(
      std::move(syntax),
      [&field, read, min, max](const std::string& word) -> Outcome<> {
        const int64_t number = EBB_TRY(read(word));
        if (number < min || number > max) {
          return Problem(Format("argument must be between {} and {} inclusive", min, max));
        }
        field = number;
        return {};
      },
      [&field] { return std::to_string(field); });
}

struct EventLetter {
  char letter;
  Flags<EventClass> classes;
};

using enum EventClass;
constexpr Flags<EventClass> kAllEvents = kGeneric | kString | kList | kSet | kHash | kSortedSet |
                                         kExpired | kEvicted | kStream | kModule | kArray;
// In the order in which they are printed.
constexpr EventLetter kEventLetters[] = {
    {'A', kAllEvents},
    {'g', kGeneric},
    {'$', kString},
    {'l', kList},
    {'s', kSet},
    {'h', kHash},
    {'z', kSortedSet},
    {'x', kExpired},
    {'e', kEvicted},
    {'t', kStream},
    {'d', kModule},
    {'a', kArray},
    {'n', kNewKey},
    {'o', kOverwritten},
    {'c', kTypeChanged},
    {'K', kKeyspaceChannel},
    {'E', kKeyeventChannel},
    {'m', kKeyMiss},
    {'S', kSubkeyspaceChannel},
    {'T', kSubkeyeventChannel},
    {'I', kSubkeyspaceItemChannel},
    {'V', kSubkeyspaceEventChannel},
};

constexpr std::string_view kClientClassNames[] = {"normal", "slave", "pubsub"};

std::optional<size_t> FindClientClass(std::string_view name) {
  if (EqualsIgnoringCase(name, "replica")) return static_cast<size_t>(ClientClass::kReplica);
  return FindName(kClientClassNames, name);
}

Outcome<> ParseOutputLimits(const ConfigWords& words, std::array<OutputLimit, 3>& field) {
  if (words.empty() || words.size() % 4 != 0) {
    return Problem("Wrong number of arguments in buffer limit configuration.");
  }
  auto limits = field;
  for (size_t i = 0; i < words.size(); i += 4) {
    const auto index = FindClientClass(words[i]);
    if (!index) return Problem("Invalid client class specified in buffer limit configuration.");
    const auto hard = ParseBytes(words[i + 1]);
    const auto soft = ParseBytes(words[i + 2]);
    const auto seconds = ParseInt(words[i + 3]);
    if (!hard || !soft || !seconds || *seconds < 0 || *seconds > INT32_MAX) {
      return Problem("Error in hard, soft or soft_seconds setting in buffer limit configuration.");
    }
    limits[*index] = {*hard, *soft, *seconds};
  }
  field = limits;
  return {};
}

Outcome<> ParsePercentiles(const ConfigWords& words, std::vector<double>& field) {
  std::vector<double> percentiles;
  for (const std::string& word : words) {
    const std::optional<double> percent = ParseDouble(word);
    if (!percent) return Problem("Invalid latency-tracking-info-percentiles parameters");
    if (*percent < 0 || *percent > 100) {
      return Problem("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]");
    }
    percentiles.push_back(*percent);
  }
  field = std::move(percentiles);
  return {};
}

Outcome<> AddSavePoints(const ConfigWords& words, std::vector<SavePoint>& field) {
  auto points = words.empty() ? std::vector<SavePoint>() : field;
  for (size_t i = 0; i < words.size(); i += 2) {
    const int64_t seconds = ParseInt(words[i]).value_or(0);
    const int64_t changes = i + 1 < words.size() ? ParseInt(words[i + 1]).value_or(-1) : -1;
    if (seconds < 1 || seconds > INT32_MAX || changes < 0)
      return Problem("Invalid save parameters");
    points.push_back({seconds, changes});
  }
  field = std::move(points);
  return {};
}

// In the order of the enumerators' bits.
constexpr std::string_view kShutdownOptionNames[] = {"save",  "nosave", "now",
                                                     "force", "safe",   "failover"};
constexpr std::string_view kShutdownSyntax = "default, save, nosave, now, force";

Outcome<> ParseShutdownOptions(const ConfigWords& words, Flags<ShutdownOption>& field) {
  if (words.empty()) return NotOneOf(kShutdownSyntax);
  Flags<ShutdownOption> options;
  for (const std::string& word : words) {
    if (const auto bit = FindName(kShutdownOptionNames, word))
      options.Set(static_cast<ShutdownOption>(1 << *bit));
    else if (!EqualsIgnoringCase(word, "default")) return NotOneOf(kShutdownSyntax);
  }
  if (options.HasAll(ShutdownOption::kSave | ShutdownOption::kNoSave))
    return Problem("shutdown options SAVE and NOSAVE can't be used simultaneously");
  field = options;
  return {};
}

ConfigWords NamesOf(Flags<ShutdownOption> options) {
  ConfigWords names;
  for (size_t bit = 0; bit < std::size(kShutdownOptionNames); ++bit) {
    if (options.HasAny(static_cast<ShutdownOption>(1 << bit)))
      names.emplace_back(kShutdownOptionNames[bit]);
  }
  return names.empty() ? ConfigWords{"default"} : names;
}

}  // namespace

std::optional<int64_t> ParseBytes(std::string_view text) {
  constexpr std::pair<std::string_view, int64_t> kUnits[] = {
      {"", 1},          {"b", 1},        {"k", 1000},          {"kb", 1 << 10},
      {"m", 1'000'000}, {"mb", 1 << 20}, {"g", 1'000'000'000}, {"gb", 1 << 30}};
  const size_t digits = std::ranges::find_if_not(text, absl::ascii_isdigit) - text.begin();
  const std::optional<uint64_t> count = ParseUnsigned(text.substr(0, digits));
  for (const auto& [unit, size] : kUnits) {
    int64_t bytes = 0;
    if (count && EqualsIgnoringCase(text.substr(digits), unit) &&
        !__builtin_mul_overflow(*count, size, &bytes)) {
      return bytes;
    }
  }
  return std::nullopt;
}

Value OneWord(std::string syntax, std::function<Outcome<>(const std::string&)> parse,
              std::function<std::string()> format) {
  return {.syntax = std::move(syntax),
          .parse =
              [parse = std::move(parse)](const ConfigWords& words) { return parse(words.front()); },
          .lines = [format = std::move(
                        format)] { return std::vector<ConfigWords>{ConfigWords{format()}}; }};
}

Value YesNo(bool& field) {
  return OneWord(
      "yes, no",
      [&field](const std::string& word) -> Outcome<> {
        const bool yes = EqualsIgnoringCase(word, "yes");
        if (!yes && !EqualsIgnoringCase(word, "no"))
          return Problem("argument must be 'yes' or 'no'");
        field = yes;
        return {};
      },
      [&field] { return field ? "yes" : "no"; });
}

Value Integer(int64_t& field, int64_t min, int64_t max) {
  return Ranged("integer", ReadInteger, field, min, max);
}

Value Clamped(int64_t& field, int64_t min, int64_t max) {
  Value value = Integer(field, min, max);
  value.parse = [&field, min, max,
                 parse = Integer(field, 0, INT32_MAX).parse](const ConfigWords& words) {
    Outcome<> outcome = parse(words);
    field = std::clamp(field, min, max);
    return outcome;
  };
  return value;
}

Value Bytes(int64_t& field, int64_t min, int64_t max) {
  return Ranged("bytes", ReadBytes, field, min, max);
}

Value BytesOrPercentage(BytesOrPercent& field) {
  return OneWord(
      "bytes, or a percentage",
      [&field](std::string_view word) -> Outcome<> {
        const bool is_percent = word.ends_with('%');
        const auto amount =
            is_percent ? ParseInt(word.substr(0, word.size() - 1)) : ParseBytes(word);
        if (!amount || *amount < 0) return Problem("argument must be a memory or percent value");
        if (is_percent && *amount > 100) {
          return Problem("percentage argument must be less or equal to 100");
        }
        field = {*amount, is_percent};
        return {};
      },
      [&field] { return Format("{}{}", field.amount, field.is_percent ? "%" : ""); });
}

Value ShareOfMemory(int64_t& bytes, int64_t& percent) {
  Value value = OneWord(
      "bytes, or a percentage",
      [&bytes, &percent](std::string_view word) -> Outcome<> {
        if (!word.ends_with('%')) {
          bytes = EBB_TRY(ReadBytes(word));
          percent = 0;
          return {};
        }
        const int64_t share = ParseInt(word.substr(0, word.size() - 1)).value_or(0);
        if (share < 1 || share > 100) return Problem("a percentage must be between 1 and 100");
        bytes = MemoryLimit() * share / 100;
        percent = share;
        return {};
      },
      [&bytes, &percent] { return percent == 0 ? std::to_string(bytes) : Format("{}%", percent); });
  value.show = [&bytes] { return std::to_string(bytes); };  // Monitors expect a number.
  return value;
}

Value Permissions(int64_t& field) {
  return OneWord(
      "octal, 0 to 777",
      [&field](std::string_view word) -> Outcome<> {
        uint32_t mode = 0;
        const auto [stop, error] = std::from_chars(word.begin(), word.end(), mode, 8);
        if (error != std::errc() || stop != word.end() || mode > 0777) {
          return Problem("argument must be an octal number between 0 and 777 inclusive");
        }
        field = mode;
        return {};
      },
      [&field] { return Format("{:o}", field); });
}

Value Text(std::string& field) {
  return OneWord(
      "text",
      [&field](const std::string& word) -> Outcome<> {
        field = word;
        return {};
      },
      [&field] { return field; });
}

Value FileName(std::string& field) {
  const auto parse = [&field](const std::string& word) -> Outcome<> {
    if (word.empty() || word == "." || word == ".." ||
        word.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
      return Problem("can't be a path, just a filename");
    }
    field = word;
    return {};
  };
  return OneWord("name", parse, [&field] { return field; });
}

Value Directory(std::string& field) {
  return OneWord(
      "directory",
      [&field](const std::string& word) -> Outcome<> {
        std::error_code error;
        // The final dot makes anything but a directory an error.
        const auto path = std::filesystem::canonical(word.empty() ? word : word + "/.", error);
        if (error) return Problem(error.message());
        field = path;
        return {};
      },
      [&field] { return field; });
}

Value Address(std::optional<HostAndPort>& field) {
  const auto parse = [&field](const ConfigWords& words) -> Outcome<> {
    if (words.empty() || EqualsIgnoringCase(Join(words, " "), "no one")) {
      field.reset();
      return {};
    }
    if (words.size() != 2) return Problem("wrong number of arguments");
    const int64_t port = ParseInt(words[1]).value_or(-1);
    if (port < 0 || port > UINT16_MAX) return Problem("Invalid master port");
    field = {words[0], port};
    return {};
  };
  const auto lines = [&field] {
    return field ? std::vector<ConfigWords>{ConfigWords{field->host, std::to_string(field->port)}}
                 : std::vector<ConfigWords>();
  };
  return {.syntax = "host port",
          .parse = parse,
          .lines = lines,
          .has_many_words = true,
          .reset = {"no", "one"}};
}

Value WordList(std::vector<std::string>& field, size_t max_words) {
  return {.syntax = Format("up to {} words", max_words),
          .parse = [&field, max_words](const ConfigWords& words) -> Outcome<> {
            if (words.size() > max_words) return Problem("wrong number of arguments");
            field = words;
            return {};
          },
          .lines = [&field] { return std::vector<ConfigWords>{field}; },
          .has_many_words = true};
}

Value Percentiles(std::vector<double>& field) {
  return {.syntax = "numbers from 0 to 100",
          .parse = [&field](const ConfigWords& words) { return ParsePercentiles(words, field); },
          .lines =
              [&field] {
                ConfigWords words;
                for (const double percent : field) words.emplace_back(NumberText(percent).view());
                return std::vector<ConfigWords>{words};
              },
          .has_many_words = true};
}

Value EventClasses(Flags<EventClass>& field) {
  return OneWord(
      "letters",
      [&field](const std::string& word) -> Outcome<> {
        Flags<EventClass> classes;
        for (const char letter : word) {
          const auto* known = std::ranges::find(kEventLetters, letter, &EventLetter::letter);
          if (known == std::end(kEventLetters)) {
            return Problem("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.");
          }
          classes.Set(known->classes);
        }
        field = classes;
        return {};
      },
      [&field] {
        std::string letters;
        Flags<EventClass> unprinted = field;
        for (const auto& [letter, classes] : kEventLetters) {
          if (!unprinted.HasAll(classes)) continue;
          letters += letter;
          unprinted.Set(classes, false);
        }
        return letters;
      });
}

Value ShutdownOptions(Flags<ShutdownOption>& field) {
  return {
      .syntax = Format("any of {}", kShutdownSyntax),
      .parse = [&field](const ConfigWords& words) { return ParseShutdownOptions(words, field); },
      .lines = [&field] { return std::vector<ConfigWords>{NamesOf(field)}; },
      .has_many_words = true};
}

Value Rules(std::vector<Rule>& field) {
  return {.syntax = "prefix option ...",
          .parse = [&field](const ConfigWords& words) -> Outcome<> {
            if (words.empty()) {
              field.clear();
              return {};
            }
            const std::vector<std::string_view> views(words.begin(), words.end());
            return PutRule(field, EBB_TRY(Rule::Parse(views)));
          },
          .lines =
              [&field] {
                std::vector<ConfigWords> lines(field.size());
                std::ranges::transform(field, lines.begin(), &Rule::Words);
                return lines;
              },
          .has_many_words = true,
          .clear = [&field] { field.clear(); }};
}

Value Lines(std::vector<ConfigWords>& field, std::string syntax) {
  return {.syntax = std::move(syntax),
          .parse = [&field](const ConfigWords& words) -> Outcome<> {
            if (words.empty()) field.clear();
            else field.push_back(words);
            return {};
          },
          .lines = [&field] { return field; },
          .has_many_words = true,
          .clear = [&field] { field.clear(); }};
}

Value Renamings(std::vector<ConfigWords>& field) {
  Value value = Lines(field, "name new-name");
  value.parse = [add = value.parse](const ConfigWords& words) -> Outcome<> {
    if (!words.empty() && words.size() != 2) return Problem("wrong number of arguments");
    return add(words);
  };
  return value;
}

Value SavePoints(std::vector<SavePoint>& field) {
  return {.syntax = "seconds changes ...",
          .parse = [&field](const ConfigWords& words) { return AddSavePoints(words, field); },
          .lines =
              [&field] {
                std::vector<ConfigWords> lines(field.empty() ? 1 : 0);
                for (const auto& [seconds, changes] : field) {
                  lines.push_back({std::to_string(seconds), std::to_string(changes)});
                }
                return lines;
              },
          .has_many_words = true,
          .clear = [&field] { field.clear(); }};
}

Value OutputLimits(std::array<OutputLimit, 3>& field) {
  return {
      .syntax = "class hard-bytes soft-bytes soft-seconds ...",
      .parse = [&field](const ConfigWords& words) { return ParseOutputLimits(words, field); },
      .lines =
          [&field] {
            std::vector<ConfigWords> lines;
            for (const auto& [hard, soft, seconds] : field) {
              lines.push_back({std::string(kClientClassNames[lines.size()]), std::to_string(hard),
                               std::to_string(soft), std::to_string(seconds)});
            }
            return lines;
          },
      .has_many_words = true};
}

Value Choice(std::vector<std::string_view> names, std::function<size_t()> get,
             std::function<void(size_t)> set) {
  const std::string syntax = Join(names, ", ");
  auto parse = [names, syntax, set = std::move(set)](const std::string& word) -> Outcome<> {
    const std::optional<size_t> index = FindName(names, word);
    if (!index) return NotOneOf(syntax);
    set(*index);
    return {};
  };
  return OneWord(syntax, std::move(parse), [names = std::move(names), get = std::move(get)] {
    return std::string(names[get()]);
  });
}

}  // namespace ebb::values
