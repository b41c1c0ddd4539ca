#include "base/text/decimal.h"

#include <algorithm>
#include <cassert>
#include <charconv>
#include <cstdlib>

#include "base/bytes.h"

namespace ebb {

char* WriteDecimal(char* out, std::string_view digits, int scale) {
  assert(!digits.empty());
  const int count = static_cast<int>(digits.size());
  const int exponent = scale + count - 1;
  if (scale >= 0 ? exponent >= count + 7 : scale <= -7 && std::abs(exponent) >= 4) {
    *out++ = digits.front();
    if (count > 1) out = CopyBytes(CopyBytes(out, "."), digits.substr(1));
    out = CopyBytes(out, exponent < 0 ? "e" : "e+");
    return std::to_chars(out, out + 4, exponent).ptr;
  }
  if (scale >= 0) return std::fill_n(CopyBytes(out, digits), scale, '0');
  if (exponent < 0) return CopyBytes(std::fill_n(CopyBytes(out, "0."), -exponent - 1, '0'), digits);
  out = CopyBytes(out, digits.substr(0, exponent + 1));
  return CopyBytes(CopyBytes(out, "."), digits.substr(exponent + 1));
}

}  // namespace ebb
