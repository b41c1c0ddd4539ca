#pragma once

#include <memory>

#include "dispatch/call.h"
#include "persist/worker.h"

namespace ebb {

class Persistence;

// Joins persistence to the engine's scripting, which must be there already.
std::unique_ptr<Persistence> MakePersistence(Engine& engine, Post post);

void SaveAfterFlushAll(const Call& call);

// DEBUG RELOAD and DEBUG LOADAOF.
Status DebugReload(Call& call);
Status DebugLoadLog(Call& call);

}  // namespace ebb
