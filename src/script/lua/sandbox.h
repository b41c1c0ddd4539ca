#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "script/lua/json.h"
#include "script/lua/stack.h"

namespace ebb::lua {

// Keeps the lexer's counters far from overflow.
inline constexpr size_t kMaxSourceBytes = 64 << 20;
// Of JSON, MessagePack and replies, which are walked by recursion.
inline constexpr int kMaxNesting = 1000;

// Watches over running code.
class Supervisor {
 public:
  virtual ~Supervisor() = default;

  // Asked every few microseconds. Gives the error that ends the code, or null to let it go on.
  virtual const char* Verdict() = 0;
};

// A Lua state in which untrusted code can only compute.
//
// Invariants:
//  1. Every table that the globals lead to is read-only, so one script cannot affect the next.
//  2. Code runs only inside Call(). No value has a finalizer, so allocating never runs code.
//  3. Allocation fails only inside Call() and Compile(), so the host needs no protected call.
class Sandbox {
 public:
  // The limit is read at each allocation, and covers garbage as well as live values.
  Sandbox(const int64_t& memory_limit, uint32_t random_seed);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  // The sandbox of a state or of any of its coroutines.
  static Sandbox& Of(lua_State* lua) {
    void* sandbox = nullptr;
    lua_getallocf(lua, &sandbox);
    return *static_cast<Sandbox*>(sandbox);
  }

  lua_State* state() const { return lua_; }
  size_t used_bytes() const { return used_; }
  size_t memory_limit() const { return static_cast<size_t>(memory_limit_); }

  // Pushes the function that the source text makes and gives true, or else pushes a message.
  bool Compile(lua_State* lua, std::string_view source, const char* name);

  // As lua_pcall with one result, under the memory limit and the supervisor's eye.
  bool Call(Supervisor& supervisor, int argument_count, int handler_index);

  // Collects garbage if there is much. The collector works only while scripts allocate, so what the
  // last one left would otherwise stay for good.
  void Tidy();
  bool untidy() const { return used_ >= tidy_below_; }

  // Pushes the writable table behind the globals.
  void PushGlobals() const;

  // The rest is for functions that Lua code calls.

  Supervisor& supervisor() const { return *supervisor_; }
  // Why the latest Call() was ended from outside, or null.
  const char* verdict() const { return verdict_; }
  // Raises the supervisor's verdict, if it has one. Catching that only raises it again.
  void Poll(lua_State* lua);
  // For loops outside the interpreter: polls now and then.
  void Tick(lua_State* lua) {
    if (++ticks_ % kTicksPerPoll == 0 || verdict_ != nullptr) Poll(lua);
  }

  // Runs work that must not be cut short by the memory limit, then raises if it is exceeded.
  template <class Work>
  void Uninterrupted(lua_State* lua, Work work) {
    limited_ = false;
    work();
    limited_ = true;
    if (used_ > memory_limit()) [[unlikely]]
      RequireRoom(lua, 0);
  }

  // Counts memory that a library function holds outside Lua. Raises if there is no room for it.
  void Charge(lua_State* lua, size_t bytes);
  void Refund(size_t bytes) { used_ -= bytes; }

  // Changes last until Call() returns.
  JsonOptions& json_options() { return json_options_; }

  void SeedRandom(uint32_t seed);
  // In [0, 1), and for a given seed the sequence that Redis gives.
  double NextRandom();

 private:
  static constexpr int kInstructionsPerPoll = 1000;
  static constexpr unsigned kTicksPerPoll = 256;

  static void* Allocate(void* sandbox, void* block, size_t old_size, size_t new_size);
  static void OnHook(lua_State* lua, lua_Debug* event);
  bool HasRoom(size_t bytes) const;
  void RequireRoom(lua_State* lua, size_t bytes);

  const int64_t& memory_limit_;
  size_t used_ = 0;
  size_t tidy_below_ = 0;
  bool limited_ = false;
  lua_State* lua_;
  Supervisor* supervisor_ = nullptr;
  const char* verdict_ = nullptr;
  unsigned ticks_ = 0;
  JsonOptions json_options_;
  std::array<uint16_t, 3> random_state_{};
};

// Keeps a value from the collector. It must not outlive its sandbox.
class Reference {
 public:
  // Pops the value.
  explicit Reference(lua_State* lua)
      : lua_(Sandbox::Of(lua).state()), index_(luaL_ref(lua, LUA_REGISTRYINDEX)) {}
  Reference(Reference&& other) noexcept
      : lua_(other.lua_), index_(std::exchange(other.index_, LUA_NOREF)) {}
  ~Reference() { luaL_unref(lua_, LUA_REGISTRYINDEX, index_); }

  // Onto the main stack.
  void Push() const { lua_rawgeti(lua_, LUA_REGISTRYINDEX, index_); }

 private:
  lua_State* lua_;
  int index_;
};

}  // namespace ebb::lua
