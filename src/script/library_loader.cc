#include "script/library_loader.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "base/flat_hash.h"
#include "base/text/letter_case.h"
#include "script/lua/read_only.h"
#include "script/redis_api.h"

namespace ebb {
namespace {

class Loading final : public lua::Supervisor {
 public:
  Loading(const Clock& clock, Nanos time_limit)
      : clock_(clock), began_(clock.Stopwatch()), time_limit_(time_limit) {}

  const char* Verdict() override {
    return clock_.Stopwatch() - began_ > time_limit_ ? "FUNCTION LOAD timeout" : nullptr;
  }

  std::vector<Function> functions;
  absl::flat_hash_set<std::string> names;  // In lower case.

 private:
  const Clock& clock_;
  Nanos began_;
  Nanos time_limit_;
};

// The arguments of redis.register_function.
struct Registration {
  std::optional<std::string> name;
  std::optional<std::string> description;
  std::optional<lua::Reference> callback;
  Flags<ScriptFlag> flags;
};

// Each of these three reads the value on top of the stack.
std::string ReadText(lua_State* lua, const char* error) {
  constexpr size_t kLongest = 64 << 10;  // The copy is outside the memory limit.
  if (lua_isstring(lua, -1) == 0) RaiseReply(lua, error);
  if (lua_objlen(lua, -1) > kLongest) RaiseReply(lua, "ERR name or description exceeds 64 KiB");
  return std::string(lua::ToView(lua, -1));
}

lua::Reference ReadCallback(lua_State* lua, const char* error) {
  if (!lua_isfunction(lua, -1)) RaiseReply(lua, error);
  lua_pushvalue(lua, -1);
  return lua::Reference(lua);
}

Flags<ScriptFlag> ReadFlags(lua_State* lua) {
  if (!lua_istable(lua, -1)) {
    RaiseReply(lua,
               "ERR flags argument to redis.register_function must be a table representing "
               "function flags");
  }
  Flags<ScriptFlag> flags;
  for (int i = 1; i <= luaL_getn(lua, -1); ++i) {
    lua_rawgeti(lua, -1, i);
    const std::optional<ScriptFlag> flag = FindScriptFlag(lua::ToView(lua, -1));
    if (!flag) RaiseReply(lua, "ERR unknown flag given");
    flags.Set(*flag);
    lua_pop(lua, 1);
  }
  return flags;
}

void ReadNamedArgument(lua_State* lua, std::string_view key, Registration& into) {
  if (EqualsIgnoringCase(key, "function_name")) {
    into.name = ReadText(
        lua, "ERR function_name argument given to redis.register_function must be a string");
  } else if (EqualsIgnoringCase(key, "description")) {
    into.description =
        ReadText(lua, "ERR description argument given to redis.register_function must be a string");
  } else if (EqualsIgnoringCase(key, "callback")) {
    into.callback.emplace(ReadCallback(
        lua, "ERR callback argument given to redis.register_function must be a function"));
  } else if (EqualsIgnoringCase(key, "flags")) {
    into.flags = ReadFlags(lua);
  } else {
    RaiseReply(lua, "ERR unknown argument given to redis.register_function");
  }
}

void ReadNamedArguments(lua_State* lua, Registration& into) {
  if (!lua_istable(lua, 1)) {
    RaiseReply(lua,
               "ERR calling redis.register_function with a single argument is only applicable to "
               "Lua table (representing named arguments).");
  }
  for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_pop(lua, 1)) {
    if (lua_isstring(lua, -2) == 0) {
      RaiseReply(lua, "ERR named argument key given to redis.register_function is not a string");
    }
    ReadNamedArgument(lua, lua::ToView(lua, -2), into);
  }
}

Function ReadFunction(lua_State* lua) {
  Registration read;
  if (lua_gettop(lua) == 1) {
    ReadNamedArguments(lua, read);
  } else if (lua_gettop(lua) == 2) {
    lua_pushvalue(lua, 1);
    read.name = ReadText(lua, "ERR first argument to redis.register_function must be a string");
    lua_pop(lua, 1);
    read.callback.emplace(
        ReadCallback(lua, "ERR second argument to redis.register_function must be a function"));
  } else {
    RaiseReply(lua, "ERR wrong number of arguments to redis.register_function");
  }
  if (!read.name) RaiseReply(lua, "ERR redis.register_function must get a function name argument");
  if (!read.callback) RaiseReply(lua, "ERR redis.register_function must get a callback argument");
  if (!IsValidName(*read.name)) RaiseReply(lua, kInvalidName);
  return {{std::move(*read.name), read.flags, std::move(*read.callback)},
          std::move(read.description)};
}

int RegisterFunction(lua_State* lua) {
  auto* loading = dynamic_cast<Loading*>(&lua::Sandbox::Of(lua).supervisor());
  if (loading == nullptr) {
    RaiseReply(lua, "ERR redis.register_function can only be called on FUNCTION LOAD command");
  }
  Function function = ReadFunction(lua);
  if (!loading->names.insert(absl::AsciiStrToLower(function.callable.name)).second) {
    RaiseReply(lua, "ERR Function already exists in the library");
  }
  loading->functions.push_back(std::move(function));
  return 0;
}

// Nothing here depends on time, chance or data, so a library loads alike on every server.
void PushLoadingGlobals(lua_State* lua) {
  lua_newtable(lua);
  PushBasicApi(lua);
  lua::SetField(lua, "register_function", RegisterFunction);
  lua::MakeStrict(lua);
  PublishApi(lua);
  lua::MakeStrict(lua);
}

}  // namespace

Outcome<std::vector<Function>> RegisterFunctions(Interpreter& interpreter, std::string_view code,
                                                 const Clock& clock, Nanos time_limit) {
  const Outcome<lua::Reference> chunk = interpreter.Compile(code);
  if (!chunk) return Problem("ERR Error compiling function: " + chunk.error());

  lua::Sandbox& sandbox = interpreter.sandbox();
  lua_State* lua = sandbox.state();
  sandbox.PushGlobals();
  PushLoadingGlobals(lua);
  lua::SetContents(lua, LUA_GLOBALSINDEX);
  Loading loading(clock, time_limit);
  chunk->Push();
  const bool succeeded = sandbox.Call(loading, 0, 0);
  const std::string error = succeeded ? "" : interpreter.ErrorText();
  lua_pop(lua, 1);
  lua::SetContents(lua, LUA_GLOBALSINDEX);

  // Loading leaves far more garbage than it keeps, so Lua's own pace would let memory double.
  lua_gc(lua, LUA_GCSTEP, 16);
  if (!succeeded) return Problem("ERR Error registering functions: " + error);
  if (loading.functions.empty()) return Problem("ERR No functions registered");
  return std::move(loading.functions);
}

}  // namespace ebb
