#pragma once

#include "base/result.h"
#include "config/config.h"
#include "persist/rdb/input.h"
#include "persist/rdb/output.h"
#include "table/entry_ref.h"

// A stream's entries go in listpacks. Each starts with a header, whose field names serve all the
// entries that have the same:
//
//   header: live count, deleted count, name count, names, 0
//   entry:  flags, ms and seq from the listpack's id, values or count and pairs, element count
namespace ebb::rdb {

inline constexpr int64_t kEntryIsDeleted = 1;
inline constexpr int64_t kEntryHasSameNames = 2;

// The oldest encoding that loses nothing of the entry's stream.
Tag StreamTagOf(const Entry& entry, const Config& config);
void WriteStream(Output& out, Tag tag, const Entry& entry);
Status ReadStream(Input& in, Tag tag, const Config& config, EntryRef& ref);

}  // namespace ebb::rdb
