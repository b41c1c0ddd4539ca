#include "script/interpreter.h"

#include <utility>

#include "base/text/format.h"
#include "script/redis_api.h"
#include "script/result_writer.h"

namespace ebb {
namespace {

// What each run needs stays at the bottom of the stack, where nothing has to look it up.
enum StackSlot : uint8_t {
  kErrorHandler = 1,
  kGlobals,
  kKeysName,
  kArgumentsName,
  kLastSlot = kArgumentsName
};

}  // namespace

Interpreter::Interpreter(Env& env, Store& store, ScriptKind kind)
    : sandbox_(env.config.script_memory_limit,
               static_cast<uint32_t>(store.partition.storage.random())),
      kind_(kind) {
  lua_pushlightuserdata(lua_, this);
  lua_pushcclosure(lua_, NoteWhere, 1);
  sandbox_.PushGlobals();
  PushRunningApi(lua_, kind);
  PublishApi(lua_);
  lua::Push(lua_, "KEYS");
  lua::Push(lua_, "ARGV");
}

Outcome<lua::Reference> Interpreter::Compile(std::string_view code) {
  sandbox_.Tidy();
  const char* name = kind_ == ScriptKind::kEval ? "@user_script" : "@user_function";
  if (sandbox_.Compile(lua_, code, name)) return lua::Reference(lua_);
  std::string message(lua::ToView(lua_, -1));
  lua_pop(lua_, 1);
  return Problem(std::move(message));
}

void Interpreter::Run(ScriptRun& run, Args keys, Args arguments) {
  const bool in_globals = kind_ == ScriptKind::kEval;
  run.callable().function.Push();
  if (in_globals) lua_pushvalue(lua_, kKeysName);
  PushArray(keys);
  if (in_globals) {
    lua_rawset(lua_, kGlobals);
    lua_pushvalue(lua_, kArgumentsName);
  }
  PushArray(arguments);
  if (in_globals) lua_rawset(lua_, kGlobals);

  const bool succeeded = sandbox_.Call(run, in_globals ? 0 : 2, kErrorHandler);
  ResultWriter writer(lua_, run.call(), run.protocol);
  if (succeeded) [[likely]] {
    writer.Write();
  } else {
    std::string message = ErrorText();
    message += Format(" script: {}", run.callable().name);
    if (!where_.empty()) message += ", on " + std::exchange(where_, {});
    writer.WriteFailure(message + ".");
  }
  lua_settop(lua_, kLastSlot);

  if (!sandbox_.untidy()) [[likely]]
    return;
  for (const StackSlot name : {kKeysName, kArgumentsName}) {
    lua_pushvalue(lua_, name);
    lua_pushnil(lua_);
    lua_rawset(lua_, kGlobals);
  }
  sandbox_.Tidy();
}

void Interpreter::PushArray(Args words) {
  lua_createtable(lua_, static_cast<int>(words.size()), 0);
  int index = 0;
  for (const std::string_view word : words) {
    lua::Push(lua_, word);
    lua_rawseti(lua_, -2, ++index);
  }
}

std::string Interpreter::ErrorText() {
  if (sandbox_.verdict() != nullptr) return Format("ERR {}", sandbox_.verdict());
  if (lua_isstring(lua_, -1) != 0) return Format("ERR {}", lua::ToView(lua_, -1));
  if (lua_isboolean(lua_, -1)) return Format("ERR {}", lua_toboolean(lua_, -1) != 0);
  if (!lua_istable(lua_, -1)) return Format("ERR {}", luaL_typename(lua_, -1));
  lua::PushRawField(lua_, -1, "err");
  std::string text(lua_isstring(lua_, -1) != 0 ? lua::ToView(lua_, -1) : "ERR unknown error");
  lua_pop(lua_, 1);
  return text;
}

// Called as an error is raised, while the stack still shows where. It leaves the error as it is.
int Interpreter::NoteWhere(lua_State* lua) {
  auto& self = *static_cast<Interpreter*>(lua_touserdata(lua, lua_upvalueindex(1)));
  lua_Debug frame;
  for (int level = 1; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.currentline < 0) continue;
    self.where_ = Format("{:.100}:{}", frame.source, frame.currentline);
    break;
  }
  return 1;
}

}  // namespace ebb
