#include "script/lua/string_table.h"

#include <climits>
#include <new>
#include <ranges>

#include "base/bytes.h"
#include "base/hash.h"

// Private to Lua, whose names they keep. Both may raise its error for lack of memory.
// NOLINTBEGIN(readability-identifier-naming)
void* luaM_realloc_(lua_State* lua, void* block, size_t old_size, size_t new_size);
void luaS_resize(lua_State* lua, int chain_count);
// NOLINTEND(readability-identifier-naming)

namespace ebb::lua {
namespace {

// The start of lua_State.
struct Thread {
  void* next;
  uint8_t type, colour, status;
  void* top;
  void* base;
  StringTable* strings;
};

// The collector has two whites, which swap at each cycle. What has the older one is dead.
constexpr uint8_t kWhites = 0b11;

uint32_t HashOf(std::string_view text) {
  // Lua's own hash reads all of a shorter string. It decides the order of `pairs`, and so of
  // cjson's output, which should stay as it is in Redis.
  constexpr size_t kShortestSampled = 32;
  if (text.size() >= kShortestSampled) return static_cast<uint32_t>(HashBytes(text, 0));
  auto hash = static_cast<uint32_t>(text.size());
  for (const char byte : std::views::reverse(text))
    hash ^= (hash << 5) + (hash >> 2) + static_cast<uint8_t>(byte);
  return hash;
}

}  // namespace

StringTable& StringTable::Of(lua_State* lua) { return *reinterpret_cast<Thread*>(lua)->strings; }

InternedString* Intern(lua_State* lua, const char* bytes,
                       size_t size) asm("__wrap__Z12luaS_newlstrP9lua_StatePKcm");

[[gnu::used]] InternedString* Intern(lua_State* lua, const char* bytes, size_t size) {
  const std::string_view text(bytes, size);
  const uint32_t hash = HashOf(text);
  StringTable& table = StringTable::Of(lua);
  InternedString*& head = table.heads[hash & (table.chain_count - 1)];
  const uint8_t white = table.current_white & kWhites;
  for (InternedString* held = head; held != nullptr; held = held->next) {
    if (held->hash != hash || held->text() != text) continue;
    // One that is dead but not yet swept comes back to life.
    if ((held->colour & kWhites & ~white) != 0) held->colour ^= kWhites;
    return held;
  }

  // Allocating never runs the collector, so `head` stays where it is.
  void* block = luaM_realloc_(lua, nullptr, 0, sizeof(InternedString) + size + 1);
  auto* added = new (block) InternedString{head, LUA_TSTRING, white, 0, hash, size};
  *CopyBytes(reinterpret_cast<char*>(added + 1), text) = '\0';
  head = added;
  if (++table.string_count > table.chains().size() && table.chain_count < INT_MAX / 2)
    luaS_resize(lua, 2 * table.chain_count);
  return added;
}

}  // namespace ebb::lua
