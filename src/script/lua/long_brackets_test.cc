#include "script/lua/long_brackets.h"

#include <gtest/gtest.h>

#include <utility>

#include "script/lua/test_sandbox.h"

namespace ebb::lua {
namespace {

TEST(LongBrackets, AnOpeningInsideAStringOrCommentIsText) {
  const std::pair<const char*, const char*> cases[] = {
      {"return [[a[[b]]", "a[[b"},
      {"return [[\n[[]=]]", "[[]="},
      {"return [[ [[]=]==] ]] .. [[[[]]", " [[]=]==] [["},
      {"--[[ a [[ b ]] return 1", "1"},
      {"-- it's [[\nreturn [[[[]]", "[["},
      {"return '\\'[[' .. \"[[]]\" .. 2-1 .. [[[[]]", "'[[[[]]1[["},
      {"return [=[ [[ [[ ]] ]=]", " [[ [[ ]] "},
      {"return loadstring('return [[a[[b]]')()", "a[[b"},
      {"--[[\n[[\n]] error('here')", "error: test:3: here"}};
  for (const auto& [source, result] : cases) EXPECT_EQ(TestSandbox().Run(source), result) << source;
}

TEST(LongBrackets, OtherSourceIsLeftAlone) {
  for (const char* source : {"", "--", "'\\", "[[ [[", "t[u[1]] = [[a]]", "'[[ [[ ]]'", "[=="})
    EXPECT_EQ(RaiseNestedBrackets(source), std::nullopt) << source;
}

}  // namespace
}  // namespace ebb::lua
