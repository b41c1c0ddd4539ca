#include "script/lua/pattern.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstdint>

#include "script/lua/sandbox.h"

namespace ebb::lua {
namespace {

// Whether `%name` covers the letter.
bool InClass(unsigned char letter, unsigned char name) {
  const auto or_complement = [name](bool inside) { return inside != absl::ascii_isupper(name); };
  switch (absl::ascii_tolower(name)) {
    case 'a':
      return or_complement(absl::ascii_isalpha(letter));
    case 'c':
      return or_complement(absl::ascii_iscntrl(letter));
    case 'd':
      return or_complement(absl::ascii_isdigit(letter));
    case 'l':
      return or_complement(absl::ascii_islower(letter));
    case 'p':
      return or_complement(absl::ascii_ispunct(letter));
    case 's':
      return or_complement(absl::ascii_isspace(letter));
    case 'u':
      return or_complement(absl::ascii_isupper(letter));
    case 'w':
      return or_complement(absl::ascii_isalnum(letter));
    case 'x':
      return or_complement(absl::ascii_isxdigit(letter));
    case 'z':
      return or_complement(letter == 0);
    default:
      return letter == name;
  }
}

// `members` is what stands between the brackets.
bool InSet(unsigned char letter, std::string_view members) {
  const bool complement = members.starts_with('^');
  const auto at = [members](size_t index) -> unsigned char { return members.data()[index]; };
  for (size_t i = complement ? 1 : 0; i < members.size(); ++i) {
    if (at(i) == '%') {
      if (InClass(letter, at(++i))) return !complement;
    } else if (i + 2 < members.size() && at(i + 1) == '-') {
      if (at(i) <= letter && letter <= at(i + 2)) return !complement;
      i += 2;
    } else if (at(i) == letter) {
      return !complement;
    }
  }
  return complement;
}

bool IsSpecial(const char* item) {
  return item[0] == '%' && (item[1] == 'b' || item[1] == 'f' || absl::ascii_isdigit(item[1]));
}

}  // namespace

bool Matcher::Item::Accepts(char letter) const {
  switch (*start) {
    case '.':
      return true;
    case '%':
      return InClass(letter, start[1]);
    case '[':
      return InSet(letter, {start + 1, end - 1});
    default:
      return *start == letter;
  }
}

Matcher::Matcher(lua_State* lua, std::string_view subject, const char* pattern)
    : lua_(lua),
      sandbox_(Sandbox::Of(lua)),
      begin_(subject.data()),
      end_(begin_ + subject.size()),
      pattern_(pattern) {}

const char* Matcher::MatchAt(const char* start) {
  capture_count_ = 0;
  const char* end = Descend(start, pattern_);
  if (end != nullptr) whole_ = {start, end};
  return end;
}

const char* Matcher::Descend(const char* at, const char* rest) {
  if (++depth_ > kMaxNesting) Raise(lua_, "pattern too complex");
  sandbox_.Tick(lua_);
  const char* end = Match(at, rest);
  --depth_;
  return end;
}

const char* Matcher::Match(const char* at, const char* rest) {
  while (at != nullptr && *rest != '\0') {
    if (*rest == '(') return OpenCapture(at, rest + 1);
    if (*rest == ')') return CloseCapture(at, rest + 1);
    if (*rest == '$' && rest[1] == '\0') return at == end_ ? at : nullptr;
    if (IsSpecial(rest)) {
      at = MatchSpecial(at, rest);
      continue;
    }
    const Item item = ReadItem(rest);
    const bool accepted = at != end_ && item.Accepts(*at);
    const char repeat = *item.end;
    if (!accepted) {
      if (repeat != '?' && repeat != '*' && repeat != '-') return nullptr;
      rest = item.end + 1;
      continue;
    }
    if (repeat == '?') return Longest(at, item, 0, 1);
    if (repeat == '*') return Longest(at, item, 0, PTRDIFF_MAX);
    if (repeat == '+') return Longest(at, item, 1, PTRDIFF_MAX);
    if (repeat == '-') return Shortest(at, item);
    ++at;
    rest = item.end;
  }
  return at;
}

const char* Matcher::OpenCapture(const char* at, const char* rest) {
  if (capture_count_ == LUA_MAXCAPTURES) Raise(lua_, "too many captures");
  const bool is_position = *rest == ')';
  captures_[capture_count_++] = {at, is_position ? at : nullptr, is_position};
  const char* end = Descend(at, is_position ? rest + 1 : rest);
  if (end == nullptr) --capture_count_;
  return end;
}

const char* Matcher::CloseCapture(const char* at, const char* rest) {
  int open = capture_count_ - 1;
  while (open >= 0 && captures_[open].end != nullptr) --open;
  if (open < 0) Raise(lua_, "invalid pattern capture");
  captures_[open].end = at;
  const char* end = Descend(at, rest);
  if (end == nullptr) captures_[open].end = nullptr;
  return end;
}

// Requires: the item accepts the first letter.
const char* Matcher::Longest(const char* at, Item item, ptrdiff_t least, ptrdiff_t most) {
  most = std::min(most, end_ - at);
  ptrdiff_t count = 1;
  while (count < most && item.Accepts(at[count])) ++count;
  for (; count >= least; --count) {
    if (const char* end = Descend(at + count, item.end + 1)) return end;
  }
  return nullptr;
}

const char* Matcher::Shortest(const char* at, Item item) {
  for (;; ++at) {
    if (const char* end = Descend(at, item.end + 1)) return end;
    if (at == end_ || !item.Accepts(*at)) return nullptr;
  }
}

const char* Matcher::MatchSpecial(const char* at, const char*& rest) const {
  const char kind = rest[1];
  rest += 2;
  if (kind == 'b') {
    if (rest[0] == '\0' || rest[1] == '\0') Raise(lua_, "unbalanced pattern");
    rest += 2;
    return MatchBalanced(at, rest[-2], rest[-1]);
  }
  if (kind == 'f') {
    if (*rest != '[') Raise(lua_, "missing '[' after '%%f' in pattern");
    const Item set = ReadItem(rest);
    rest = set.end;
    const bool was_inside = set.Accepts(at == begin_ ? '\0' : at[-1]);
    return !was_inside && set.Accepts(at == end_ ? '\0' : *at) ? at : nullptr;
  }
  const int index = kind - '1';
  if (index < 0 || index >= capture_count_ || captures_[index].end == nullptr) {
    Raise(lua_, "invalid capture index");
  }
  const std::string_view earlier(captures_[index].start, captures_[index].end);
  if (captures_[index].is_position || !std::string_view(at, end_).starts_with(earlier)) {
    return nullptr;
  }
  return at + earlier.size();
}

const char* Matcher::MatchBalanced(const char* at, char open, char close) const {
  if (at == end_ || *at != open) return nullptr;
  for (size_t unclosed = 1; ++at != end_;) {
    if (*at == close) {
      if (--unclosed == 0) return at + 1;
    } else if (*at == open) {
      ++unclosed;
    }
  }
  return nullptr;
}

Matcher::Item Matcher::ReadItem(const char* start) const {
  if (*start == '%') {
    if (start[1] == '\0') Raise(lua_, "malformed pattern (ends with '%%')");
    return {start, start + 2};
  }
  if (*start != '[') return {start, start + 1};
  // A bracket that comes first is a member.
  const char* const first = start + (start[1] == '^' ? 2 : 1);
  const char* next = first;
  while (*next != ']' || next == first) {
    if (*next == '\0') Raise(lua_, "malformed pattern (missing ']')");
    next += next[0] == '%' && next[1] != '\0' ? 2 : 1;
  }
  return {start, next + 1};
}

void Matcher::PushCapture(int index) const {
  if (index >= capture_count_) {
    if (index != 0) Raise(lua_, "invalid capture index");
    return Push(lua_, whole_);
  }
  const Capture& capture = captures_[index];
  if (capture.end == nullptr) Raise(lua_, "unfinished capture");
  if (capture.is_position) return lua_pushinteger(lua_, capture.start - begin_ + 1);
  Push(lua_, {capture.start, capture.end});
}

int Matcher::PushCaptures() const {
  const int count = std::max(capture_count_, 1);
  luaL_checkstack(lua_, count, "too many captures");
  for (int i = 0; i < count; ++i) PushCapture(i);
  return count;
}

}  // namespace ebb::lua
