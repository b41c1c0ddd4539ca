// INFO: which sections there are, and how they are written.
#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "commands/info.h"
#include "engine/engine.h"

namespace ebb {
namespace {

enum class Shown : uint8_t { kByDefault, kWithAll, kOnlyByName };

struct Section {
  std::string_view title;
  void (*write)(Engine&, InfoText&);
  Shown shown = Shown::kByDefault;
};

constexpr Section kSections[] = {
    {"Server", info::Server},
    {"Clients", info::Clients},
    {"Memory", info::Memory},
    {"Persistence", info::Persistence},
    {"Stats", info::Stats},
    {"Replication", info::Replication},
    {"CPU", info::Cpu},
    {"Modules", [](Engine&, InfoText&) {}},
    {"Commandstats", info::CommandStats, Shown::kWithAll},
    {"Errorstats", info::ErrorStats},
    {"Latencystats", info::LatencyStats, Shown::kWithAll},
    {"Cluster", [](Engine&, InfoText& out) { out.Add("cluster_enabled", false); }},
    {"Keyspace", info::Keyspace},
    {"Keysizes", info::KeySizes, Shown::kOnlyByName},
};

bool IsWanted(const Section& section, Args names) {
  const bool by_default = section.shown == Shown::kByDefault;
  if (names.empty()) return by_default;
  return std::ranges::any_of(names, [&](std::string_view name) {
    if (EqualsIgnoringCase(name, "all") || EqualsIgnoringCase(name, "everything"))
      return section.shown != Shown::kOnlyByName;
    return EqualsIgnoringCase(name, "default") ? by_default
                                               : EqualsIgnoringCase(name, section.title);
  });
}

Status Info(Call& call) {
  InfoText out;
  for (const Section& section : kSections) {
    if (!IsWanted(section, call.args.From(1))) continue;
    out.BeginSection(section.title);
    section.write(call.engine, out);
  }
  return call.reply.Text(out.text());
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "info", .run = Info, .arity = AtLeast(1), .flags = kLoading | kStale,
     .acl = Acl::kDangerous,
     .syntax = "[section [section ...]]", .summary = "Reports the server's state and counters."},
};
// clang-format on

}  // namespace

void InfoText::BeginSection(std::string_view title) {
  fmt::format_to(fmt::appender(text_), "{}# {}\r\n", text().empty() ? "" : "\r\n", title);
}

void InfoText::AddBytes(std::string_view name, size_t bytes) {
  constexpr std::string_view kUnits = "BKMGTP";
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  Add(name, bytes);
  text_.append(name);
  Add("_human", (unit == 0 ? std::to_string(bytes) : Fixed(amount)) + kUnits[unit]);
}

std::string InfoText::Fixed(double value) {
  std::array<char, 320> digits;  // Enough for any double.
  char* const begin = digits.data();
  return {begin,
          std::to_chars(begin, begin + digits.size(), value, std::chars_format::fixed, 2).ptr};
}

void InfoText::EndLine(size_t begin) {
  for (char& byte : std::span(text_).subspan(begin)) {
    if (static_cast<unsigned char>(byte) < ' ' || byte == '\x7f') byte = ' ';
  }
  text_.append(std::string_view("\r\n"));
}

std::span<const Command> InfoCommands() { return kRows; }

}  // namespace ebb
