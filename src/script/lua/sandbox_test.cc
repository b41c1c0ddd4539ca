#include "script/lua/sandbox.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "script/lua/test_sandbox.h"

namespace ebb::lua {
namespace {

using testing::HasSubstr;

TEST(Sandbox, NothingLeadsOutside) {
  TestSandbox lua;
  for (const std::string name : {"io", "debug", "package", "require", "module", "dofile",
                                 "loadfile", "print", "getfenv", "setfenv", "newproxy"}) {
    EXPECT_THAT(lua.Run("return " + name), HasSubstr("nonexistent global variable '" + name));
  }
  EXPECT_EQ(lua.Run("return next(os) .. tostring(next(os, 'clock'))"), "clocknil");
}

TEST(Sandbox, BytecodeIsNeverLoaded) {
  TestSandbox lua;
  const std::string bytecode = lua.Run("return string.dump(function() return 1 end)");
  EXPECT_THAT(lua.Run(bytecode), HasSubstr("unexpected symbol"));
  EXPECT_EQ(lua.Run("return loadstring(...)", bytecode), "nil");
  EXPECT_EQ(lua.Run("local t = {...} return load(function() return table.remove(t) end)", bytecode),
            "nil");
  EXPECT_EQ(lua.Run("return loadstring('return 6 * 7')()"), "42");
}

TEST(Sandbox, NoScriptCanAlterWhatTheNextOneSees) {
  TestSandbox lua;
  for (const char* attempt : {
           "x = 1",
           "string = nil",
           "_G.pcall = nil",
           "string.rep = nil",
           "cjson.null = 1",
           "rawset(_G, 'x', 1)",
           "rawset(math, 'pi', 3)",
           "setmetatable(_G, {})",
           "setmetatable(bit, nil)",
           "table.insert(table, 1)",
           "table.insert(struct, 1, 1)",
           "getmetatable(_G).__index = {}",
           "getmetatable('').__index = {}",
           "getmetatable('').__index.len = nil",
           "select(2, pairs(os)).clock = nil",
           "rawget(_G, 'coroutine').wrap = nil",
           "for _, v in pairs(_G) do if v == cmsgpack then v.pack = nil end end",
           "loadstring('x = 1')()",
           "coroutine.wrap(function() x = 1 end)()",
           "cjson.decode_array_with_array_mt(true) getmetatable(cjson.decode('[]')).x = 1",
       }) {
    EXPECT_THAT(lua.Run(attempt), HasSubstr("Attempt to modify a readonly table")) << attempt;
  }
  lua.Run("cjson.encode_number_precision(2) collectgarbage('stop')");
  EXPECT_EQ(lua.Run("return cjson.encode(1.2345)"), "1.2345");
  EXPECT_EQ(lua.Run("for i = 1, 300 do string.rep(i, 30000) end return 1"), "1");
}

TEST(Sandbox, AScriptsOwnTablesStayOrdinary) {
  EXPECT_EQ(TestSandbox().Run(R"(
      local t = setmetatable({}, {__index = string, __newindex = error})
      rawset(t, 'a', 1) table.insert(t, 2)
      local sum = 0
      for _, v in pairs(t) do sum = sum + v end
      return t.upper('sum ') .. sum .. tostring(rawget(t, 'upper')))"),
            "SUM 3nil");
}

TEST(Sandbox, MemoryIsCappedAndComesBack) {
  TestSandbox lua;
  const size_t at_rest = lua.sandbox.used_bytes();
  const std::string shared = "local t = {string.rep('x', 1e4)} for i = 1, 15 do t = {t, t, t} end ";
  for (const std::string& greedy : std::initializer_list<std::string>{
           "local t = {} for i = 1, 1e9 do t[i] = i end",
           "local s = 'x' while true do s = s .. s end",
           "return string.rep('x', 2 ^ 31)",
           "return (string.rep('x', 1e4):gsub('.', string.rep('y', 1e4)):len())",
           shared + "return cjson.encode(t)",
           shared + "return cmsgpack.pack(t)",
           "local s = string.rep('x', 1e6) return load(function() return s end)",
       }) {
    EXPECT_THAT(lua.Run(greedy), HasSubstr("not enough memory")) << greedy;
    EXPECT_LT(lua.sandbox.used_bytes(), at_rest + (2 << 20)) << greedy;
  }
}

TEST(Sandbox, NoScriptOutlivesTheVerdict) {
  TestSandbox lua;
  lua.patience = 20;
  const std::string spin = "local function spin() while true do end end ";
  for (const char* stubborn : {
           "spin()",
           "while true do pcall(spin) end",
           "while true do xpcall(spin, spin) end",
           "xpcall(error, spin)",
           "while true do coroutine.resume(coroutine.create(spin)) end",
           "coroutine.resume(coroutine.create(spin)) return 'survived'",
           "table.sort({3, 2, 1}, spin)",
           "string.gsub('a', 'a', spin)",
           "load(spin)",
           "load(os.clock)",
           "string.find(string.rep('a', 50), string.rep('a*', 50) .. 'b')",
           R"(local function f(n)
                for i = 1, n > 0 and 9 or 0 do pcall(coroutine.wrap(f), n - 1) end
              end
              coroutine.wrap(f)(50))",
       }) {
    EXPECT_EQ(lua.Run(spin + stubborn), "error: stopped") << stubborn;
    EXPECT_EQ(lua.Run("for i = 1, 5000 do end return 'well'"), "well") << stubborn;
  }
}

TEST(Sandbox, ProtectedCallsGiveResultsAndErrors) {
  TestSandbox lua;
  EXPECT_EQ(lua.Run("return select(3, pcall(unpack, {7, 8}))"), "8");
  EXPECT_EQ(lua.Run("return select(2, pcall(error, {err = 'text'}))"), "text");
  EXPECT_EQ(lua.Run("return select(2, pcall(error, {code = 5})).code"), "5");
  EXPECT_EQ(lua.Run("return select(3, xpcall(function() return 7, 8 end, error))"), "8");
  EXPECT_EQ(lua.Run("return select(2, xpcall(function() error('a', 0) end, string.upper))"), "A");
  EXPECT_EQ(lua.Run("return select(2, xpcall(error, error))"), "error in error handling");
}

TEST(Sandbox, RecursionEndsInAnError) {
  TestSandbox lua;
  EXPECT_THAT(lua.Run("local function f() return 1 + f() end f()"), HasSubstr("stack overflow"));
  EXPECT_THAT(lua.Run("local function f() string.gsub('a', 'a', f) end f()"),
              HasSubstr("overflow"));
  EXPECT_THAT(lua.Run("local function f() coroutine.wrap(f)() end f()"), HasSubstr("overflow"));
  EXPECT_THAT(lua.Run("return " + std::string(1000, '(')), HasSubstr("too many syntax levels"));
  EXPECT_THAT(lua.Run("return string.find(string.rep('a', 3e5), string.rep('a?', 3e5))"),
              HasSubstr("pattern too complex"));
}

TEST(Sandbox, KnownFaultsOfLuaAreOutOfReach) {
  TestSandbox lua;
  // CVE-2025-46817.
  for (const std::string range : {"0, 2^31 - 1", "-2^31, 2^31 - 1", "-2^31, -1", "1, 2^31 - 1"}) {
    EXPECT_THAT(lua.Run("return unpack({1}, " + range + ")"), HasSubstr("too many results"));
  }
  EXPECT_EQ(lua.Run("return select('#', unpack({}, 2^31 - 2, 2^31 - 1))"), "2");
  EXPECT_EQ(lua.Run("return select('#', unpack({}, -2^31, -2^31))"), "1");
  // CVE-2024-31449.
  EXPECT_EQ(lua.Run("return bit.tohex(65535, -2^31) .. bit.tohex(255, 2)"), "0000FFFFff");
  // CVE-2025-49844: the name of the chunk must survive a collection inside the reader.
  EXPECT_EQ(lua.Run(R"(
      local pieces = {'error("x")'}
      local f = load(function() collectgarbage() return table.remove(pieces) end)
      for i = 1, 100 do local reuse = 'other' .. i % 10 end
      return select(2, pcall(f)))"),
            "(load):1: x");
  // CVE-2025-46819 takes a long bracket of a gigabyte.
  EXPECT_THAT(lua.Run("return [" + std::string(kMaxSourceBytes, '=')),
              HasSubstr("limit of 64 MiB"));
  // CVE-2014-5461: a vararg function with more parameters than it is given.
  EXPECT_EQ(lua.Run(R"(
      local f = loadstring('return function(' .. string.rep('p, ', 190) .. '...) return 1 end')()
      return coroutine.wrap(function() return f() + 1 end)())"),
            "2");
  // CVE-2024-46981 and its kind need a finalizer.
  EXPECT_EQ(lua.Run("local ran = false setmetatable({}, {__gc = function() ran = true end}) "
                    "collectgarbage() return ran"),
            "false");
  EXPECT_THAT(lua.Run("table.insert({}, -2^31, 1)"), HasSubstr("position out of bounds"));
  EXPECT_EQ(lua.Run("return string.rep('', 2^31 - 1) .. string.rep('ab', 3)"), "ababab");
}

TEST(Sandbox, ASeedGivesTheSequenceThatRedisGives) {
  EXPECT_EQ(
      TestSandbox().Run("math.randomseed(10) return math.random() .. ' ' .. math.random(100)"),
      "0.87885112309775 80");
}

}  // namespace
}  // namespace ebb::lua
