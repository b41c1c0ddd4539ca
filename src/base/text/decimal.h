#pragma once

#include <string_view>

namespace ebb {

// Writes `digits` x 10^`scale` in the notation that Redis picks, plain or with an exponent, and
// returns the end. Requires: they stand for a positive double, and `out` has room for 31 bytes.
char* WriteDecimal(char* out, std::string_view digits, int scale);

}  // namespace ebb
