#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "script/lua/stack.h"

// Lua keeps one copy of each string, in a chained hash table. Its own hash reads at most 32 bytes,
// so long strings that differ elsewhere share a chain, and making n of them takes n * n
// comparisons. The linker therefore sends Lua's calls of luaS_newlstr() to string_table.cc: see
// CMakeLists.txt.
//
// Lua installs no header for its private structures. These are the leading fields of three of them,
// as Lua 5.1.5, the last of its line, lays them out.
namespace ebb::lua {

static_assert(std::string_view(LUA_RELEASE) == "Lua 5.1.5");

// TString. Its bytes follow it, and then a NUL.
struct InternedString {
  std::string_view text() const { return {reinterpret_cast<const char*>(this + 1), size}; }

  InternedString* next;
  uint8_t type;
  uint8_t colour;  // The collector's marks.
  uint8_t reserved_word;
  uint32_t hash;
  size_t size;
};

// The start of global_State.
struct StringTable {
  static StringTable& Of(lua_State* lua);

  std::span<InternedString*> chains() const { return {heads, static_cast<size_t>(chain_count)}; }

  InternedString** heads;
  uint32_t string_count;
  int chain_count;  // A power of two.
  lua_Alloc allocate;
  void* allocator;
  uint8_t current_white;
};

}  // namespace ebb::lua
