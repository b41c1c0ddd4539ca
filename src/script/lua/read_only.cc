#include "script/lua/read_only.h"

namespace ebb::lua {
namespace {

constexpr const char* kReadOnly = "Attempt to modify a readonly table";

// Scripts never get hold of this function, so a metatable that has it is a view's.
int RefuseWrite(lua_State* lua) { Raise(lua, kReadOnly); }

int RefuseMissingName(lua_State* lua) {
  if (lua_isstring(lua, 2) == 0) {
    Raise(lua, "Second argument to luaProtectedTableError must be a string or number");
  }
  Raise(lua, "Script attempted to access nonexistent global variable '%s'", lua_tostring(lua, 2));
}

}  // namespace

void MakeReadOnly(lua_State* lua) {
  lua_newtable(lua);
  lua_createtable(lua, 0, 3);
  lua_pushvalue(lua, -3);
  lua_setfield(lua, -2, "__index");
  SetField(lua, "__newindex", RefuseWrite);
  lua_pushboolean(lua, 0);
  lua_setfield(lua, -2, "__metatable");
  lua_setmetatable(lua, -2);
  lua_replace(lua, -2);
}

void MakeStrict(lua_State* lua) {
  lua_createtable(lua, 0, 1);
  SetField(lua, "__index", RefuseMissingName);
  lua_setmetatable(lua, -2);
}

void DisguiseMetatable(lua_State* lua) {
  MakeReadOnly(lua);
  lua_setfield(lua, -2, "__metatable");
}

bool PushContents(lua_State* lua, int index) {
  if (lua_getmetatable(lua, index) == 0) return false;
  PushRawField(lua, -1, "__newindex");
  if (lua_tocfunction(lua, -1) != RefuseWrite) {
    lua_pop(lua, 2);
    return false;
  }
  PushRawField(lua, -2, "__index");
  lua_replace(lua, -3);
  lua_pop(lua, 1);
  return true;
}

void SetContents(lua_State* lua, int view) {
  lua_getmetatable(lua, view);
  lua_insert(lua, -2);
  lua_setfield(lua, -2, "__index");
  lua_pop(lua, 1);
}

void RefuseView(lua_State* lua) {
  if (!PushContents(lua, 1)) return;
  Push(lua, kReadOnly);
  Raise(lua);
}

}  // namespace ebb::lua
