// string.find, match, gmatch and gsub, as Lua 5.1 defines them, on top of Matcher.

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "script/lua/libraries.h"
#include "script/lua/pattern.h"
#include "script/lua/scratch.h"

namespace ebb::lua {
namespace {

constexpr int kSubject = 1;
constexpr int kPattern = 2;

// Takes the caret off the front of a pattern, and says whether there was one.
bool TakeAnchor(const char*& pattern) {
  const bool anchored = *pattern == '^';
  if (anchored) ++pattern;
  return anchored;
}

// The first match at or after an offset.
std::optional<std::string_view> Search(Matcher& matcher, std::string_view subject, size_t offset,
                                       bool anchored) {
  for (; offset <= subject.size(); ++offset) {
    const char* start = subject.data() + offset;
    if (const char* end = matcher.MatchAt(start)) return std::string_view(start, end);
    if (anchored) break;
  }
  return std::nullopt;
}

size_t StartingOffset(lua_State* lua, std::string_view subject) {
  const auto size = static_cast<lua_Integer>(subject.size());
  const lua_Integer position = luaL_optinteger(lua, 3, 1);
  return std::clamp<lua_Integer>(position < 0 ? position + size : position - 1, 0, size);
}

int PushNil(lua_State* lua) {
  lua_pushnil(lua);
  return 1;
}

int PushBounds(lua_State* lua, std::string_view subject, std::string_view found) {
  const lua_Integer offset = found.data() - subject.data();
  lua_pushinteger(lua, offset + 1);
  lua_pushinteger(lua, offset + static_cast<lua_Integer>(found.size()));
  return 2;
}

int Find(lua_State* lua) {
  const std::string_view subject = CheckView(lua, kSubject);
  const std::string_view wanted = CheckView(lua, kPattern);
  const size_t offset = StartingOffset(lua, subject);
  const char* pattern = wanted.data();
  if (lua_toboolean(lua, 4) != 0 || std::strpbrk(pattern, "^$*+?.([%-") == nullptr) {
    const void* found =
        memmem(subject.data() + offset, subject.size() - offset, wanted.data(), wanted.size());
    if (found == nullptr) return PushNil(lua);
    return PushBounds(lua, subject, {static_cast<const char*>(found), wanted.size()});
  }
  const bool anchored = TakeAnchor(pattern);
  Matcher matcher(lua, subject, pattern);
  const auto found = Search(matcher, subject, offset, anchored);
  if (!found) return PushNil(lua);
  const int count = PushBounds(lua, subject, *found);
  return matcher.capture_count() == 0 ? count : count + matcher.PushCaptures();
}

int Match(lua_State* lua) {
  const std::string_view subject = CheckView(lua, kSubject);
  const char* pattern = luaL_checkstring(lua, kPattern);
  const bool anchored = TakeAnchor(pattern);
  Matcher matcher(lua, subject, pattern);
  if (!Search(matcher, subject, StartingOffset(lua, subject), anchored)) return PushNil(lua);
  return matcher.PushCaptures();
}

// Where to look after a match. An empty one must not be found twice.
size_t OffsetAfter(std::string_view subject, std::string_view found) {
  return static_cast<size_t>(found.data() - subject.data()) + std::max<size_t>(found.size(), 1);
}

int NextMatch(lua_State* lua) {
  constexpr int kOffset = lua_upvalueindex(3);
  const std::string_view subject = ToView(lua, lua_upvalueindex(kSubject));
  Matcher matcher(lua, subject, lua_tostring(lua, lua_upvalueindex(kPattern)));
  const auto found = Search(matcher, subject, lua_tointeger(lua, kOffset), /*anchored=*/false);
  if (!found) return 0;
  lua_pushinteger(lua, static_cast<lua_Integer>(OffsetAfter(subject, *found)));
  lua_replace(lua, kOffset);
  return matcher.PushCaptures();
}

int EveryMatch(lua_State* lua) {
  CheckView(lua, kSubject);
  CheckView(lua, kPattern);
  lua_settop(lua, 2);
  lua_pushinteger(lua, 0);
  lua_pushcclosure(lua, NextMatch, 3);
  return 1;
}

constexpr int kReplacement = 3;

void AppendExpansion(lua_State* lua, const Matcher& matcher, std::string_view found, Scratch& out) {
  const std::string_view text = ToView(lua, kReplacement);
  for (const char* next = text.data(); next < text.data() + text.size(); ++next) {
    // A final percent sign escapes the zero byte that ends every Lua string.
    if (*next != '%' || !absl::ascii_isdigit(*++next)) {
      out.Append(*next);
    } else if (*next == '0') {
      out.Append(found);
    } else {
      matcher.PushCapture(*next - '1');
      out.Append(ToView(lua, -1));
      lua_pop(lua, 1);
    }
  }
}

void AppendReplacement(lua_State* lua, const Matcher& matcher, std::string_view found,
                       Scratch& out) {
  if (lua_isstring(lua, kReplacement) != 0) return AppendExpansion(lua, matcher, found, out);
  if (lua_istable(lua, kReplacement)) {
    matcher.PushCapture(0);
    lua_gettable(lua, kReplacement);
  } else {
    lua_pushvalue(lua, kReplacement);
    lua_call(lua, matcher.PushCaptures(), 1);
  }
  const bool replaced = lua_toboolean(lua, -1) != 0;
  if (replaced && lua_isstring(lua, -1) == 0) {
    Raise(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
  }
  out.Append(replaced ? ToView(lua, -1) : found);
  lua_pop(lua, 1);
}

int Substitute(lua_State* lua) {
  const std::string_view subject = CheckView(lua, kSubject);
  const char* pattern = luaL_checkstring(lua, kPattern);
  const lua_Integer most = luaL_optinteger(lua, 4, PTRDIFF_MAX);
  const bool usable = lua_isstring(lua, kReplacement) != 0 || lua_istable(lua, kReplacement) ||
                      lua_isfunction(lua, kReplacement);
  luaL_argcheck(lua, usable, kReplacement, "string/function/table expected");

  const bool anchored = TakeAnchor(pattern);
  Matcher matcher(lua, subject, pattern);
  Scratch out(lua);
  const char* copied = subject.data();
  lua_Integer count = 0;
  for (size_t offset = 0; count < most && (count == 0 || !anchored); ++count) {
    const auto found = Search(matcher, subject, offset, anchored);
    if (!found) break;
    out.Append({copied, found->data()});
    AppendReplacement(lua, matcher, *found, out);
    copied = found->data() + found->size();
    offset = OffsetAfter(subject, *found);
  }
  out.Append({copied, subject.data() + subject.size()});
  Push(lua, out.view());
  lua_pushinteger(lua, count);
  return 2;
}

}  // namespace

void AddPatternFunctions(lua_State* lua) {
  SetField(lua, "find", Find);
  SetField(lua, "match", Match);
  SetField(lua, "gmatch", EveryMatch);
  SetField(lua, "gfind", EveryMatch);
  SetField(lua, "gsub", Substitute);
}

}  // namespace ebb::lua
