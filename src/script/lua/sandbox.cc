#include "script/lua/sandbox.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "base/buffer.h"
#include "script/lua/libraries.h"
#include "script/lua/long_brackets.h"
#include "script/lua/read_only.h"

namespace ebb::lua {

Sandbox::Sandbox(const int64_t& memory_limit, uint32_t random_seed)
    : memory_limit_(memory_limit), lua_(lua_newstate(Allocate, this)) {
  SeedRandom(random_seed);
  OpenLibraries(lua_);
  lua_sethook(lua_, OnHook, LUA_MASKCOUNT, kInstructionsPerPoll);  // Coroutines inherit it.
}

Sandbox::~Sandbox() { lua_close(lua_); }

bool Sandbox::Compile(lua_State* lua, std::string_view source, const char* name) {
  if (source.size() > kMaxSourceBytes) {
    Push(lua, "script is longer than the limit of 64 MiB");
    return false;
  }
  // Lua takes bytecode, which it cannot verify, by its first byte. After a space it is bad text.
  std::string spaced;
  if (source.starts_with(LUA_SIGNATURE[0])) source = spaced.append(" ").append(source);

  const std::optional<std::string> raised = RaiseNestedBrackets(source);
  if (raised) source = *raised;

  const bool was_limited = std::exchange(limited_, true);
  const int status = luaL_loadbuffer(lua, source.data(), source.size(), name);
  limited_ = was_limited;
  return status == 0;
}

bool Sandbox::Call(Supervisor& supervisor, int argument_count, int handler_index) {
  supervisor_ = &supervisor;
  verdict_ = nullptr;
  json_options_ = {};
  limited_ = true;
  const int status = lua_pcall(lua_, argument_count, 1, handler_index);
  limited_ = false;
  supervisor_ = nullptr;
  if (status == LUA_ERRMEM) tidy_below_ = 0;
  return status == 0 && verdict_ == nullptr;
}

void Sandbox::Tidy() {
  constexpr size_t kTolerated = 1 << 20;
  if (!untidy()) return;
  // Each collection only halves Lua's own buffers and stack.
  for (size_t before = SIZE_MAX; used_ < before - (before / 4);) {
    before = used_;
    lua_gc(lua_, LUA_GCCOLLECT, 0);
  }
  tidy_below_ = std::min((2 * used_) + kTolerated, (used_ + memory_limit()) / 2);
}

void Sandbox::PushGlobals() const { PushContents(lua_, LUA_GLOBALSINDEX); }

void Sandbox::Poll(lua_State* lua) {
  if (verdict_ == nullptr) verdict_ = supervisor_->Verdict();
  // Once there is a verdict, every instruction raises it.
  const int period = verdict_ == nullptr ? kInstructionsPerPoll : 1;
  if (lua_gethookcount(lua) != period) lua_sethook(lua, OnHook, LUA_MASKCOUNT, period);
  if (verdict_ == nullptr) return;
  lua_checkstack(lua, 1);
  lua_pushstring(lua, verdict_);
  Raise(lua);
}

void Sandbox::OnHook(lua_State* lua, lua_Debug* /*event*/) { Of(lua).Poll(lua); }

void Sandbox::Charge(lua_State* lua, size_t bytes) {
  RequireRoom(lua, bytes);
  used_ += bytes;
}

bool Sandbox::HasRoom(size_t bytes) const {
  return used_ <= memory_limit() && bytes <= memory_limit() - used_;
}

void Sandbox::RequireRoom(lua_State* lua, size_t bytes) {
  if (HasRoom(bytes)) return;
  lua_gc(lua, LUA_GCCOLLECT, 0);
  if (!HasRoom(bytes)) Raise(lua, "not enough memory");
}

void* Sandbox::Allocate(void* sandbox, void* block, size_t old_size, size_t new_size) {
  Sandbox& self = *static_cast<Sandbox*>(sandbox);
  if (new_size > old_size && self.limited_ && !self.HasRoom(new_size - old_size)) return nullptr;
  self.used_ += new_size - old_size;
  if (new_size == 0) {
    std::free(block);
    return nullptr;
  }
  return OrAbort(block == nullptr ? std::malloc(new_size) : std::realloc(block, new_size));
}

void Sandbox::SeedRandom(uint32_t seed) {
  random_state_ = {0x330e, static_cast<uint16_t>(seed), static_cast<uint16_t>(seed >> 16)};
}

double Sandbox::NextRandom() {
  return static_cast<double>(nrand48(random_state_.data()) % INT32_MAX) / INT32_MAX;
}

}  // namespace ebb::lua
