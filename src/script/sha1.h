#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ebb {

inline constexpr size_t kSha1HexSize = 40;

// In lower case.
std::string Sha1Hex(std::string_view bytes);

}  // namespace ebb
