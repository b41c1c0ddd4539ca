#include "script/lua_reply.h"

#include <algorithm>
#include <cmath>

#include "base/text/numbers.h"

namespace ebb {

void PushTagged(lua_State* lua, const char* name, std::string_view text) {
  lua_createtable(lua, 0, 1);
  lua::SetField(lua, name, text);
}

Replied LuaReply::Simple(std::string_view text) {
  PushTagged(lua_, "ok", text);
  return Add();
}

Replied LuaReply::Error(std::string_view text) {
  failed_ = unfinished_.empty();
  PushTagged(lua_, "err", text);
  lua_pushboolean(lua_, 1);
  lua_setfield(lua_, -2, kCountedError);
  return Add();
}

Replied LuaReply::Integer(int64_t value) {
  lua_pushnumber(lua_, static_cast<double>(value));
  return Add();
}

Replied LuaReply::Bulk(std::string_view bytes) {
  lua::Push(lua_, bytes);
  return Add();
}

Replied LuaReply::Null() {
  resp3() ? lua_pushnil(lua_) : lua_pushboolean(lua_, 0);
  return Add();
}

Replied LuaReply::Bool(bool value) {
  if (!resp3()) return Integer(static_cast<int64_t>(value));
  lua_pushboolean(lua_, static_cast<int>(value));
  return Add();
}

Replied LuaReply::Decimal(std::string_view text) {
  if (!resp3()) return Bulk(text);
  lua_pushnumber(lua_, ParseDouble(text).value_or(NAN));
  Tag("double");
  return Add();
}

Replied LuaReply::BigNumber(std::string_view digits) {
  if (!resp3()) return Bulk(digits);
  PushTagged(lua_, "big_number", digits);
  return Add();
}

Replied LuaReply::Verbatim(std::string_view format, std::string_view text) {
  if (!resp3()) return Bulk(text);
  PushTagged(lua_, "string", text);
  lua::SetField(lua_, "format", format);
  Tag("verbatim_string");
  return Add();
}

Replied LuaReply::Begin(Aggregate kind, size_t count) {
  const bool pairs = kind == Aggregate::kMap || kind == Aggregate::kAttribute;
  Open(kind, static_cast<int>(std::min<size_t>(pairs ? 2 * count : count, INT32_MAX)));
  return count == 0 ? Close() : Replied{};
}

Reply::Mark LuaReply::BeginUncounted() {
  Open(Aggregate::kArray, -1);
  return 0;
}

Replied LuaReply::EndUncounted(Mark /*mark*/, Aggregate kind, size_t /*count*/) {
  unfinished_.back().kind = kind;
  return Close();
}

void LuaReply::Open(Aggregate kind, int expected) {
  lua_checkstack(lua_, 6);
  lua_createtable(lua_, std::max(expected, 0), 0);
  unfinished_.push_back({kind, expected});
}

Replied LuaReply::Close() {
  const Unfinished done = unfinished_.back();
  unfinished_.pop_back();
  if (done.kind == Aggregate::kAttribute) {
    lua_pop(lua_, 1);
    return {};
  }
  if (resp3() && done.kind == Aggregate::kMap) Reshape("map", done.filled, /*pairs=*/true);
  if (resp3() && done.kind == Aggregate::kSet) Reshape("set", done.filled, /*pairs=*/false);
  return Add();
}

Replied LuaReply::Add() {
  if (unfinished_.empty()) return {};
  Unfinished& inner = unfinished_.back();
  lua_rawseti(lua_, -2, ++inner.filled);
  return inner.filled == inner.expected ? Close() : Replied{};
}

void LuaReply::Reshape(const char* name, int count, bool pairs) {
  lua_createtable(lua_, 0, pairs ? count / 2 : count);
  for (int i = 1; i <= count; ++i) {
    lua_rawgeti(lua_, -2, i);
    pairs ? lua_rawgeti(lua_, -3, ++i) : lua_pushboolean(lua_, 1);
    lua_rawset(lua_, -3);
  }
  lua_remove(lua_, -2);
  Tag(name);
}

void LuaReply::Tag(const char* name) {
  lua_createtable(lua_, 0, 1);
  lua_insert(lua_, -2);
  lua_setfield(lua_, -2, name);
}

}  // namespace ebb
