#include "script/result_writer.h"

#include <algorithm>
#include <string>

#include "script/lua/sandbox.h"
#include "script/lua_reply.h"

namespace ebb {
namespace {

// What an element costs apart from its text: about what a number, or a refusal, takes.
constexpr size_t kElementBytes = 32;

}  // namespace

ResultWriter::ResultWriter(lua_State* lua, Call& call, Protocol script_protocol)
    : lua_(lua),
      call_(call),
      reply_(call.reply),
      script_protocol_(script_protocol),
      bytes_left_(call.config.script_memory_limit) {}

void ResultWriter::Value(int depth) {
  const int type = lua_type(lua_, -1);
  if (!Spend(type == LUA_TSTRING ? lua_objlen(lua_, -1) : 0, depth)) return;
  if (type == LUA_TNUMBER) {
    reply_.Integer(lua::Truncate(lua_tonumber(lua_, -1)));
  } else if (type == LUA_TSTRING) {
    reply_.Bulk(lua::ToView(lua_, -1));
  } else if (type == LUA_TTABLE) {
    Table(depth);
  } else if (type == LUA_TBOOLEAN && script_protocol_ == Protocol::kResp3) {
    reply_.Bool(lua_toboolean(lua_, -1) != 0);
  } else if (type == LUA_TBOOLEAN && lua_toboolean(lua_, -1) != 0) {
    reply_.Integer(1);
  } else {
    reply_.Null();
  }
}

// If the reply cannot have the value, writes an error in its place and gives false.
bool ResultWriter::Spend(size_t bytes, int depth) {
  if (depth > lua::kMaxNesting) refusal_ = "ERR reached lua stack limit";
  if (bytes > bytes_left_) refusal_ = "ERR reply exceeds script-memory-limit";
  if (refusal_ != nullptr) [[unlikely]] {
    call_.SendError(reply_, refusal_);
    return false;
  }
  bytes_left_ -= bytes;
  return true;
}

void ResultWriter::Table(int depth) {
  lua_checkstack(lua_, 6);  // At the deepest nesting, this is still within Lua's limit.
  const int table = lua_gettop(lua_);
  const bool tagged = Tagged(depth);
  lua_settop(lua_, table);
  if (!tagged) Array(depth);
}

// If so, the field is left on the stack.
bool ResultWriter::HasField(std::string_view name, int type) {
  if (lua::PushRawField(lua_, -1, name) == type) return true;
  lua_pop(lua_, 1);
  return false;
}

bool ResultWriter::Tagged(int depth) {
  const auto text = [this] { return lua::ToView(lua_, -1); };
  if (HasField("err", LUA_TSTRING)) {
    const std::string_view message = text();
    lua_pushvalue(lua_, -2);
    if (Spend(message.size(), depth)) Error(message, depth);
  } else if (HasField("ok", LUA_TSTRING)) {
    if (Spend(text().size(), depth)) reply_.Simple(text());
  } else if (HasField("double", LUA_TNUMBER)) {
    reply_.Double(lua_tonumber(lua_, -1));
  } else if (HasField("big_number", LUA_TSTRING)) {
    std::string digits(text());
    std::ranges::replace_if(digits, [](char byte) { return byte == '\r' || byte == '\n'; }, ' ');
    if (Spend(digits.size(), depth)) reply_.BigNumber(digits);
  } else if (Verbatim(depth)) {
    return true;
  } else if (HasField("map", LUA_TTABLE)) {
    Members(Aggregate::kMap, depth);
  } else if (HasField("set", LUA_TTABLE)) {
    Members(Aggregate::kSet, depth);
  } else {
    return false;
  }
  return true;
}

bool ResultWriter::Verbatim(int depth) {
  if (!HasField("verbatim_string", LUA_TTABLE)) return false;
  const bool complete = lua::PushRawField(lua_, -1, "format") == LUA_TSTRING;
  if (lua::PushRawField(lua_, -2, "string") != LUA_TSTRING || !complete) {
    lua_pop(lua_, 3);
    return false;
  }
  std::string format(lua::ToView(lua_, -2).substr(0, 3));
  format.resize(3, ' ');
  const std::string_view text = lua::ToView(lua_, -1);
  if (Spend(text.size(), depth)) reply_.Verbatim(format, text);
  return true;
}

// An array ends at its first nil.
void ResultWriter::Array(int depth) {
  int count = 0;
  for (bool present = true; present; count += static_cast<int>(present)) {
    lua_rawgeti(lua_, -1, count + 1);
    present = !lua_isnil(lua_, -1);
    lua_pop(lua_, 1);
  }
  if (!Spend(count * kElementBytes, depth)) return;
  reply_.Array(count);
  for (int i = 1; i <= count; ++i) {
    lua_rawgeti(lua_, -1, i);
    Value(depth + 1);
    lua_pop(lua_, 1);
  }
}

void ResultWriter::Members(Aggregate kind, int depth) {
  size_t count = 0;
  for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) ++count;
  if (!Spend(2 * count * kElementBytes, depth)) return;
  reply_.Begin(kind, count);
  for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1)) {
    lua_pushvalue(lua_, -2);
    Value(depth + 1);
    lua_pop(lua_, 1);
    if (kind == Aggregate::kMap) Value(depth + 1);
  }
}

void ResultWriter::Error(std::string_view message, int depth) {
  message = message.substr(0, message.find_last_not_of("\r\n") + 1);
  if (lua_istable(lua_, -1) && HasField(kCountedError, LUA_TBOOLEAN)) {
    reply_.Error(message);
  } else {
    call_.SendError(reply_, message);
  }
  if (depth == 0) call_.CountFailure();
}

}  // namespace ebb
