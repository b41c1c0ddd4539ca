#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "config/settings.h"

namespace ebb {

// Loads config files into Settings. A failure names the file, the line and the cause, and quotes
// no value, since it could be a password.
class ConfigReader {
 public:
  // A relative `dir` or `include` starts from `base`.
  explicit ConfigReader(Settings& settings, std::filesystem::path base = {})
      : settings_(settings), base_(std::move(base)) {}

  Outcome<> ReadFile(const std::filesystem::path& path);
  // `origin` names the text in messages.
  Outcome<> ReadText(std::string_view text, std::string_view origin);
  // A setting or an `include`.
  Outcome<> ReadDirective(std::string_view name, const values::ConfigWords& words);

  // Whether an included file has given it a value.
  bool WasIncluded(const Setting& setting) const;

 private:
  Outcome<> ReadLine(std::string_view line);
  Outcome<> Include(const std::string& pattern);

  Settings& settings_;
  std::filesystem::path base_;
  std::vector<std::filesystem::path> open_files_;
  int include_depth_ = 0;
  std::vector<const Setting*> included_;
};

// Edits the config file so that it gives the present values. Only the lines of settings that
// differ are touched; new ones go at the end.
Outcome<> RewriteConfigFile(const Settings& settings);

// The same, from the file's text to its new text.
Outcome<std::string> RewriteConfigText(std::string_view text, const Settings& settings);

}  // namespace ebb
