// The `cjson` library: its functions and their options.

#include <array>
#include <climits>
#include <new>

#include "script/lua/json.h"
#include "script/lua/libraries.h"
#include "script/lua/read_only.h"
#include "script/lua/sandbox.h"

namespace ebb::lua {
namespace {

// Every function has these two. The options are nil but for a library made by cjson.new().
constexpr int kOwnOptions = lua_upvalueindex(1);
constexpr int kArrayMetatable = lua_upvalueindex(2);

JsonOptions& Options(lua_State* lua) {
  void* own = lua_touserdata(lua, kOwnOptions);
  return own != nullptr ? *static_cast<JsonOptions*>(own) : Sandbox::Of(lua).json_options();
}

int Encode(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  EncodeJson(lua, Options(lua));
  return 1;
}

int Decode(lua_State* lua) {
  luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
  DecodeJson(lua, CheckView(lua, 1), Options(lua), kArrayMetatable);
  return 1;
}

void TakeArguments(lua_State* lua, int count) {
  luaL_argcheck(lua, lua_gettop(lua) <= count, count + 1, "found too many arguments");
  lua_settop(lua, count);
}

// These two set an option unless the argument is nil, and push its value.
void ExchangeNumber(lua_State* lua, int argument, int& option, int least, int most) {
  if (!lua_isnil(lua, argument)) {
    const lua_Integer value = luaL_checkinteger(lua, argument);
    if (value < least || value > most) {
      luaL_argerror(lua, 1,
                    lua_pushfstring(lua, "expected integer between %d and %d", least, most));
    }
    option = static_cast<int>(value);
  }
  lua_pushinteger(lua, option);
}

void ExchangeSwitch(lua_State* lua, int& option, bool takes_null = false) {
  const std::array<const char*, 4> names = {"off", "on", takes_null ? "null" : nullptr, nullptr};
  if (lua_isboolean(lua, 1)) {
    option = lua_toboolean(lua, 1);
  } else if (!lua_isnil(lua, 1)) {
    option = luaL_checkoption(lua, 1, nullptr, names.data());
  }
  if (option == kInvalidNumbersAsNull) return Push(lua, "null");
  lua_pushboolean(lua, option);
}

template <int JsonOptions::* kOption, int kMost = INT_MAX>
int NumberOption(lua_State* lua) {
  TakeArguments(lua, 1);
  ExchangeNumber(lua, 1, Options(lua).*kOption, 1, kMost);
  return 1;
}

template <int JsonOptions::* kOption>
int SwitchOption(lua_State* lua) {
  TakeArguments(lua, 1);
  ExchangeSwitch(lua, Options(lua).*kOption, kOption == &JsonOptions::encode_invalid_numbers);
  return 1;
}

int SparseArrayOptions(lua_State* lua) {
  TakeArguments(lua, 3);
  JsonOptions& options = Options(lua);
  ExchangeSwitch(lua, options.encode_sparse_convert);
  ExchangeNumber(lua, 2, options.encode_sparse_ratio, 0, INT_MAX);
  ExchangeNumber(lua, 3, options.encode_sparse_safe, 0, INT_MAX);
  return 3;
}

int New(lua_State* lua);

constexpr auto kFunctions = std::to_array<luaL_Reg>({
    {"encode", Encode},
    {"decode", Decode},
    {"new", New},
    {"encode_sparse_array", SparseArrayOptions},
    {"encode_max_depth", NumberOption<&JsonOptions::encode_max_depth>},
    {"decode_max_depth", NumberOption<&JsonOptions::decode_max_depth>},
    {"encode_number_precision", NumberOption<&JsonOptions::encode_number_precision, 14>},
    {"encode_keep_buffer", SwitchOption<&JsonOptions::encode_keep_buffer>},
    {"encode_invalid_numbers", SwitchOption<&JsonOptions::encode_invalid_numbers>},
    {"decode_invalid_numbers", SwitchOption<&JsonOptions::decode_invalid_numbers>},
    {"decode_array_with_array_mt", SwitchOption<&JsonOptions::decode_array_with_array_mt>},
    {nullptr, nullptr},
});

// Replaces the two upvalues on top of the stack with a library that has them.
void BuildLibrary(lua_State* lua) {
  lua_newtable(lua);
  lua_insert(lua, -3);
  luaL_openlib(lua, nullptr, kFunctions.data(), 2);
  lua_pushlightuserdata(lua, nullptr);
  lua_setfield(lua, -2, "null");
  SetField(lua, "_NAME", "cjson");
  SetField(lua, "_VERSION", "2.1.0");
}

int New(lua_State* lua) {
  new (lua_newuserdata(lua, sizeof(JsonOptions))) JsonOptions;
  lua_pushvalue(lua, kArrayMetatable);
  BuildLibrary(lua);
  return 1;
}

void PushArrayMark(lua_State* lua) {
  lua_newtable(lua);
  lua_pushboolean(lua, 1);
  lua_setfield(lua, -2, kJsonArrayMark);
}

}  // namespace

void PushCjson(lua_State* lua) {
  lua_pushnil(lua);
  PushArrayMark(lua);
  PushArrayMark(lua);
  DisguiseMetatable(lua);
  BuildLibrary(lua);
}

}  // namespace ebb::lua
