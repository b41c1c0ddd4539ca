#include "script/lua/string_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "script/lua/test_sandbox.h"

namespace ebb::lua {
namespace {

size_t LongestChain(lua_State* lua) {
  size_t longest = 0;
  for (const InternedString* link : StringTable::Of(lua).chains()) {
    size_t length = 0;
    for (; link != nullptr; link = link->next) ++length;
    longest = std::max(longest, length);
  }
  return longest;
}

TEST(StringTable, LongStringsThatDifferAnywhereDoNotShareAChain) {
  TestSandbox box;
  lua_State* lua = box.sandbox.state();
  lua_gc(lua, LUA_GCSTOP, 0);
  for (size_t place = 0; place < 990; place += 10) {
    for (int number = 0; number < 100; ++number) {
      Push(lua, std::string(1000, 'x').replace(place, 2, std::to_string(100 + number), 1));
      lua_pop(lua, 1);
    }
  }
  EXPECT_GT(StringTable::Of(lua).string_count, 9900);
  EXPECT_LT(LongestChain(lua), 16);
}

TEST(StringTable, AStringThatIsMadeAgainWhileTheCollectorRunsSurvivesIt) {
  EXPECT_EQ(TestSandbox().Run(R"(
    local function name(i) return string.rep('x', i % 64) .. i end
    for round = 1, 30 do
      local held = {}
      for i = 1, 1000 do held[i] = name(i) end
      collectgarbage('step')
      for i = 1, 1000 do assert(held[i] == name(i) and held[i]:match('%d+') == tostring(i)) end
    end
    return 'sound')"),
            "sound");
}

}  // namespace
}  // namespace ebb::lua
