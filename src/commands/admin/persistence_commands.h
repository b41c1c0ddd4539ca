#pragma once

#include "dispatch/call.h"

namespace ebb {

void SaveAfterFlushAll(const AdminCall& call);

// DEBUG RELOAD and DEBUG LOADAOF.
Status DebugReload(AdminCall& call);
Status DebugLoadLog(AdminCall& call);

}  // namespace ebb
