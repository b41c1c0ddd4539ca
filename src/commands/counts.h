#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "resp/args.h"

namespace ebb {

// A count whose sign picks a mode. Its magnitude fits in an int64_t too.
inline Result<int64_t> ParseSignedCount(std::string_view word) {
  const int64_t count = EBB_TRY(ToInteger(word));
  if (count != INT64_MIN) return count;
  return Fail(
      "ERR value is out of range, value must between -9223372036854775807 and "
      "9223372036854775807");
}

// How many elements LMPOP, LMOVEM and their kin may take.
inline Result<size_t> ParsePopCount(std::string_view word) {
  return ToIntegerIn(word, 1, INT64_MAX, "ERR count should be greater than 0");
}

// The LIMIT at which SINTERCARD and its kin stop counting. 0 stands for none.
inline Result<size_t> ParseCountLimit(std::string_view word) {
  const size_t limit = EBB_TRY(ToIntegerIn(word, 0, INT64_MAX, "ERR LIMIT can't be negative"));
  return limit == 0 ? SIZE_MAX : limit;
}

}  // namespace ebb
