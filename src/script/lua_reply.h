#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "resp/reply.h"
#include "script/lua/stack.h"

namespace ebb {

// Marks an error table whose error INFO has counted already.
inline constexpr const char* kCountedError = "ignore_error_stats_update";

// Pushes {name = text}.
void PushTagged(lua_State* lua, const char* name, std::string_view text);

// Pushes a command's reply onto a Lua stack as one value. Requires: Sandbox::Uninterrupted().
class LuaReply final : public Reply {
 public:
  LuaReply(lua_State* lua, Protocol protocol) : lua_(lua) { set_protocol(protocol); }

  // Whether the whole reply is an error.
  bool failed() const { return failed_; }

  Replied Simple(std::string_view text) override;
  Replied Error(std::string_view text) override;
  Replied Integer(int64_t value) override;
  Replied Bulk(std::string_view bytes) override;
  Replied Null() override;
  Replied NullArray() override { return Null(); }
  Replied Bool(bool value) override;
  Replied Decimal(std::string_view text) override;
  Replied BigNumber(std::string_view digits) override;
  Replied Verbatim(std::string_view format, std::string_view text) override;
  Replied Begin(Aggregate kind, size_t count) override;
  Mark BeginUncounted() override;
  Replied EndUncounted(Mark mark, Aggregate kind, size_t count) override;

 private:
  // Every aggregate is gathered as an array, and takes its own shape when it is complete.
  struct Unfinished {
    Aggregate kind;
    int expected;  // Below zero if uncounted.
    int filled = 0;
  };

  void Open(Aggregate kind, int expected);
  Replied Close();
  // Files the value on top of the stack in the innermost aggregate, if there is one.
  Replied Add();
  void Reshape(const char* name, int count, bool pairs);
  // Replaces the value on top of the stack with {name = value}.
  void Tag(const char* name);

  lua_State* lua_;
  absl::InlinedVector<Unfinished, 4> unfinished_;
  bool failed_ = false;
};

}  // namespace ebb
