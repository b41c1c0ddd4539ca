#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "table/slot.h"

// What DUMP and FUNCTION DUMP give: records, then a version and a checksum. Errors are replies.
namespace ebb::rdb {

std::string DumpValue(const Entry& entry, const Config& config);
// Fills a free slot. After a failure it may hold a part of the value.
Status RestoreValue(std::string_view payload, const Config& config, Slot& slot);

std::string DumpLibraries(std::span<const std::string_view> codes, const Config& config);
Result<std::vector<std::string>> RestoreLibraries(std::string_view payload);

}  // namespace ebb::rdb
