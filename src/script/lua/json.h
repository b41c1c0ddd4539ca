#pragma once

#include <string_view>

#include "script/lua/stack.h"

// JSON as Redis's cjson reads and writes it. Debian's cjson cannot stand in: it allocates outside
// the memory limit, overflows its lengths (CVE-2022-24834) and exits when memory runs out.
namespace ebb::lua {

// Each is what the cjson function of that name sets. A switch is 0 or 1.
struct JsonOptions {
  int encode_sparse_convert = 0;
  int encode_sparse_ratio = 2;
  int encode_sparse_safe = 10;
  int encode_max_depth = 1000;
  int encode_number_precision = 14;
  int encode_keep_buffer = 1;
  int encode_invalid_numbers = 0;  // Or kInvalidNumbersAsNull.
  int decode_max_depth = 1000;
  int decode_invalid_numbers = 1;
  int decode_array_with_array_mt = 0;
};

inline constexpr int kInvalidNumbersAsNull = 2;

// A table whose metatable has this field is an array even when empty.
inline constexpr const char* kJsonArrayMark = "__is_cjson_array";

// Pushes the text of the value on top of the stack.
void EncodeJson(lua_State* lua, const JsonOptions& options);

// Pushes the value. Requires: a zero byte follows the text, as it follows every Lua string.
void DecodeJson(lua_State* lua, std::string_view text, const JsonOptions& options,
                int array_metatable_index);

}  // namespace ebb::lua
