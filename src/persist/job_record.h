#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "base/clock.h"

namespace ebb {

// How saves, or rewrites, have gone. Times are steady.
struct JobRecord {
  void Begin(Nanos now) {
    began = now;
    ++runs;
  }
  void End(Nanos now, bool succeeded) {
    if (began) last_took = now - *began;
    began.reset();
    failures_in_a_row = succeeded ? 0 : failures_in_a_row + 1;
    ended = now;
  }
  // After a failure, the wait doubles from 5 seconds to about 5 minutes.
  bool MayStartByItself(Nanos now) const {
    if (failures_in_a_row == 0) return true;
    return now - ended >= std::chrono::seconds(5 << std::min<uint64_t>(failures_in_a_row - 1, 6));
  }

  std::optional<Nanos> began;  // While one runs.
  std::optional<Nanos> last_took;
  Nanos ended{};
  uint64_t runs = 0;
  uint64_t failures_in_a_row = 0;
};

}  // namespace ebb
