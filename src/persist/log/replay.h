#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "dispatch/dispatcher.h"
#include "persist/dataset.h"

namespace ebb {

// Runs the commands in `in`, and gives the offset at which the last whole command or transaction
// ends. A problem says at which offset. The journal is not told.
Outcome<uint64_t> ReplayCommands(Env& env, Store& store, Dispatcher& dispatcher, rdb::Input& in);

// Where a crash left a record half written.
struct TornTail {
  Path path;
  uint64_t offset;
  uint64_t size;
};

// Loads the files of a log, each of which may start with a snapshot, and changes none of them. Only
// the last that is not empty may be torn. Requires: as for Dataset::Open(), and that there is no
// data yet.
Outcome<std::optional<TornTail>> ReplayLog(Env& env, Store& store, Dispatcher& dispatcher,
                                           Dataset& dataset, std::span<const Path> files);

// Moves the tail to a file beside its own, whose name ends in ".torn".
Outcome<> CutOff(const FileSystem& files, const TornTail& tail);

}  // namespace ebb
