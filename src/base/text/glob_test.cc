#include "base/text/glob.h"

#include <gtest/gtest.h>

#include <string>

namespace ebb {
namespace {

TEST(Glob, MatchesEachKindOfElement) {
  EXPECT_TRUE(GlobMatches("h?l*o", "hello"));
  EXPECT_TRUE(GlobMatches("*", ""));
  EXPECT_TRUE(GlobMatches("h[z-a]llo", "hello"));
  EXPECT_FALSE(GlobMatches("h[^e]llo", "hello"));
  EXPECT_TRUE(GlobMatches("a\\*[\\]]", "a*]"));
  EXPECT_FALSE(GlobMatches("a\\*", "ab"));
  EXPECT_TRUE(GlobMatches("a[bc", "ac"));
  EXPECT_FALSE(GlobMatches("HELLO", "hello"));
  EXPECT_TRUE(GlobMatches("H[A-F]LLO", "hello", LetterCase::kIgnored));
}

TEST(Glob, ManyStarsDoNotTakeExponentialTime) {
  std::string pattern;
  for (int i = 0; i < 500; ++i) pattern += "a*";
  EXPECT_FALSE(GlobMatches(pattern + "b", std::string(5000, 'a')));
  EXPECT_TRUE(GlobMatches(pattern + "b", std::string(5000, 'a') + "b"));
}

}  // namespace
}  // namespace ebb
