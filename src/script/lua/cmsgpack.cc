// The `cmsgpack` library.

#include <bit>
#include <cmath>
#include <cstdint>

#include "script/lua/libraries.h"
#include "script/lua/scratch.h"

#define MSGPACK_NO_BOOST
#include <msgpack/null_visitor.hpp>
#include <msgpack/pack.hpp>
#include <msgpack/unpack.hpp>

namespace ebb::lua {
namespace {

// Each method writes the value on top of the stack, and leaves it there.
class Packer {
 public:
  explicit Packer(lua_State* lua) : lua_(lua), out_(lua) {}

  std::string_view bytes() const { return out_.view(); }

  void Value(int depth) {
    // Tables below this become nil, which is how cmsgpack ends a cycle.
    constexpr int kDeepest = 16;
    const int type = lua_type(lua_, -1);
    if (type == LUA_TSTRING) {
      const std::string_view text = ToView(lua_, -1);
      packer_.pack_str(text.size());
      out_.Append(text);
    } else if (type == LUA_TNUMBER) {
      Number(lua_tonumber(lua_, -1));
    } else if (type == LUA_TBOOLEAN) {
      lua_toboolean(lua_, -1) != 0 ? packer_.pack_true() : packer_.pack_false();
    } else if (type == LUA_TTABLE && depth < kDeepest) {
      Table(depth + 1);
    } else {
      packer_.pack_nil();
    }
  }

  // NOLINTNEXTLINE(readability-identifier-naming): msgpack::packer calls it.
  void write(const char* bytes, size_t size) { out_.Append({bytes, size}); }

 private:
  // The library would turn a large whole float into an integer, so floats are written here.
  void Number(double number) {
    if (static_cast<double>(Truncate(number)) == number) {
      packer_.pack_int64(Truncate(number));
    } else if (const auto single = static_cast<float>(number); single == number) {
      out_.Append('\xca');
      StoreAt(out_.Extend(4), std::byteswap(std::bit_cast<uint32_t>(single)));
    } else {
      out_.Append('\xcb');
      StoreAt(out_.Extend(8), std::byteswap(std::bit_cast<uint64_t>(number)));
    }
  }

  void Table(int depth) {
    luaL_checkstack(lua_, 4, "in function cmsgpack.pack");
    Sandbox::Of(lua_).Tick(lua_);
    int count = 0;
    double highest = 0;  // Infinite once a key is not an index.
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1), ++count) {
      const double key = lua_type(lua_, -2) == LUA_TNUMBER ? lua_tonumber(lua_, -2) : 0;
      highest = key >= 1 && key == std::floor(key) ? std::max(highest, key) : HUGE_VAL;
    }
    highest == count ? Array(count, depth) : Map(count, depth);
  }

  void Array(int count, int depth) {
    packer_.pack_array(count);
    for (int i = 1; i <= count; ++i) {
      lua_rawgeti(lua_, -1, i);
      Value(depth);
      lua_pop(lua_, 1);
    }
  }

  void Map(int count, int depth) {
    packer_.pack_map(count);
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) {
      lua_pushvalue(lua_, -2);
      Value(depth);
      lua_pop(lua_, 1);
      Value(depth);
    }
  }

  lua_State* lua_;
  Scratch out_;
  msgpack::packer<Packer> packer_{*this};
};

// Pushes what msgpack::parse finds. An array's next index lies on the stack above it.
// NOLINTBEGIN(readability-identifier-naming): the library names these methods.
class Unpacker : public msgpack::null_visitor {
 public:
  explicit Unpacker(lua_State* lua) : lua_(lua) {}

  bool visit_nil() { return lua_pushnil(lua_), true; }
  bool visit_boolean(bool truth) { return lua_pushboolean(lua_, static_cast<int>(truth)), true; }
  bool visit_positive_integer(uint64_t value) { return visit_float64(static_cast<double>(value)); }
  bool visit_negative_integer(int64_t value) { return visit_float64(static_cast<double>(value)); }
  bool visit_float32(float value) { return visit_float64(value); }
  bool visit_float64(double value) { return lua_pushnumber(lua_, value), true; }
  bool visit_str(const char* bytes, uint32_t size) { return Push(lua_, {bytes, size}), true; }
  bool visit_bin(const char* /*bytes*/, uint32_t /*size*/) { RefuseFormat(); }
  bool visit_ext(const char* /*bytes*/, uint32_t /*size*/) { RefuseFormat(); }

  bool start_array(uint32_t size) {
    start_map(size);
    return lua_pushinteger(lua_, 1), true;
  }
  bool end_array_item() {
    const lua_Integer index = lua_tointeger(lua_, -2);
    lua_rawset(lua_, -3);
    return lua_pushinteger(lua_, index + 1), true;
  }
  bool end_array() {
    lua_pop(lua_, 1);
    return end_map();
  }

  bool start_map(uint32_t /*size*/) {
    if (++depth_ > kMaxNesting) Raise(lua_, "Found too many nested data structures (%d)", depth_);
    luaL_checkstack(lua_, 4, "in function cmsgpack.unpack");
    Sandbox::Of(lua_).Tick(lua_);
    return lua_newtable(lua_), true;
  }
  bool end_map_value() { return lua_rawset(lua_, -3), true; }
  bool end_map() { return --depth_, true; }

  void parse_error(size_t /*parsed*/, size_t /*offset*/) { RefuseFormat(); }
  void insufficient_bytes(size_t /*parsed*/, size_t /*offset*/) {
    Raise(lua_, "Missing bytes in input.");
  }

 private:
  [[noreturn]] void RefuseFormat() const { Raise(lua_, "Bad data format in input."); }

  lua_State* lua_;
  int depth_ = 0;
};
// NOLINTEND(readability-identifier-naming)

int Pack(lua_State* lua) {
  const int count = lua_gettop(lua);
  luaL_argcheck(lua, count > 0, 0, "MessagePack pack needs input.");
  Packer packer(lua);
  for (int i = 1; i <= count; ++i) {
    lua_pushvalue(lua, i);
    packer.Value(0);
    lua_pop(lua, 1);
  }
  Push(lua, packer.bytes());
  return 1;
}

// With a limit or an offset, the values follow the offset of the next one, or -1 if none is left.
int UnpackSome(lua_State* lua, int limit, int start) {
  const std::string_view bytes = CheckView(lua, 1);
  const auto size = static_cast<int>(bytes.size());
  if (start < 0 || limit < 0) {
    Raise(lua, "Invalid request to unpack with offset of %d and limit of %d.", start, limit);
  }
  size_t offset = start;
  if (offset > bytes.size())
    Raise(lua, "Start offset %d greater than input length %d.", start, size);

  const bool everything = limit == 0 && start == 0;
  lua_settop(lua, 1);
  int count = 0;
  for (; offset < bytes.size() && (everything || count < limit); ++count) {
    luaL_checkstack(lua, 2,
                    "too many return values at once; use unpack_one or unpack_limit instead.");
    Unpacker unpacker(lua);
    msgpack::parse(bytes.data(), bytes.size(), offset, unpacker);
  }
  if (everything) return count;
  lua_pushinteger(lua, offset == bytes.size() ? -1 : static_cast<lua_Integer>(offset));
  lua_insert(lua, 2);
  return count + 1;
}

int Unpack(lua_State* lua) { return UnpackSome(lua, 0, 0); }

int UnpackOne(lua_State* lua) { return UnpackSome(lua, 1, luaL_optint(lua, 2, 0)); }

int UnpackLimit(lua_State* lua) {
  const int limit = luaL_checkint(lua, 2);
  return UnpackSome(lua, limit, luaL_optint(lua, 3, 0));
}

}  // namespace

void PushCmsgpack(lua_State* lua) {
  lua_newtable(lua);
  SetField(lua, "pack", Pack);
  SetField(lua, "unpack", Unpack);
  SetField(lua, "unpack_one", UnpackOne);
  SetField(lua, "unpack_limit", UnpackLimit);
  SetField(lua, "_NAME", "cmsgpack");
  SetField(lua, "_VERSION", "lua-cmsgpack 0.4.0");
}

}  // namespace ebb::lua
