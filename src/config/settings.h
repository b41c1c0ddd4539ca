#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "config/setting.h"

namespace ebb {

// The Config, and the ways to read and write it by name. Guarded by the engine lock.
class Settings {
 public:
  using Assignment = std::pair<std::string_view, std::string_view>;
  using Hook = std::function<Outcome<>()>;

  Settings();
  Settings(const Settings&) = delete;  // The table points into the Config.
  Settings& operator=(const Settings&) = delete;

  auto& config(this auto& self) { return self.config_; }
  std::span<const Setting> table() const { return table_; }

  // By name or alias, in any letter case. Null if there is none.
  const Setting* Find(std::string_view name) const;

  // These two require that the setting exists.
  std::string TextOf(std::string_view name) const;
  // Whether the user has given it a value, even its default.
  bool Mentioned(std::string_view name) const;

  // CONFIG GET: each name or alias that matches some pattern, once, with its value.
  std::vector<std::pair<std::string, std::string>> Get(
      std::span<const std::string_view> patterns) const;

  // CONFIG SET: makes every assignment or none. A failure is the whole error reply.
  Outcome<> Set(std::span<const Assignment> assignments, bool may_change_protected = false);

  // Calls `hook` when Set() has changed the setting, after all its assignments are made. If any
  // hook fails, the old values return and the hooks that ran are called again.
  void OnChange(std::string_view name, Hook hook);

  // One line of a config file, or one option of the command line. Calls no hook.
  Outcome<> Load(std::string_view name, const values::ConfigWords& words);

  // Gives the settings whose defaults depend on others the values that `others` implies.
  void DeriveDefaults(const Config& others);

  // Absolute. Empty if the server started without one.
  const std::string& file_path() const { return file_path_; }
  // Where the process was when it read the file, before it entered `dir`.
  const std::string& start_directory() const { return start_directory_; }
  // Sets both.
  void NoteFile(std::string_view path);

  // Names, in one line, the settings that the user gave and that do nothing here.
  void LogThoseWithoutMeaning() const;

 private:
  struct State {
    bool mentioned = false;
    std::vector<Hook> hooks;
  };
  struct Change {
    const Setting* setting;
    std::vector<values::ConfigWords> before;
    bool announced = false;
  };

  size_t IndexOf(const Setting* setting) const;
  Outcome<std::vector<Change>> Plan(std::span<const Assignment> assignments,
                                    bool may_change_protected) const;
  Outcome<> Apply(std::span<const Assignment> assignments, std::span<Change> changes);
  Outcome<> RunHooks(const Setting* setting) const;
  void Undo(std::span<const Change> changes);

  Config config_;
  std::vector<Setting> table_;
  std::vector<State> states_;                           // Parallel to table_.
  std::map<std::string_view, const Setting*> by_name_;  // Aliases too.
  std::string file_path_;
  std::string start_directory_;
};

}  // namespace ebb
