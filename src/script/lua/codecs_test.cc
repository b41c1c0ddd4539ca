// cjson, cmsgpack and struct. The differential tests compare them with Redis's at large.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "script/lua/test_sandbox.h"

namespace ebb::lua {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using namespace std::string_literals;

constexpr std::string_view kRecodeJson = "return cjson.encode(cjson.decode(...))";

TEST(Json, ValuesSurviveARoundTrip) {
  TestSandbox lua;
  for (const char* text :
       {R"([1,-2.5,1e+20,true,false,null,{"a":["b"]}])", R"("\"\\\/\n\u0001")"}) {
    EXPECT_EQ(lua.Run(kRecodeJson, text), text);
  }
  EXPECT_EQ(lua.Run(kRecodeJson, R"( "\u00e9\u20ac\ud83d\ude00" )"), "\"é€😀\"");
  EXPECT_EQ(lua.Run(kRecodeJson, "[]"), "{}");
  EXPECT_EQ(lua.Run("cjson.decode_array_with_array_mt(true) "s.append(kRecodeJson), "[[],{}]"),
            "[[],{}]");
  EXPECT_EQ(lua.Run("return cjson.encode({[1] = 1, [3] = 3})"), "[1,null,3]");
}

TEST(Json, ErrorsSayWhatAndWhere) {
  TestSandbox lua;
  EXPECT_THAT(lua.Run(kRecodeJson, "[1,]"), EndsWith("value but found T_ARR_END at character 4"));
  EXPECT_THAT(lua.Run(kRecodeJson, "{1}"),
              EndsWith("key string but found T_NUMBER at character 2"));
  EXPECT_THAT(lua.Run(kRecodeJson, R"("\ud83d")"), HasSubstr("invalid unicode escape code"));
  EXPECT_THAT(lua.Run(kRecodeJson, "\"a\\"), HasSubstr("invalid escape code"));
  EXPECT_THAT(lua.Run(kRecodeJson, "1e999"), HasSubstr("must not be NaN or Inf"));
  EXPECT_THAT(lua.Run("return cjson.encode({[99] = 1})"), HasSubstr("excessively sparse array"));
}

TEST(Json, ANewLibraryHasItsOwnOptions) {
  EXPECT_EQ(TestSandbox().Run("local own = cjson.new() own.encode_number_precision(2) "
                              "return own.encode(1.25) .. ' ' .. cjson.encode(1.25)"),
            "1.2 1.25");
}

TEST(Codecs, NestingIsLimitedWhateverTheOptionsSay) {
  TestSandbox lua;
  const std::string deepest = std::string(kMaxNesting, '[') + "1" + std::string(kMaxNesting, ']');
  EXPECT_EQ(lua.Run(kRecodeJson, deepest), deepest);
  EXPECT_THAT(lua.Run("cjson.decode_max_depth(1e9) cjson.decode(string.rep('[', 1e6))"),
              HasSubstr("too many nested data structures (1001)"));
  EXPECT_THAT(lua.Run("cjson.encode_max_depth(1e9) local t = {} t[1] = t cjson.encode(t)"),
              HasSubstr("excessive nesting (1001)"));
  EXPECT_THAT(lua.Run(R"(cmsgpack.unpack(string.rep('\145', 1e6)))"),
              HasSubstr("too many nested data structures (1001)"));
  EXPECT_EQ(lua.Run("local t = {} t[1] = t return cmsgpack.pack(t)"),
            std::string(16, '\x91') + '\xc0');
}

TEST(MessagePack, NumbersTakeTheirShortestForm) {
  EXPECT_EQ(TestSandbox().Run("return cmsgpack.pack(1, -1, 256, -2^40, 0.5, 0.1, 2^64)"),
            "\x01\xff\xcd\x01\x00\xd3\xff\xff\xff\x00\x00\x00\x00\x00\xca\x3f\x00\x00\x00"
            "\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a\xca\x5f\x80\x00\x00"s);
}

TEST(MessagePack, AStreamCanBeReadInSteps) {
  EXPECT_EQ(TestSandbox().Run(R"(
      local bytes = cmsgpack.pack({1, {k = 'v'}}, 'two', 3)
      local offset, first = cmsgpack.unpack_one(bytes)
      return cjson.encode({first, cmsgpack.unpack_limit(bytes, 5, offset)}))"),
            R"([[1,{"k":"v"}],-1,"two",3])");
}

// CVE-2018-11218, CVE-2018-11219, CVE-2020-14147 and CVE-2022-24834.
TEST(Codecs, DeclaredSizesAreNeverTrusted) {
  TestSandbox lua;
  for (const char* header :
       {"\xdb\xff\xff\xff\xff", "\xdd\xff\xff\xff\xff", "\xdf\x7f\xff\xff\xff"}) {
    EXPECT_THAT(lua.Run("return cmsgpack.unpack(...)", header),
                EndsWith("Missing bytes in input."));
  }
  EXPECT_THAT(lua.Run("cmsgpack.unpack(string.rep('a', 9000))"),
              HasSubstr("too many return values"));
  EXPECT_EQ(lua.Run("return #cmsgpack.pack(unpack({}, 1, 7000))"), "7000");
  EXPECT_THAT(lua.Run("struct.pack('>I2147483648', 1)"), EndsWith("integral size overflow"));
  EXPECT_THAT(lua.Run("struct.pack('I33', 1)"), EndsWith("larger than limit of 32"));
  EXPECT_THAT(lua.Run("struct.unpack('bc0', '\\255abc')"), HasSubstr("data string too short"));
  EXPECT_THAT(lua.Run("struct.unpack('!8d', 'abcdefgh', -3)"), HasSubstr("data string too short"));
  EXPECT_THAT(lua.Run("struct.unpack('c0', 'abc', 1)"), EndsWith("needs a previous size"));
  EXPECT_THAT(lua.Run("struct.unpack(string.rep('b', 9000), string.rep('a', 9000))"),
              HasSubstr("too many results"));
}

TEST(Struct, FieldsSurviveARoundTrip) {
  TestSandbox lua;
  EXPECT_EQ(lua.Run("return struct.pack('>hI3<!4bi', -2, 258, 1, 2)"),
            "\xff\xfe\x00\x01\x02\x01\x00\x00\x02\x00\x00\x00"s);
  EXPECT_EQ(lua.Run(R"(
      local bytes = struct.pack('dLc0si3', 1.5, 3, 'abc', 'z', -5)
      return table.concat({struct.unpack('dLc0si3', bytes)}, ' '))"),
            "1.5 abc z -5 25");
  EXPECT_EQ(lua.Run("return struct.size('!bdc3')"), "19");
}

}  // namespace
}  // namespace ebb::lua
