#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "script/lua/stack.h"

namespace ebb::lua {

class Sandbox;

// Matches a Lua pattern. Lua's own matcher recurses until the stack overflows, and can backtrack
// for years where no hook reaches. This one has a limit of depth, and lets the supervisor end it.
class Matcher {
 public:
  // The pattern ends at its first zero byte, as in Lua 5.1.
  Matcher(lua_State* lua, std::string_view subject, const char* pattern);

  // Gives the end of the match that begins at `start`, or null.
  const char* MatchAt(const char* start);

  // These describe the latest match. With no captures, the whole match counts as the first.
  int capture_count() const { return capture_count_; }
  void PushCapture(int index) const;
  // Gives how many it pushed.
  int PushCaptures() const;

 private:
  struct Capture {
    const char* start;
    const char* end;  // Null while it is open.
    bool is_position;
  };

  // One character of the subject, as the pattern describes it: `a`, `.`, `%d` or `[...]`.
  struct Item {
    const char* start;
    const char* end;

    bool Accepts(char letter) const;
  };

  // Each matches the rest of the pattern against the subject from `at`, and gives the end or null.
  const char* Descend(const char* at, const char* rest);
  const char* Match(const char* at, const char* rest);
  const char* OpenCapture(const char* at, const char* rest);
  const char* CloseCapture(const char* at, const char* rest);
  const char* Longest(const char* at, Item item, ptrdiff_t least, ptrdiff_t most);
  const char* Shortest(const char* at, Item item);

  // Matches %b, %f or a back reference, and moves `rest` past it.
  const char* MatchSpecial(const char* at, const char*& rest) const;
  const char* MatchBalanced(const char* at, char open, char close) const;
  Item ReadItem(const char* start) const;

  lua_State* lua_;
  Sandbox& sandbox_;
  const char* begin_;
  const char* end_;
  const char* pattern_;
  std::string_view whole_;
  int depth_ = 0;
  int capture_count_ = 0;
  std::array<Capture, LUA_MAXCAPTURES> captures_;
};

}  // namespace ebb::lua
