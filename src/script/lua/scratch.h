#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string_view>

#include "base/buffer.h"
#include "base/bytes.h"
#include "script/lua/sandbox.h"

namespace ebb::lua {

// A string that a library function is building. Unlike luaL_Buffer it leaves the stack alone, and
// unlike std::string it counts against the memory limit.
class Scratch {
 public:
  explicit Scratch(lua_State* lua) : lua_(lua) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    Sandbox::Of(lua_).Refund(capacity_);
    std::free(bytes_);
  }

  std::string_view view() const { return {bytes_, size_}; }
  void Clear() { size_ = 0; }

  // Adds `count` bytes for the caller to fill.
  char* Extend(size_t count) {
    if (count > capacity_ - size_) Grow(count);
    size_ += count;
    return bytes_ + size_ - count;
  }
  void Append(std::string_view text) { CopyBytes(Extend(text.size()), text); }
  void Append(char byte) { *Extend(1) = byte; }

 private:
  void Grow(size_t count) {
    const size_t more = std::max({count, capacity_ / 2, size_t{256}});
    Sandbox::Of(lua_).Charge(lua_, more);
    capacity_ += more;
    bytes_ = static_cast<char*>(OrAbort(std::realloc(bytes_, capacity_)));
  }

  lua_State* lua_;
  char* bytes_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace ebb::lua
