#pragma once

#include <string_view>

namespace ebb {

// The version of Redis whose behaviour Ebb matches. Clients choose features by it.
inline constexpr std::string_view kRedisVersion = "8.8.0";

std::string_view EbbVersion();

}  // namespace ebb
