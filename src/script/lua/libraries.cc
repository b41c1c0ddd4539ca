// Lua's own libraries, less what reaches outside, and guarded where Lua 5.1.5 is at fault.

#include "script/lua/libraries.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ctime>

#include "script/lua/read_only.h"
#include "script/lua/sandbox.h"
#include "script/lua/scratch.h"

extern "C" {
#include <lua-bitop.h>
}

namespace ebb::lua {
namespace {

using Check = void (*)(lua_State*);

template <Check kCheck>
int CheckThenCall(lua_State* lua) {
  kCheck(lua);
  return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

// Puts a check before a function of the table on top of the stack. Requires: it has no upvalues.
template <Check kCheck>
void Guard(lua_State* lua, const char* name) {
  lua_getfield(lua, -1, name);
  lua_pushcclosure(lua, CheckThenCall<kCheck>, 1);
  lua_setfield(lua, -2, name);
}

void SeeThroughView(lua_State* lua) {
  if (PushContents(lua, 1)) lua_replace(lua, 1);
}

// The count of results overflows an int (CVE-2025-46817).
void CheckUnpackRange(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  const int64_t first = luaL_optint(lua, 2, 1);
  const int64_t last = luaL_opt(lua, luaL_checkint, 3, luaL_getn(lua, 1));
  if (last - first >= LUAI_MAXCSTACK) Raise(lua, "too many results to unpack");
}

// Every index from the position up is shifted, filled or not, and nothing can interrupt that.
void CheckInsertion(lua_State* lua) {
  constexpr int kLowestPosition = -1000;
  RefuseView(lua);
  if (lua_gettop(lua) != 3) return;
  luaL_argcheck(lua, luaL_checkint(lua, 2) >= kLowestPosition, 2, "position out of bounds");
}

// The lowest width cannot be negated, and overruns a buffer (CVE-2024-31449).
void ClampHexWidth(lua_State* lua) {
  constexpr double kWidest = 8;
  if (lua_gettop(lua) < 2) return;
  const double width = luaL_checknumber(lua, 2);
  lua_pushnumber(lua, std::isnan(width) ? 0 : std::clamp(width, -kWidest, kWidest));
  lua_replace(lua, 2);
}

// Each coroutine counts its own instructions, so a tree of short ones would never meet the hook.
void Tick(lua_State* lua) { Sandbox::Of(lua).Tick(lua); }

// The upvalues are the plain `next` and the one that sees through views.
int Pairs(lua_State* lua) {
  luaL_checktype(lua, 1, LUA_TTABLE);
  lua_pushvalue(lua, lua_upvalueindex(PushContents(lua, 1) ? 2 : 1));
  lua_pushvalue(lua, 1);
  lua_pushnil(lua);
  return 3;
}

int ReturnWithStatus(lua_State* lua, bool succeeded) {
  luaL_checkstack(lua, 1, "too many results");
  lua_pushboolean(lua, static_cast<int>(succeeded));
  lua_insert(lua, 1);
  return lua_gettop(lua);
}

// Gives the text of an error from redis.call rather than its table, as Redis's pcall does.
int ProtectedCall(lua_State* lua) {
  luaL_checkany(lua, 1);
  const bool succeeded = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0) == 0;
  if (!succeeded && lua_istable(lua, 1)) {
    if (PushRawField(lua, 1, "err") == LUA_TSTRING) lua_replace(lua, 1);
    lua_settop(lua, 1);
  }
  return ReturnWithStatus(lua, succeeded);
}

// Lua would run the handler before unwinding, so inside the hook, where nothing can stop it.
int ProtectedCallWithHandler(lua_State* lua) {
  luaL_checkany(lua, 2);
  lua_settop(lua, 2);
  lua_insert(lua, 1);
  if (lua_pcall(lua, 0, LUA_MULTRET, 0) == 0) {
    lua_remove(lua, 1);
    return ReturnWithStatus(lua, true);
  }
  if (lua_pcall(lua, 1, 1, 0) != 0) {
    lua_pop(lua, 1);
    Push(lua, "error in error handling");
  }
  return ReturnWithStatus(lua, false);
}

int ReturnCompiled(lua_State* lua, std::string_view source, const char* name) {
  if (Sandbox::Of(lua).Compile(lua, source, name)) return 1;
  lua_pushnil(lua);
  lua_insert(lua, -2);
  return 2;
}

int LoadString(lua_State* lua) {
  const std::string_view source = CheckView(lua, 1);
  return ReturnCompiled(lua, source, luaL_optstring(lua, 2, source.data()));
}

// Gathers the whole text first: a reader that runs during the parse can have the collector free
// what the parser holds (CVE-2025-49844).
int LoadPieces(lua_State* lua) {
  const char* name = luaL_optstring(lua, 2, "=(load)");
  luaL_checktype(lua, 1, LUA_TFUNCTION);
  Scratch source(lua);
  while (source.view().size() <= kMaxSourceBytes) {
    Tick(lua);
    lua_pushvalue(lua, 1);
    lua_call(lua, 0, 1);
    if (!lua_isnil(lua, -1) && lua_isstring(lua, -1) == 0) {
      Raise(lua, "reader function must return a string");
    }
    if (ToView(lua, -1).empty()) break;
    source.Append(ToView(lua, -1));
    lua_pop(lua, 1);
  }
  return ReturnCompiled(lua, source.view(), name);
}

// Stopping or retuning the collector would outlast the script, so those options do nothing.
void KeepCollectorRunning(lua_State* lua) {
  const std::string_view option = luaL_optstring(lua, 1, "");
  if (option != "stop" && option != "setpause" && option != "setstepmul") return;
  Push(lua, "restart");
  lua_replace(lua, 1);
}

// Asks for all the memory first, and so fails at once if the result cannot fit.
int Repeat(lua_State* lua) {
  const std::string_view text = CheckView(lua, 1);
  const double count = std::clamp<double>(std::floor(luaL_checknumber(lua, 2)), 0, INT32_MAX);
  Scratch repeated(lua);
  if (!text.empty() && count >= 1) {
    const size_t size = text.size() * static_cast<size_t>(count);
    char* const start = repeated.Extend(size);
    CopyBytes(start, text);
    for (size_t done = text.size(); done < size; done *= 2) {
      CopyBytes(start + done, {start, std::min(done, size - done)});
    }
  }
  Push(lua, repeated.view());
  return 1;
}

int Random(lua_State* lua) {
  const double fraction = Sandbox::Of(lua).NextRandom();
  const int count = lua_gettop(lua);
  if (count > 2) Raise(lua, "wrong number of arguments");
  if (count == 0) {
    lua_pushnumber(lua, fraction);
    return 1;
  }
  const double low = count == 2 ? luaL_checkint(lua, 1) : 1;
  const double high = luaL_checkint(lua, count);
  luaL_argcheck(lua, low <= high, count, "interval is empty");
  lua_pushnumber(lua, std::floor(fraction * (high - low + 1)) + low);
  return 1;
}

int SeedRandom(lua_State* lua) {
  Sandbox::Of(lua).SeedRandom(luaL_checkint(lua, 1));
  return 0;
}

int ProcessorSeconds(lua_State* lua) {
  lua_pushnumber(lua, static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return 1;
}

// Pushes the library's table.
void Open(lua_State* lua, lua_CFunction open) {
  lua_pushcfunction(lua, open);
  lua_call(lua, 0, 1);
}

// Pops a library's table, and gives scripts a view of it.
void Publish(lua_State* lua, const char* name) {
  MakeReadOnly(lua);
  lua_setglobal(lua, name);
}

void OpenBase(lua_State* lua) {
  Open(lua, luaopen_base);
  // newproxy is the only way to a finalizer, and environments are the way into other scripts.
  for (const char* name : {"dofile", "loadfile", "print", "getfenv", "setfenv", "newproxy"}) {
    lua_pushnil(lua);
    lua_setfield(lua, -2, name);
  }
  lua_getfield(lua, -1, "next");
  lua_pushvalue(lua, -2);
  Guard<SeeThroughView>(lua, "next");
  lua_getfield(lua, -1, "next");
  lua_remove(lua, -2);
  lua_pushcclosure(lua, Pairs, 2);
  lua_setfield(lua, -2, "pairs");

  Guard<SeeThroughView>(lua, "rawget");
  Guard<RefuseView>(lua, "rawset");
  Guard<RefuseView>(lua, "setmetatable");
  Guard<CheckUnpackRange>(lua, "unpack");
  Guard<KeepCollectorRunning>(lua, "collectgarbage");
  SetField(lua, "pcall", ProtectedCall);
  SetField(lua, "xpcall", ProtectedCallWithHandler);
  SetField(lua, "load", LoadPieces);
  SetField(lua, "loadstring", LoadString);

  lua_getfield(lua, -1, "coroutine");
  Guard<Tick>(lua, "create");
  Guard<Tick>(lua, "wrap");
  Publish(lua, "coroutine");
  lua_pop(lua, 1);
}

void OpenString(lua_State* lua) {
  Open(lua, luaopen_string);
  SetField(lua, "rep", Repeat);
  AddPatternFunctions(lua);
  Publish(lua, "string");

  Push(lua, "");
  lua_getmetatable(lua, -1);
  lua_newtable(lua);
  lua_getglobal(lua, "string");
  lua_setfield(lua, -2, "__index");
  DisguiseMetatable(lua);
  lua_pop(lua, 2);
}

// From here on, functions are compiled with a view of the globals as their environment.
void SealGlobals(lua_State* lua) {
  lua_pushvalue(lua, LUA_GLOBALSINDEX);
  MakeStrict(lua);
  MakeReadOnly(lua);
  lua_getmetatable(lua, -1);
  lua_newtable(lua);
  DisguiseMetatable(lua);
  lua_pop(lua, 1);
  lua_pushvalue(lua, -1);
  lua_setglobal(lua, "_G");
  lua_replace(lua, LUA_GLOBALSINDEX);
}

}  // namespace

void OpenLibraries(lua_State* lua) {
  OpenBase(lua);
  OpenString(lua);

  Open(lua, luaopen_table);
  Guard<CheckInsertion>(lua, "insert");
  Guard<SeeThroughView>(lua, "foreach");
  Publish(lua, "table");

  Open(lua, luaopen_math);
  SetField(lua, "random", Random);
  SetField(lua, "randomseed", SeedRandom);
  Publish(lua, "math");

  Open(lua, luaopen_bit);
  Guard<ClampHexWidth>(lua, "tohex");
  Publish(lua, "bit");

  lua_newtable(lua);
  SetField(lua, "clock", ProcessorSeconds);
  Publish(lua, "os");

  PushCjson(lua);
  Publish(lua, "cjson");
  PushCmsgpack(lua);
  Publish(lua, "cmsgpack");
  PushStruct(lua);
  Publish(lua, "struct");

  SealGlobals(lua);
}

}  // namespace ebb::lua
