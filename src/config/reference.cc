#include "config/reference.h"

#include <map>

#include "base/text/format.h"
#include "config/settings.h"

namespace ebb {
namespace {

using namespace std::string_view_literals;
using enum SettingTrait;

std::string NamesOf(const Setting& setting) {
  if (setting.alias.empty()) return Format("`{}`", setting.name);
  return Format("`{}` (`{}`)", setting.name, setting.alias);
}

std::string Code(const std::string& text) { return Format("`{}`", text.empty() ? "\"\"" : text); }

std::string_view WhenChangeable(const Setting& setting) {
  if (setting.traits.HasAny(kFixed | kUnlisted)) return "no";
  return setting.traits.HasAny(kProtected) ? "protected" : "yes";
}

}  // namespace

std::string SettingReference() {
  const Settings defaults;
  std::string own;
  std::string unsupported;
  std::map<std::string_view, std::string> without_meaning;
  for (const Setting& setting : defaults.table()) {
    const std::string initial = Code(defaults.TextOf(setting.name));
    if (setting.traits.HasAny(kUnsupported)) {
      std::string_view accepted = setting.value.syntax;
      if (accepted.empty()) accepted = setting.traits.HasAny(kUnlisted) ? "never"sv : initial;
      unsupported += Format("| {} | {} | {} |\n", NamesOf(setting), accepted, setting.summary);
    } else if (setting.traits.HasAny(kWithoutMeaning)) {
      without_meaning[setting.name] = NamesOf(setting);
    } else {
      own += Format("| {} | {} | {} | {} | {} |\n", NamesOf(setting), initial, setting.value.syntax,
                    WhenChangeable(setting), setting.summary);
    }
  }

  std::string page = Format(R"(# Settings

This page is the output of `ebb-server --help settings`; `make docs` brings it up to date.
[Configuration](configuration.md) says how to give them. A protected setting changes at run time
only under `enable-protected-configs`.

| Name (other name) | Default | Values | CONFIG SET | Meaning |
|---|---|---|---|---|
{}
## Refused

Ignoring these would be unsafe, so they stop start-up.

| Name (other name) | Accepted as | Why |
|---|---|---|
{}
## Without meaning

These settings of Redis and Valkey do nothing in Ebb. They take any value, `CONFIG GET` reads it
back, and those given at start-up are named once in the log.

)",
                            own, unsupported);
  for (const auto& [name, names] : without_meaning) page += Format("- {}\n", names);
  return page;
}

}  // namespace ebb
