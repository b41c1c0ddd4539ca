#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <lua.hpp>
#include <string_view>

// Small additions to Lua's C interface. Lua's errors are C++ exceptions here, so a function that
// Lua calls may raise one at any point and its destructors still run.
namespace ebb::lua {

inline void Push(lua_State* lua, std::string_view text) {
  lua_pushlstring(lua, text.empty() ? "" : text.data(), text.size());
}

// Empty unless the value is a string or a number, which becomes a string where it lies.
inline std::string_view ToView(lua_State* lua, int index) {
  size_t size = 0;
  const char* text = lua_tolstring(lua, index, &size);
  return {text, size};
}

inline std::string_view CheckView(lua_State* lua, int argument) {
  size_t size = 0;
  const char* text = luaL_checklstring(lua, argument, &size);
  return {text, size};
}

// Drops the fraction. A number that does not fit gives the lowest integer, as in Redis on x86.
inline int64_t Truncate(double number) {
  return std::abs(number) < 0x1p63 ? static_cast<int64_t>(number) : INT64_MIN;
}

// Pushes a field of a table without running a metamethod, and gives its type.
inline int PushRawField(lua_State* lua, int table, std::string_view name) {
  Push(lua, name);
  lua_rawget(lua, table < 0 && table > LUA_REGISTRYINDEX ? table - 1 : table);
  return lua_type(lua, -1);
}

// These set a field of the table on top of the stack.
inline void SetField(lua_State* lua, const char* name, std::string_view text) {
  Push(lua, text);
  lua_setfield(lua, -2, name);
}

inline void SetField(lua_State* lua, const char* name, int number) {
  lua_pushinteger(lua, number);
  lua_setfield(lua, -2, name);
}

inline void SetField(lua_State* lua, const char* name, lua_CFunction function) {
  lua_pushcfunction(lua, function);
  lua_setfield(lua, -2, name);
}

// Raises the value on top of the stack.
[[noreturn]] inline void Raise(lua_State* lua) {
  lua_error(lua);
  std::abort();
}

// Raises a message that begins with the script's name and line. The format is lua_pushfstring's.
template <class... Values>
[[noreturn]] void Raise(lua_State* lua, const char* format, Values... values) {
  luaL_error(lua, format, values...);
  std::abort();
}

}  // namespace ebb::lua
