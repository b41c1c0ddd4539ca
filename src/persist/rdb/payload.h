#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "config/config.h"
#include "persist/rdb/format.h"
#include "table/entry_ref.h"

// What DUMP and FUNCTION DUMP give: records, then a version and a checksum. Errors are replies.
namespace ebb::rdb {

// Nothing if it is too short to state one.
std::optional<Version> VersionOfPayload(std::string_view payload);

// In the oldest version that can hold the value.
std::string DumpValue(const Entry& entry, const Config& config);
// Fills a missing entry. After a failure it may hold a part of the value.
Outcome<> RestoreValue(std::string_view payload, const Config& config, EntryRef& ref);

std::string DumpLibraries(std::span<const std::string_view> codes, const Config& config);
Result<std::vector<std::string>> RestoreLibraries(std::string_view payload);

}  // namespace ebb::rdb
