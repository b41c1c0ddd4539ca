// INFO: which sections there are, and how they are written.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>

#include "commands/info.h"
#include "engine/engine.h"

namespace ebb {
namespace {

struct Section {
  std::string_view title;
  void (*write)(Engine&, InfoText&);
  bool by_default = true;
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
    {"Commandstats", info::CommandStats, false},
    {"Errorstats", info::ErrorStats},
    {"Latencystats", info::LatencyStats, false},
    {"Cluster", [](Engine&, InfoText& out) { out.Add("cluster_enabled", false); }},
    {"Keyspace", info::Keyspace},
};

bool IsWanted(const Section& section, Args names) {
  if (names.empty()) return section.by_default;
  return std::ranges::any_of(names, [&](std::string_view name) {
    return EqualsIgnoringCase(name, section.title) || EqualsIgnoringCase(name, "all") ||
           EqualsIgnoringCase(name, "everything") ||
           (section.by_default && EqualsIgnoringCase(name, "default"));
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
  if (!text_.empty()) AddLine("");
  AddLine(fmt::format("# {}", title));
}

void InfoText::AddBytes(std::string_view name, size_t bytes) {
  constexpr std::string_view kUnits = "BKMGTP";
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  Add(name, bytes);
  AddLine(fmt::format("{}_human:{:.{}f}{}", name, amount, unit == 0 ? 0 : 2, kUnits[unit]));
}

void InfoText::AddLine(std::string line) {
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  text_ += line;
  text_ += "\r\n";
}

std::span<const Command> InfoCommands() { return kRows; }

}  // namespace ebb
