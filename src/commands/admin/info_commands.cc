// INFO: which sections there are, and how they are written.
#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string>

#include "admin/context.h"
#include "commands/admin/info.h"

namespace ebb {
namespace {

enum class Shown : uint8_t { kByDefault, kWithAll, kOnlyByName };

struct Section {
  std::string_view title;
  void (*write)(AdminContext&, InfoText&);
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
    {"Modules", [](AdminContext&, InfoText&) {}},
    {"Commandstats", info::CommandStats, Shown::kWithAll},
    {"Errorstats", info::ErrorStats},
    {"Latencystats", info::LatencyStats, Shown::kWithAll},
    {"Cluster", [](AdminContext&, InfoText& out) { out.Add("cluster_enabled", false); }},
    {"Keyspace", info::Keyspace},
    {"Keysizes", info::KeySizes, Shown::kOnlyByName},
};

std::string WithTwoPlaces(double value) {
  std::array<char, 320> digits;  // Enough for any double.
  char* const begin = digits.data();
  return {begin,
          std::to_chars(begin, begin + digits.size(), value, std::chars_format::fixed, 2).ptr};
}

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

Status Info(AdminCall& call) {
  InfoText out;
  for (const Section& section : kSections) {
    if (!IsWanted(section, call.args.From(1))) continue;
    out.BeginSection(section.title);
    section.write(call.admin, out);
  }
  return call.reply.Text(out.text());
}

// clang-format off
constexpr Command kInfoRows[] = {
    {.name = "info", .run = Info, .arity = AtLeast(1), .flags = kLoading | kStale,
     .acl = Acl::kDangerous,
     .syntax = "[section [section ...]]", .summary = "Reports the server's state and counters."},
};
// clang-format on

}  // namespace

void InfoText::BeginSection(std::string_view title) {
  text_.Append(text_.empty() ? "# " : "\r\n# ");
  text_.Append(title);
  text_.Append("\r\n");
}

void InfoText::Add(std::string_view name, std::string_view value) {
  for (char& byte : AddLine(name, value)) {
    byte = static_cast<unsigned char>(byte) < ' ' || byte == '\x7f' ? ' ' : byte;
  }
}

void InfoText::Add(std::string_view name, double value) { AddLine(name, WithTwoPlaces(value)); }

void InfoText::AddBytes(std::string_view name, size_t bytes) {
  constexpr std::string_view kUnits = "BKMGTP";
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  Add(name, bytes);
  text_.Append(name);
  AddLine("_human", (unit == 0 ? std::to_string(bytes) : WithTwoPlaces(amount)) + kUnits[unit]);
}

std::span<char> InfoText::AddLine(std::string_view name, std::string_view value) {
  char* const begin = text_.Reserve(name.size() + value.size() + std::size(":\r\n"));
  char* const end = CopyBytes(CopyBytes(CopyBytes(begin, name), ":"), value);
  text_.Commit(CopyBytes(end, "\r\n"));
  return {begin, end};
}

std::span<const Command> InfoCommands() { return kInfoRows; }

}  // namespace ebb
