// The parsers that scripts reach: JSON, MessagePack, struct formats, patterns and shebangs. The
// first byte picks one. Each may refuse its input, but what it accepts must come back the same.
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "script/lua/test_sandbox.h"
#include "script/shebang.h"

namespace {

// Each gives "broken" if a promise fails.
constexpr auto kChecks = std::to_array<std::string_view>({
    R"(cjson.decode_array_with_array_mt(true)
       local once = cjson.encode(cjson.decode(...))
       local read, value = pcall(cjson.decode, once)
       return read and #cjson.encode(value) == #once or 'broken')",
    R"(return cjson.decode(cjson.encode(...)) == ... or 'broken')",
    R"(local bytes = cmsgpack.pack((cmsgpack.unpack(...)))
       local read, offset = pcall(cmsgpack.unpack_one, bytes)
       return read and offset == -1 or not read and offset:find('table index') or 'broken')",
    R"(local format, data = (...):match('^(%Z*)%z(.*)')
       local values = {struct.unpack(format, data)}
       local after = table.remove(values)
       if after > #data + 1 then return 'broken' end
       return #struct.pack(format, unpack(values)) == struct.size(format) or 'broken')",
    R"(local pattern, subject = (...):match('^(%Z*)%z(.*)')
       for _ in subject:gmatch(pattern) do end
       subject:find(pattern)
       return subject:gsub(pattern, '%0') == subject or 'broken')",
});

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  const size_t choice = data[0] % (kChecks.size() + 1);
  if (choice == kChecks.size()) {
    const auto script = ebb::ParseScript(input);
    const auto library = ebb::ParseLibrary(input);
    if (script && !input.ends_with(script->code)) std::abort();
    if (library && !ebb::IsValidName(library->name)) std::abort();
    return 0;
  }
  static ebb::lua::TestSandbox lua;
  lua.patience = 100;
  if (lua.Run(kChecks[choice], input) == "broken") std::abort();
  return 0;
}
