#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

// The process's log. Safe on any thread, but not in a forked child.
namespace ebb::log {

enum class Level : uint8_t { kDebug, kVerbose, kNotice, kWarning, kNothing };

// Appends to the file from now on, or to standard output if the path is empty.
Outcome<> Open(const std::string& path);
void SetLevel(Level level);

// Control characters become spaces, so that nothing in a message can forge a line.
void Write(Level level, std::string_view message);

template <class... Values>
void Verbose(fmt::format_string<Values...> format, Values&&... values) {
  Write(Level::kVerbose, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void Notice(fmt::format_string<Values...> format, Values&&... values) {
  Write(Level::kNotice, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void Warning(fmt::format_string<Values...> format, Values&&... values) {
  Write(Level::kWarning, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace ebb::log
