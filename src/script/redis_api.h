#pragma once

#include <string_view>

#include "script/lua/stack.h"
#include "script/script_run.h"

// The `redis` table through which scripts reach the server.
namespace ebb {

// Pushes a table with what may be used at any time: the log and the version.
void PushBasicApi(lua_State* lua);

// Pushes the whole table, whose other functions work only under a ScriptRun.
void PushRunningApi(lua_State* lua, ScriptKind kind);

// Pops a table, and sets a read-only view of it as `redis` and `server` in the table below.
void PublishApi(lua_State* lua);

// Raises an error reply, which starts with its code.
[[noreturn]] void RaiseReply(lua_State* lua, std::string_view error);

}  // namespace ebb
