#pragma once

#include <cstddef>
#include <string_view>

#include "dispatch/call.h"
#include "script/lua/stack.h"

namespace ebb {

// Writes what a script returned as its call's reply, running no Lua code. Each method takes the
// value on top of the stack, and leaves it there.
class ResultWriter {
 public:
  // `script_protocol` is what redis.setresp chose.
  ResultWriter(lua_State* lua, Call& call, Protocol script_protocol);

  void Write() { Value(0); }
  // Writes the error that ended the script in place of a result.
  void WriteFailure(std::string_view message) { Error(message, 0); }

 private:
  void Value(int depth);
  void Table(int depth);
  // Writes a table such as {ok = "text"}, and says whether it was one.
  bool Tagged(int depth);
  bool Verbatim(int depth);
  void Array(int depth);
  void Members(Aggregate kind, int depth);
  void Error(std::string_view message, int depth);
  bool HasField(std::string_view name, int type);
  bool Spend(size_t bytes, int depth);

  lua_State* lua_;
  Call& call_;
  Reply& reply_;
  Protocol script_protocol_;
  // Tables that share their parts can make a reply vastly larger than themselves.
  size_t bytes_left_;
  // Once set, it stands for every value that is left.
  const char* refusal_ = nullptr;
};

}  // namespace ebb
