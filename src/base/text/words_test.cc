#include "base/text/words.h"

#include <gtest/gtest.h>

namespace ebb {
namespace {

using Texts = std::vector<std::string>;

TEST(Words, QuotesAndEscapesAreUndone) {
  EXPECT_EQ(SplitWords(" set\t\"a b\\x41\\n\" 'it\\'s' \"\"\r"),
            (Texts{"set", "a bA\n", "it's", ""}));
  EXPECT_EQ(SplitWords("\"open"), std::nullopt);
  EXPECT_EQ(SplitWords("\"closed\"early"), std::nullopt);
}

TEST(Words, EveryByteSurvivesQuoting) {
  std::string all;
  for (int byte = 0; byte < 256; ++byte) all += static_cast<char>(byte);
  EXPECT_EQ(Quote(all).find_first_of("\r\n"), std::string::npos);
  EXPECT_EQ(SplitWords(Quote(all)), Texts{all});
}

}  // namespace
}  // namespace ebb
