#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "script/lua/json.h"
#include "script/lua/scratch.h"

namespace ebb::lua {
namespace {

// For each byte, what follows the backslash of its escape, or zero if it needs none.
constexpr std::array<char, 256> kEscapes = [] {
  std::array<char, 256> escapes{};
  std::fill_n(escapes.begin(), ' ', 'u');
  escapes[0x7f] = 'u';
  constexpr std::string_view kBytes = "\b\t\n\f\r\"/\\";
  for (size_t i = 0; i < kBytes.size(); ++i) escapes[kBytes[i]] = R"(btnfr"/\)"[i];
  return escapes;
}();

// Each method writes the value on top of the stack, and leaves it there.
class Encoder {
 public:
  Encoder(lua_State* lua, const JsonOptions& options) : lua_(lua), options_(options), out_(lua) {}

  std::string_view text() const { return out_.view(); }

  void Value(int depth) {
    switch (lua_type(lua_, -1)) {
      case LUA_TSTRING:
        return String(ToView(lua_, -1));
      case LUA_TNUMBER:
        return Number(lua_tonumber(lua_, -1));
      case LUA_TBOOLEAN:
        return out_.Append(lua_toboolean(lua_, -1) != 0 ? "true" : "false");
      case LUA_TTABLE:
        return Table(depth + 1);
      case LUA_TNIL:
      case LUA_TLIGHTUSERDATA:
        return out_.Append("null");  // The only one is cjson.null.
      default:
        Refuse(luaL_typename(lua_, -1), "type not supported");
    }
  }

 private:
  [[noreturn]] void Refuse(const char* type, const char* reason) const {
    Raise(lua_, "Cannot serialise %s: %s", type, reason);
  }

  void String(std::string_view text) {
    const auto escape_of = [](char byte) { return kEscapes[static_cast<unsigned char>(byte)]; };
    out_.Append('"');
    while (true) {
      const size_t plain = std::ranges::find_if(text, escape_of) - text.begin();
      out_.Append(text.substr(0, plain));
      if (plain == text.size()) break;
      const char byte = text[plain];
      out_.Append('\\');
      out_.Append(escape_of(byte));
      if (escape_of(byte) == 'u') {
        out_.Append("00");
        for (const int digit : {byte / 16, byte % 16}) out_.Append("0123456789abcdef"[digit]);
      }
      text.remove_prefix(plain + 1);
    }
    out_.Append('"');
  }

  void Number(double number) {
    if (!std::isfinite(number)) {
      if (options_.encode_invalid_numbers == 0) Refuse("number", "must not be NaN or Inf");
      if (options_.encode_invalid_numbers == kInvalidNumbersAsNull) return out_.Append("null");
      if (std::isnan(number)) return out_.Append("nan");
    }
    std::array<char, 32> text;
    const auto written =
        std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::general,
                      options_.encode_number_precision);
    out_.Append({text.data(), written.ptr});
  }

  void Table(int depth) {
    if (depth > std::min(options_.encode_max_depth, kMaxNesting) || lua_checkstack(lua_, 4) == 0) {
      Raise(lua_, "Cannot serialise, excessive nesting (%d)", depth);
    }
    Sandbox::Of(lua_).Tick(lua_);
    if (const std::optional<int> length = ArrayLength()) return Array(*length, depth);
    Object(depth);
  }

  // Nothing if the table is to be written as an object.
  std::optional<int> ArrayLength() const {
    if (luaL_getmetafield(lua_, -1, kJsonArrayMark) != 0) {
      const bool marked = lua_toboolean(lua_, -1) != 0;
      lua_pop(lua_, 1);
      if (marked) return luaL_getn(lua_, -1);
    }
    double highest = 0;
    double count = 0;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++count) {
      const double index = lua_type(lua_, -2) == LUA_TNUMBER ? lua_tonumber(lua_, -2) : 0;
      if (index < 1 || index >= INT32_MAX || index != std::floor(index)) {
        lua_pop(lua_, 2);
        return std::nullopt;
      }
      highest = std::max(highest, index);
    }
    const bool sparse = options_.encode_sparse_ratio > 0 && highest > options_.encode_sparse_safe &&
                        highest > count * options_.encode_sparse_ratio;
    if (sparse && options_.encode_sparse_convert == 0) Refuse("table", "excessively sparse array");
    if (sparse || count == 0) return std::nullopt;
    return static_cast<int>(highest);
  }

  void Array(int length, int depth) {
    out_.Append('[');
    for (int i = 0; i < length; ++i) {
      if (i > 0) out_.Append(',');
      lua_rawgeti(lua_, -1, i + 1);
      Value(depth);
      lua_pop(lua_, 1);
    }
    out_.Append(']');
  }

  void Object(int depth) {
    out_.Append('{');
    bool first = true;
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), first = false) {
      if (!first) out_.Append(',');
      if (lua_type(lua_, -2) == LUA_TSTRING) {
        String(ToView(lua_, -2));
      } else if (lua_type(lua_, -2) == LUA_TNUMBER) {
        out_.Append('"');
        Number(lua_tonumber(lua_, -2));
        out_.Append('"');
      } else {
        Refuse(luaL_typename(lua_, -2), "table key must be a number or string");
      }
      out_.Append(':');
      Value(depth);
    }
    out_.Append('}');
  }

  lua_State* lua_;
  const JsonOptions& options_;
  Scratch out_;
};

}  // namespace

void EncodeJson(lua_State* lua, const JsonOptions& options) {
  Encoder encoder(lua, options);
  encoder.Value(0);
  Push(lua, encoder.text());
}

}  // namespace ebb::lua
