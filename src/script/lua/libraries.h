#pragma once

#include "script/lua/stack.h"

namespace ebb::lua {

// Gives a new state its read-only globals: the libraries that Redis offers, less `redis` itself.
void OpenLibraries(lua_State* lua);

// Each pushes its library's table.
void PushCjson(lua_State* lua);
void PushCmsgpack(lua_State* lua);
void PushStruct(lua_State* lua);

// Puts find, match, gmatch and gsub into the table on top of the stack.
void AddPatternFunctions(lua_State* lua);

}  // namespace ebb::lua
