#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "keyspace/keyspace.h"
#include "persist/rdb/format.h"
#include "persist/rdb/input.h"
#include "persist/rdb/output.h"
#include "persist/rdb/scope.h"

// Whole snapshots. Due keys are written and read like any others, since only expiry may remove
// them: it tells the journal, and a replay may yet give them a longer life.
namespace ebb::rdb {

// Writes the oldest version that can hold the data. False if the sink failed. It changes no data,
// logs nothing and takes no lock.
bool WriteSnapshot(Keyspace& keyspace, const AuxFields& aux,
                   std::span<const std::string_view> libraries, const Sink& sink,
                   Scope scope = Scope::kEverything);

// What a snapshot held, apart from any database until it is installed.
struct Snapshot {
  AuxFields aux;
  std::vector<std::string> libraries;
  std::vector<Owned<Table>> tables;       // By database. Null where there were no keys.
  std::map<size_t, Blessings> blessings;  // By database.
  size_t keys = 0;
  size_t due_keys = 0;
  // What it held besides keys that Ebb has no use for, each in words for a warning.
  std::set<std::string> passed_over;
};

// Reads to the end of the checksum, or of the frame that compresses it, and no further. A problem
// says at which offset. Requires: `in` has a source, and nothing has been taken from it.
Outcome<Snapshot> ReadSnapshot(Input& in, Keyspace& keyspace);
// Only the fields that come before any data.
Result<AuxFields> ReadLeadingAux(Input& in);

}  // namespace ebb::rdb
