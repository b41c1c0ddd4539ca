#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace ebb {

inline constexpr size_t kSha1HexSize = 40;

using Sha1Bytes = std::array<unsigned char, kSha1HexSize / 2>;

Sha1Bytes Sha1(std::string_view bytes);
// In lower case.
std::string Sha1Hex(std::string_view bytes);

}  // namespace ebb
