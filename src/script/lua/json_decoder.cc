#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "base/text/letter_case.h"
#include "script/lua/json.h"
#include "script/lua/scratch.h"

namespace ebb::lua {
namespace {

// The punctuation comes first, in the order of kPunctuation.
enum class Token : uint8_t {
  kObjectBegin,
  kObjectEnd,
  kArrayBegin,
  kArrayEnd,
  kColon,
  kComma,
  kString,
  kNumber,
  kBoolean,
  kNull,
  kEnd,
};

constexpr std::string_view kPunctuation = "{}[]:,";
constexpr std::array kTokenNames = {"T_OBJ_BEGIN", "T_OBJ_END", "T_ARR_BEGIN", "T_ARR_END",
                                    "T_COLON",     "T_COMMA",   "T_STRING",    "T_NUMBER",
                                    "T_BOOLEAN",   "T_NULL",    "T_END"};

// Whether the text begins with a number that C accepts and JSON does not.
bool IsIrregularNumber(std::string_view text) {
  if (text.starts_with('+')) return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.size() < 2) return false;
  if (text[0] == '0') return ToLower(text[1]) == 'x' || absl::ascii_isdigit(text[1]);
  return EqualsIgnoringCase(text.substr(0, 3), "inf") ||
         EqualsIgnoringCase(text.substr(0, 3), "nan");
}

// The value of a \uXXXX at the front of the text.
std::optional<uint32_t> CodeUnit(std::string_view text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  uint32_t unit = 0;
  const char* end = text.data() + 6;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

void AppendUtf8(uint32_t code, Scratch& out) {
  if (code < 0x80) return out.Append(static_cast<char>(code));
  int following = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  out.Append(static_cast<char>((0xff80U >> following) | (code >> (6 * following))));
  while (following-- > 0) out.Append(static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3f)));
}

class Decoder {
 public:
  Decoder(lua_State* lua, std::string_view text, const JsonOptions& options, int array_metatable)
      : lua_(lua),
        options_(options),
        array_metatable_(array_metatable),
        text_(text),
        next_(text.data()),
        unescaped_(lua) {}

  void Document() {
    Value(Read("value"), 0);
    Require(Token::kEnd, "the end");
  }

 private:
  std::string_view rest() const { return {next_, text_.data() + text_.size()}; }

  [[noreturn]] void Refuse(const char* found, const char* where) const {
    Raise(lua_, "Expected %s but found %s at character %d", expected_, found,
          static_cast<int>(where - text_.data() + 1));
  }
  [[noreturn]] void Refuse(Token found) const {
    Refuse(kTokenNames[static_cast<size_t>(found)], token_start_);
  }

  // Pushes the token's value, if it has one.
  Token Read(const char* expected) {
    expected_ = expected;
    while (*next_ == ' ' || *next_ == '\t' || *next_ == '\n' || *next_ == '\r') ++next_;
    token_start_ = next_;
    if (*next_ == '"') return ReadString();
    if (*next_ == '\0') return Token::kEnd;
    if (const auto* mark = std::ranges::find(kPunctuation, *next_); mark != kPunctuation.end()) {
      ++next_;
      return static_cast<Token>(mark - kPunctuation.begin());
    }
    if (Eat("null")) {
      lua_pushlightuserdata(lua_, nullptr);
      return Token::kNull;
    }
    if (const bool truth = Eat("true"); truth || Eat("false")) {
      lua_pushboolean(lua_, static_cast<int>(truth));
      return Token::kBoolean;
    }
    return ReadNumber();
  }

  void Require(Token wanted, const char* expected) {
    if (const Token token = Read(expected); token != wanted) Refuse(token);
  }

  bool Eat(std::string_view word) {
    if (!rest().starts_with(word)) return false;
    next_ += word.size();
    return true;
  }

  Token ReadNumber() {
    const bool begins_as_number = *next_ == '-' || absl::ascii_isdigit(*next_);
    const bool irregular = IsIrregularNumber(rest());
    if (irregular ? options_.decode_invalid_numbers == 0 : !begins_as_number) {
      Refuse(begins_as_number ? "invalid number" : "invalid token", next_);
    }
    double number = 0;
    auto [end, error] = std::from_chars(next_, text_.data() + text_.size(), number);
    if (irregular || error == std::errc::result_out_of_range) {
      char* stop = nullptr;
      number = std::strtod(next_, &stop);
      end = stop;
    }
    if (end == next_) Refuse("invalid number", next_);
    next_ = end;
    lua_pushnumber(lua_, number);
    return Token::kNumber;
  }

  Token ReadString() {
    unescaped_.Clear();
    for (++next_;; ReadEscape()) {
      const std::string_view plain(next_, std::strcspn(next_, "\"\\"));
      next_ += plain.size();
      if (*next_ == '\0') Refuse("unexpected end of string", next_);
      const bool ends = *next_ == '"';
      const bool whole = ends && unescaped_.view().empty();
      if (!whole) unescaped_.Append(plain);
      if (!ends) continue;
      Push(lua_, whole ? plain : unescaped_.view());
      ++next_;
      return Token::kString;
    }
  }

  void ReadEscape() {
    if (next_[1] == 'u') return ReadUnicodeEscape();
    const size_t known = std::string_view(R"(btnfr"/\)").find(next_[1]);
    if (known == std::string_view::npos) Refuse("invalid escape code", next_);
    unescaped_.Append("\b\t\n\f\r\"/\\"[known]);
    next_ += 2;
  }

  void ReadUnicodeEscape() {
    constexpr uint32_t kHighSurrogates = 0xd800 >> 10;
    constexpr uint32_t kLowSurrogates = 0xdc00 >> 10;
    constexpr const char* kInvalid = "invalid unicode escape code";
    const std::optional<uint32_t> first = CodeUnit(rest());
    if (!first || *first >> 10 == kLowSurrogates) Refuse(kInvalid, next_);
    uint32_t code = *first;
    if (code >> 10 == kHighSurrogates) {
      const std::optional<uint32_t> second = CodeUnit(rest().substr(6));
      if (!second || *second >> 10 != kLowSurrogates) Refuse(kInvalid, next_);
      code = 0x10000 + ((code & 0x3ff) << 10) + (*second & 0x3ff);
      next_ += 6;
    }
    next_ += 6;
    AppendUtf8(code, unescaped_);
  }

  // Finishes the value that the token began.
  void Value(Token token, int depth) {
    switch (token) {
      case Token::kObjectBegin:
        return Object(depth + 1);
      case Token::kArrayBegin:
        return Array(depth + 1);
      case Token::kString:
      case Token::kNumber:
      case Token::kBoolean:
      case Token::kNull:
        return;
      default:
        Refuse(token);
    }
  }

  void NewTable(int depth) {
    if (depth > std::min(options_.decode_max_depth, kMaxNesting) || lua_checkstack(lua_, 5) == 0) {
      Raise(lua_, "Found too many nested data structures (%d) at character %d", depth,
            static_cast<int>(next_ - text_.data()));
    }
    Sandbox::Of(lua_).Tick(lua_);
    lua_newtable(lua_);
  }

  // Reads what follows a member, and says whether another comes.
  bool HasMore(Token closing, const char* expected) {
    const Token token = Read(expected);
    if (token != Token::kComma && token != closing) Refuse(token);
    return token == Token::kComma;
  }

  void Object(int depth) {
    constexpr const char* kKey = "object key string";
    NewTable(depth);
    Token token = Read(kKey);
    if (token == Token::kObjectEnd) return;
    for (;; token = Read(kKey)) {
      if (token != Token::kString) Refuse(token);
      Require(Token::kColon, "colon");
      Value(Read("value"), depth);
      lua_rawset(lua_, -3);
      if (!HasMore(Token::kObjectEnd, "comma or object end")) return;
    }
  }

  void Array(int depth) {
    NewTable(depth);
    if (options_.decode_array_with_array_mt != 0) {
      lua_pushvalue(lua_, array_metatable_);
      lua_setmetatable(lua_, -2);
    }
    Token token = Read("value");
    if (token == Token::kArrayEnd) return;
    for (int index = 1;; ++index, token = Read("value")) {
      Value(token, depth);
      lua_rawseti(lua_, -2, index);
      if (!HasMore(Token::kArrayEnd, "comma or array end")) return;
    }
  }

  lua_State* lua_;
  const JsonOptions& options_;
  int array_metatable_;
  std::string_view text_;
  const char* next_;
  const char* token_start_ = nullptr;
  const char* expected_ = nullptr;
  Scratch unescaped_;
};

}  // namespace

void DecodeJson(lua_State* lua, std::string_view text, const JsonOptions& options,
                int array_metatable_index) {
  if (text.size() >= 2 && (text[0] == '\0' || text[1] == '\0')) {
    Raise(lua, "JSON parser does not support UTF-16 or UTF-32");
  }
  Decoder(lua, text, options, array_metatable_index).Document();
}

}  // namespace ebb::lua
