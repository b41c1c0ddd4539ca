#pragma once

#include <absl/strings/escaping.h>

#include <span>
#include <string>

namespace ebb {

// Two lower-case digits for each byte.
inline std::string ToHex(std::span<const unsigned char> bytes) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace ebb
