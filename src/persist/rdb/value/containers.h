#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "types/packed.h"

// The compact containers of Redis, which its files hold as strings.
namespace ebb::rdb {

enum class Container : uint8_t { kListpack, kZiplist, kIntset, kZipmap };

// Checks all of a container, and replaces `elements` with its own, which view `bytes`.
Status Unpack(Container container, std::string_view bytes, std::vector<Element>& elements);

}  // namespace ebb::rdb
