#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "persist/rdb/input.h"

// What the modules of other servers leave in a snapshot or a payload. Ebb loads none of it.
namespace ebb::rdb {

// The name in the 64 bits that identify a module's type.
std::string ModuleName(uint64_t id);

// A module's record is a run of typed items.
Status SkipModuleItems(Input& in);
// The records that modules have attached to the key that follows.
Status SkipKeyMetadata(Input& in);

}  // namespace ebb::rdb
