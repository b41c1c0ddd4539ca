#pragma once

#include "script/lua/stack.h"

// Stock Lua has no read-only tables. Scripts get a view instead: an empty table whose hidden
// metatable leads reads to the contents and refuses writes. The few library functions that bypass
// metatables are guarded in libraries.cc.
namespace ebb::lua {

// Replaces the table on top of the stack with a view of it.
void MakeReadOnly(lua_State* lua);

// Makes the table on top of the stack raise an error when a missing name is read.
void MakeStrict(lua_State* lua);

// Makes getmetatable() give a view of the table on top of the stack, which is popped, in place of
// the metatable below it.
void DisguiseMetatable(lua_State* lua);

// If the value is a view, pushes its contents, which no script may get hold of, and gives true.
bool PushContents(lua_State* lua, int index);

// Makes a view lead to the table on top of the stack, which is popped.
void SetContents(lua_State* lua, int view);

// Raises an error if the first argument is a view.
void RefuseView(lua_State* lua);

}  // namespace ebb::lua
