#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "script/lua/test_sandbox.h"

namespace ebb::lua {
namespace {

// Tries random patterns on random subjects, and gives a line for each with all that came back.
constexpr std::string_view kTrials = R"(
  local seed = tonumber(...)
  local function draw(from)
    seed = (seed * 1103515245 + 12345) % 2 ^ 31
    return from[math.floor(seed / 65536) % #from + 1]
  end
  local function text(from)
    local pieces = {}
    for i = 1, draw{0, 1, 2, 3, 4, 5, 6, 7} do pieces[i] = draw(from) end
    return table.concat(pieces)
  end
  local function show(...)
    local values = {...}
    for i = 1, select('#', ...) do values[i] = tostring(values[i]) end
    return table.concat(values, ',')
  end
  local function every(subject, pattern)
    local found = {}
    for a, b in string.gmatch(subject, pattern) do found[#found + 1] = show(a, b) end
    return unpack(found)
  end
  local letters = {'a', 'a', 'b', 'B', '1', ' ', '(', ')', '-', ']', '^', '\0', '\200'}
  local items = {'a', 'a', 'b', '.', '.', '%a', '%A', '%d', '%s', '%w', '%z', '%p', '%l', '%u', '%(',
      '[ab]', '[^a]', '[a-c]', '[%d-]', '[]]', '[^]]', '[a%]]', '*', '*', '+', '-', '?', '(a)', '(.-)',
      '(%w*)', '()', '(', ')', '%1', '%2', '%b()', '%f[%w]', '%f[%z]', '^', '$', '[', ']', '%', '\0'}
  local replacements = {'x', '%0%0', '%1', '<%2>', '%%', '%', 7, {a = 'A', b = false, [1] = {}}, show}
  local lines = {}
  for i = 1, 4000 do
    local subject, pattern, from = text(letters), text(items), draw{1, 1, 1, 0, 2, -2, 9, -9}
    lines[i] = show(subject, pattern, from,
        show(pcall(string.find, subject, pattern, from, draw{false, false, true})),
        show(pcall(string.match, subject, pattern, from)),
        show(pcall(every, subject, pattern)),
        show(pcall(string.gsub, subject, pattern, draw(replacements), draw{99, 99, 1, 0})))
  end
  return table.concat(lines, '\n'))";

std::string RunInStockLua(std::string_view source, std::string_view input) {
  const std::unique_ptr<lua_State, decltype(&lua_close)> owner(luaL_newstate(), lua_close);
  lua_State* lua = owner.get();
  luaL_openlibs(lua);
  luaL_loadbuffer(lua, source.data(), source.size(), "=test");
  Push(lua, input);
  lua_call(lua, 1, 1);
  return std::string(ToView(lua, -1));
}

TEST(Patterns, MatchExactlyAsInStockLua) {
  const std::string ours = TestSandbox().Run(kTrials, "7");
  const std::string stock = RunInStockLua(kTrials, "7");
  const size_t same = std::ranges::mismatch(ours, stock).in1 - ours.begin();
  const size_t line = ours.rfind('\n', same) + 1;
  EXPECT_EQ(ours.substr(line, same - line + 100), stock.substr(line, same - line + 100));
  EXPECT_GT(same, 100'000);
}

}  // namespace
}  // namespace ebb::lua
