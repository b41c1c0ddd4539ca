#pragma once

#include "config/config.h"
#include "persist/rdb/format.h"
#include "persist/rdb/output.h"
#include "table/entry.h"

namespace ebb::rdb {

// The encoding in which the entry's value is written. Collections go member by member, a form that
// every server reads and packs by its own limits.
Tag TagOf(const Entry& entry, const Config& config);
// Requires: Ebb writes the tag.
Version OldestVersionWith(Tag tag);

// Requires: the tag is the entry's.
void WriteValue(Output& out, Tag tag, const Entry& entry);

}  // namespace ebb::rdb
