#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ebb::lua {

// Debian's Lua refuses "[[" inside a long string or comment that itself opens with "[[". Redis's
// reads it as text. This gives the source with each such pair of brackets raised to a level, as in
// [=[ ]=], where both agree; or nothing, if there is none. Lines keep their numbers.
std::optional<std::string> RaiseNestedBrackets(std::string_view source);

}  // namespace ebb::lua
