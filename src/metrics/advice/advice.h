#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "metrics/report.h"

namespace ebb::metrics {

struct Advice {
  enum class Level : uint8_t { kUrgent, kWarning, kNote };

  Level level = Level::kNote;
  std::string finding;
  std::string remedy;
  std::string command;  // One that carries the remedy out, or looks further. There may be none.
};

// What an operator should know, in plain words, the most pressing first.
std::vector<Advice> Advise(const Report& report);
// The part of it that concerns memory, as the text of MEMORY DOCTOR.
std::string DiagnoseMemory(const Report& report);

}  // namespace ebb::metrics
