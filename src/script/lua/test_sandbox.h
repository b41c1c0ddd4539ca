#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "script/lua/sandbox.h"

namespace ebb::lua {

// A sandbox whose supervisor ends each chunk after a number of polls.
class TestSandbox final : private Supervisor {
 public:
  // Gives the chunk's first result as tostring() would, or "error: " and the message. `input` is
  // the chunk's one argument.
  std::string Run(std::string_view source, std::string_view input = "") {
    lua_State* lua = sandbox.state();
    polls_left_ = patience;
    bool succeeded = sandbox.Compile(lua, source, "=test");
    if (succeeded) {
      Push(lua, input);
      succeeded = sandbox.Call(*this, 1, 0);
    }
    std::string text(ToView(lua, -1));
    if (lua_isstring(lua, -1) == 0) text = luaL_typename(lua, -1);
    if (lua_isboolean(lua, -1)) text = lua_toboolean(lua, -1) != 0 ? "true" : "false";
    if (sandbox.verdict() != nullptr) text = sandbox.verdict();
    lua_settop(lua, 0);
    sandbox.Tidy();
    return succeeded ? text : "error: " + text;
  }

  int64_t memory_limit = 8 << 20;
  int patience = 1'000'000;
  Sandbox sandbox{memory_limit, 1};

 private:
  const char* Verdict() override { return --polls_left_ < 0 ? "stopped" : nullptr; }

  int polls_left_ = 0;
};

}  // namespace ebb::lua
