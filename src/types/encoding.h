#pragma once

#include <string_view>

namespace ebb {

class Entry;

// As OBJECT ENCODING names it.
std::string_view EncodingOf(const Entry& entry);

}  // namespace ebb
