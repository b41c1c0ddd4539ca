#include "resp/request_parser.h"
#include "base/text/format.h"

#include <gtest/gtest.h>

#include <string>

namespace ebb {
namespace {

using namespace std::string_literals;

// Feeds the bytes in pieces, and describes each request or error found.
std::string Describe(const std::string& bytes, size_t piece, RequestLimits limits = {}) {
  RequestParser parser;
  std::string found;
  std::string held;
  for (size_t at = 0; at < bytes.size(); at += piece) {
    held += bytes.substr(at, piece);
    while (true) {
      RequestWords words;
      const Result<size_t> length = parser.Parse(held, limits, words);
      if (!length) return found + length.error().Message();
      if (*length == 0) break;
      found += Format("[{}]", Join(words.views, "|"));
      held.erase(0, *length);
    }
  }
  return found;
}

TEST(RequestParser, FindsTheSameRequestsHoweverTheBytesAreCut) {
  const std::string bytes =
      "*2\r\n$3\r\nGET\r\n$4\r\n\r\n\0$\r\n*0\r\n*-1\r\nSET a \"b c\"\n\r\n*1\r\n$0\r\n\r\n"s;
  for (size_t piece = 1; piece <= bytes.size(); ++piece) {
    EXPECT_EQ(Describe(bytes, piece), "[GET|\r\n\0$][][][SET|a|b c][][]"s) << piece;
  }
}

TEST(RequestParser, NamesWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"*abc\r\n", "invalid multibulk length"},
      {"*18446744073709551617\r\n", "invalid multibulk length"},
      {"*" + std::string(70'000, '1'), "too big mbulk count string"},
      {"*1\r\n:1\r\n", "expected '$', got ':'"},
      {"*1\r\n$-5\r\n", "invalid bulk length"},
      {"*1\r\n$04\r\n", "invalid bulk length"},
      {"*1\r\n$600000000\r\n", "invalid bulk length"},
      {"*1\r\n$" + std::string(70'000, '1'), "too big bulk count string"},
      {"*1\r\n$3\r\nhello\r\n", "invalid CRLF in request"},
      {"GET \"open\n", "unbalanced quotes in request"},
      {std::string(70'000, 'x'), "too big inline request"}};
  for (const auto& [bytes, error] : cases) {
    EXPECT_EQ(Describe(bytes, 9000), "ERR Protocol error: "s + error);
  }
}

TEST(RequestParser, TakesOnlySmallRequestsFromAStranger) {
  const RequestLimits stranger = {.authenticated = false};
  EXPECT_EQ(Describe("*11\r\n", 9, stranger),
            "ERR Protocol error: unauthenticated multibulk length");
  EXPECT_EQ(Describe("*1\r\n$16385\r\n", 9, stranger),
            "ERR Protocol error: unauthenticated bulk length");
}

}  // namespace
}  // namespace ebb
