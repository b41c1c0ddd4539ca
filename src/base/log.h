#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/text/format.h"

// The process's log. Safe on any thread, but not in a forked child.
namespace ebb::log {

enum class Level : uint8_t { kDebug, kVerbose, kNotice, kWarning, kNothing };

// Appends to the file from now on, or to standard output if the path is empty.
Outcome<> Open(const std::string& path);
void SetLevel(Level level);

// Control characters become spaces, so that nothing in a message can forge a line.
void Write(Level level, std::string_view message);

template <class... Values>
void Verbose(std::format_string<const Values&...> format, const Values&... values) {
  Write(Level::kVerbose, Format(format, values...));
}

template <class... Values>
void Notice(std::format_string<const Values&...> format, const Values&... values) {
  Write(Level::kNotice, Format(format, values...));
}

template <class... Values>
void Warning(std::format_string<const Values&...> format, const Values&... values) {
  Write(Level::kWarning, Format(format, values...));
}

}  // namespace ebb::log
