#include "config/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cassert>
#include <filesystem>
#include <iterator>
#include <set>

#include "base/log.h"
#include "base/text/format.h"
#include "base/text/glob.h"
#include "base/text/letter_case.h"
#include "base/text/words.h"

namespace ebb {
namespace {

using values::ConfigWords;
using values::Value;

// A value of many words may also come as a single one, as it always does over the wire.
Outcome<> Parse(const Value& value, const ConfigWords& words) {
  if (words.size() != 1) {
    if (words.empty() || !value.has_many_words) return Problem("wrong number of arguments");
    return value.parse(words);
  }
  if (!value.has_many_words) return value.parse(words);
  return value.parse(absl::StrSplit(words.front(), ' ', absl::SkipEmpty()));
}

std::string Lowered(std::string_view name) { return absl::AsciiStrToLower(std::string(name)); }

std::string JoinedWords(const Value& value) {
  if (value.show) return value.show();
  ConfigWords words;
  for (const ConfigWords& line : value.lines()) words.insert(words.end(), line.begin(), line.end());
  return Join(words, " ");
}

std::unexpected<std::string> SetFailed(std::string_view name, std::string_view why) {
  return Problem(
      Format("ERR CONFIG SET failed (possibly related to argument '{}') - {}", name, why));
}

}  // namespace

Settings::Settings() : table_(OwnSettings(config_)) {
  std::ranges::move(ForeignSettings(), std::back_inserter(table_));
  states_.resize(table_.size());
  for (const Setting& setting : table_) {
    by_name_.emplace(setting.name, &setting);
    if (!setting.alias.empty()) by_name_.emplace(setting.alias, &setting);
  }
}

const Setting* Settings::Find(std::string_view name) const {
  const auto found = by_name_.find(Lowered(name));
  return found == by_name_.end() ? nullptr : found->second;
}

size_t Settings::IndexOf(const Setting* setting) const {
  assert(setting != nullptr);
  return setting - table_.data();
}

std::string Settings::TextOf(std::string_view name) const {
  return JoinedWords(table_[IndexOf(Find(name))].value);
}

bool Settings::Mentioned(std::string_view name) const {
  return states_[IndexOf(Find(name))].mentioned;
}

std::vector<std::pair<std::string, std::string>> Settings::Get(
    std::span<const std::string_view> patterns) const {
  std::vector<std::pair<std::string, std::string>> found;
  std::set<std::string> seen;
  const auto add = [&](std::string_view name, const Setting* setting) {
    if (setting != nullptr && !setting->traits.HasAny(SettingTrait::kUnlisted) &&
        seen.insert(Lowered(name)).second) {
      found.emplace_back(name, JoinedWords(setting->value));
    }
  };
  for (const std::string_view pattern : patterns) {
    // A plain name comes back as it was spelled, since clients look it up in the reply.
    if (!IsGlob(pattern)) {
      add(pattern, Find(pattern));
      continue;
    }
    for (const auto& [name, setting] : by_name_) {
      if (setting->traits.HasAny(SettingTrait::kHidden)) continue;
      if (GlobMatches(pattern, name, LetterCase::kIgnored)) add(name, setting);
    }
  }
  return found;
}

Outcome<> Settings::Set(std::span<const Assignment> assignments, bool may_change_protected) {
  std::vector<Change> changes = EBB_TRY(Plan(assignments, may_change_protected));
  if (Outcome<> applied = Apply(assignments, changes); !applied) {
    Undo(changes);
    return applied;
  }
  for (const Change& change : changes) states_[IndexOf(change.setting)].mentioned = true;
  return {};
}

Outcome<std::vector<Settings::Change>> Settings::Plan(std::span<const Assignment> assignments,
                                                      bool may_change_protected) const {
  std::vector<Change> changes;
  for (const auto& [name, text] : assignments) {
    const Setting* setting = Find(name);
    if (setting == nullptr || setting->traits.HasAny(SettingTrait::kUnlisted)) {
      return Problem(
          Format("ERR Unknown option or number of arguments for CONFIG SET - '{}'", name));
    }
    if (setting->traits.HasAny(SettingTrait::kFixed)) {
      return SetFailed(name, "can't set immutable config");
    }
    if (setting->traits.HasAny(SettingTrait::kProtected) && !may_change_protected) {
      return SetFailed(name, "can't set protected config");
    }
    if (std::ranges::count(changes, setting, &Change::setting) > 0) {
      return SetFailed(name, "duplicate parameter");
    }
    changes.push_back({setting, setting->value.lines()});
  }
  return changes;
}

Outcome<> Settings::Apply(std::span<const Assignment> assignments, std::span<Change> changes) {
  for (size_t i = 0; i < changes.size(); ++i) {
    const Setting& setting = *changes[i].setting;
    if (setting.value.clear) setting.value.clear();
    const Outcome<> parsed = Parse(setting.value, {std::string(assignments[i].second)});
    const bool by_alias = EqualsIgnoringCase(assignments[i].first, setting.alias);
    if (!parsed) return SetFailed(by_alias ? setting.alias : setting.name, parsed.error());
  }
  for (Change& change : changes) {
    const bool is_same = change.setting->value.lines() == change.before;
    if (is_same && !change.setting->traits.HasAny(SettingTrait::kReread)) continue;
    change.announced = true;
    const Outcome<> accepted = RunHooks(change.setting);
    if (!accepted) return SetFailed(change.setting->name, accepted.error());
  }
  return {};
}

Outcome<> Settings::RunHooks(const Setting* setting) const {
  for (const Hook& hook : states_[IndexOf(setting)].hooks) EBB_TRY(hook());
  return {};
}

void Settings::Undo(std::span<const Change> changes) {
  const auto report = [](const Change& change, const Outcome<>& outcome) {
    if (!outcome) log::Warning("Cannot restore {}: {}", change.setting->name, outcome.error());
  };
  for (const Change& change : changes) {
    const Value& value = change.setting->value;
    if (value.clear) value.clear();
    for (const ConfigWords& line : change.before) report(change, value.parse(line));
  }
  for (const Change& change : changes) {
    if (change.announced) report(change, RunHooks(change.setting));
  }
}

void Settings::OnChange(std::string_view name, Hook hook) {
  states_[IndexOf(Find(name))].hooks.push_back(std::move(hook));
}

Outcome<> Settings::Load(std::string_view name, const ConfigWords& words) {
  const Setting* setting = Find(name);
  if (setting == nullptr) return Problem("unknown directive " + Quote(name.substr(0, 64)));
  // The first line replaces the default, and later ones add to it.
  const bool is_first = !std::exchange(states_[IndexOf(setting)].mentioned, true);
  if (is_first && setting->value.clear) setting->value.clear();
  const Outcome<> parsed = Parse(setting->value, words);
  if (!parsed) return Problem(Format("{}: {}", name, parsed.error()));
  return {};
}

// Whoever turns snapshots off wants a pure cache, unless they ask for the log.
void Settings::DeriveDefaults(const Config& others) {
  if (!Mentioned("appendonly")) config_.appendonly = !others.save.empty();
}

void Settings::NoteFile(std::string_view path) {
  file_path_ = std::filesystem::absolute(path).lexically_normal();
  std::error_code deleted;
  start_directory_ = std::filesystem::current_path(deleted);
}

void Settings::LogThoseWithoutMeaning() const {
  std::vector<std::string_view> names;
  for (const Setting& setting : table_) {
    if (setting.traits.HasAny(SettingTrait::kWithoutMeaning) &&
        states_[IndexOf(&setting)].mentioned) {
      names.push_back(setting.name);
    }
  }
  if (!names.empty()) log::Notice("These settings have no meaning in Ebb: {}", Join(names, ", "));
}

}  // namespace ebb
