// The `struct` library, which packs numbers and strings as C lays them out.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "script/lua/libraries.h"
#include "script/lua/scratch.h"

namespace ebb::lua {
namespace {

constexpr int kWidestInteger = 32;

enum class Kind : uint8_t { kSigned, kUnsigned, kFloat, kFiller, kChars, kZeroEnded };

struct Field {
  Kind kind;
  size_t size;  // Zero if the data decides.
};

// Reads the format, which is the first argument, a field at a time.
class Layout {
 public:
  explicit Layout(lua_State* lua) : lua_(lua), next_(luaL_checkstring(lua, 1)) {}

  std::optional<Field> Next() {
    while (*next_ != '\0') {
      switch (const char option = *next_++) {
        case 'b':
          return Field{Kind::kSigned, 1};
        case 'B':
          return Field{Kind::kUnsigned, 1};
        case 'h':
          return Field{Kind::kSigned, 2};
        case 'H':
          return Field{Kind::kUnsigned, 2};
        case 'i':
          return Field{Kind::kSigned, IntegerSize()};
        case 'I':
          return Field{Kind::kUnsigned, IntegerSize()};
        case 'l':
          return Field{Kind::kSigned, 8};
        case 'L':
        case 'T':
          return Field{Kind::kUnsigned, 8};
        case 'f':
          return Field{Kind::kFloat, 4};
        case 'd':
          return Field{Kind::kFloat, 8};
        case 'x':
          return Field{Kind::kFiller, 1};
        case 'c':
          return Field{Kind::kChars, Count(1)};
        case 's':
          return Field{Kind::kZeroEnded, 0};
        default:
          Apply(option);
      }
    }
    return std::nullopt;
  }

  size_t Padding(Field field, size_t offset) const {
    if (field.size == 0 || field.kind == Kind::kChars) return 0;
    const size_t unit = std::min(field.size, alignment_);
    return (unit - (offset & (unit - 1))) & (unit - 1);
  }

  // Between the format's byte order and little-endian.
  void Reorder(char* bytes, size_t size) const {
    if (big_endian_) std::reverse(bytes, bytes + size);
  }

 private:
  void Apply(char option) {
    if (option == '<' || option == '>') {
      big_endian_ = option == '>';
    } else if (option == '!') {
      alignment_ = Count(8);
      if (!std::has_single_bit(alignment_)) {
        Raise(lua_, "alignment %d is not a power of 2", static_cast<int>(alignment_));
      }
    } else if (option != ' ') {
      luaL_argerror(lua_, 1, lua_pushfstring(lua_, "invalid format option '%c'", option));
    }
  }

  size_t Count(size_t otherwise) {
    if (!absl::ascii_isdigit(*next_)) return otherwise;
    size_t count = 0;
    while (absl::ascii_isdigit(*next_)) {
      count = count * 10 + (*next_++ - '0');
      if (count > INT_MAX) Raise(lua_, "integral size overflow");
    }
    return count;
  }

  size_t IntegerSize() {
    const size_t size = Count(4);
    if (size > kWidestInteger) {
      Raise(lua_, "integral size %d is larger than limit of %d", static_cast<int>(size),
            kWidestInteger);
    }
    return size;
  }

  lua_State* lua_;
  const char* next_;
  bool big_endian_ = false;
  size_t alignment_ = 1;
};

using NumberBytes = std::array<char, kWidestInteger>;  // Little-endian.

NumberBytes ToBytes(Field field, double number) {
  NumberBytes bytes{};
  if (field.kind != Kind::kFloat) {
    const bool only_unsigned_fits = number >= 0x1p63 && number < 0x1p64;
    StoreAt<uint64_t>(bytes.data(),
                      only_unsigned_fits ? static_cast<uint64_t>(number) : Truncate(number));
  } else if (field.size == sizeof(float)) {
    StoreAt(bytes.data(), static_cast<float>(number));
  } else {
    StoreAt(bytes.data(), number);
  }
  return bytes;
}

double FromBytes(Field field, const NumberBytes& bytes) {
  if (field.kind == Kind::kFloat) {
    return field.size == sizeof(float) ? LoadAt<float>(bytes.data()) : LoadAt<double>(bytes.data());
  }
  const auto bits = LoadAt<uint64_t>(bytes.data());
  if (field.kind == Kind::kUnsigned) return static_cast<double>(bits);
  const size_t spare_bits = 64 - 8 * std::clamp<size_t>(field.size, 1, 8);
  return static_cast<double>(static_cast<int64_t>(bits << spare_bits) >> spare_bits);
}

int PackStruct(lua_State* lua) {
  Layout format(lua);
  Scratch out(lua);
  lua_pushnil(lua);  // Redis reports a missing argument as nil.
  int argument = 1;
  while (const std::optional<Field> field = format.Next()) {
    for (size_t left = format.Padding(*field, out.view().size()); left > 0; --left)
      out.Append('\0');
    if (field->kind == Kind::kFiller) {
      out.Append('\0');
    } else if (field->kind == Kind::kChars || field->kind == Kind::kZeroEnded) {
      const std::string_view text = CheckView(lua, ++argument);
      luaL_argcheck(lua, text.size() >= field->size, argument, "string too short");
      out.Append(field->size == 0 ? text : text.substr(0, field->size));
      if (field->kind == Kind::kZeroEnded) out.Append('\0');
    } else {
      NumberBytes bytes = ToBytes(*field, luaL_checknumber(lua, ++argument));
      format.Reorder(bytes.data(), field->size);
      out.Append({bytes.data(), field->size});
    }
  }
  Push(lua, out.view());
  return 1;
}

constexpr int kUnpackArguments = 3;

// How many bytes of `data` a field takes. The size of `c0` is the latest result, which it replaces.
size_t SizeInData(lua_State* lua, Field field, std::string_view data) {
  auto size = static_cast<double>(field.size);
  if (field.kind == Kind::kZeroEnded) {
    const size_t end = data.find('\0');
    if (end == std::string_view::npos) Raise(lua, "unfinished string in data");
    return end + 1;
  }
  if (field.kind == Kind::kChars && field.size == 0) {
    if (lua_gettop(lua) == kUnpackArguments || lua_isnumber(lua, -1) == 0) {
      Raise(lua, "format 'c0' needs a previous size");
    }
    size = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
  }
  const bool fits = size >= 0 && size <= static_cast<double>(data.size());
  luaL_argcheck(lua, fits, 2, "data string too short");
  return static_cast<size_t>(size);
}

int UnpackStruct(lua_State* lua) {
  Layout format(lua);
  const std::string_view data = CheckView(lua, 2);
  size_t offset = luaL_optinteger(lua, 3, 1);
  luaL_argcheck(lua, offset-- != 0, 3, "offset must be 1 or greater");
  lua_settop(lua, kUnpackArguments);
  while (const std::optional<Field> field = format.Next()) {
    const size_t padding = format.Padding(*field, offset);
    const bool inside = offset <= data.size() && padding <= data.size() - offset;
    luaL_argcheck(lua, inside, 2, "data string too short");
    luaL_checkstack(lua, 2, "too many results");
    offset += padding;
    const std::string_view raw = data.substr(offset, SizeInData(lua, *field, data.substr(offset)));
    offset += raw.size();
    if (field->kind == Kind::kChars) {
      Push(lua, raw);
    } else if (field->kind == Kind::kZeroEnded) {
      Push(lua, raw.substr(0, raw.size() - 1));
    } else if (field->kind != Kind::kFiller) {
      NumberBytes bytes{};
      CopyBytes(bytes.data(), raw);
      format.Reorder(bytes.data(), raw.size());
      lua_pushnumber(lua, FromBytes(*field, bytes));
    }
  }
  lua_pushinteger(lua, static_cast<lua_Integer>(offset + 1));
  return lua_gettop(lua) - kUnpackArguments;
}

int Size(lua_State* lua) {
  Layout format(lua);
  size_t size = 0;
  while (const std::optional<Field> field = format.Next()) {
    luaL_argcheck(lua, field->kind != Kind::kZeroEnded, 1, "option 's' has no fixed size");
    luaL_argcheck(lua, field->kind != Kind::kChars || field->size > 0, 1,
                  "option 'c0' has no fixed size");
    size += format.Padding(*field, size) + field->size;
  }
  lua_pushinteger(lua, static_cast<lua_Integer>(size));
  return 1;
}

}  // namespace

void PushStruct(lua_State* lua) {
  lua_newtable(lua);
  SetField(lua, "pack", PackStruct);
  SetField(lua, "unpack", UnpackStruct);
  SetField(lua, "size", Size);
}

}  // namespace ebb::lua
