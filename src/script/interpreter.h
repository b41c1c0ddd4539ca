#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/result.h"
#include "script/lua/sandbox.h"
#include "script/script_run.h"
#include "state/env.h"
#include "store/store.h"

namespace ebb {

// A sandbox with the `redis` API. Scripts share one, and functions another.
class Interpreter {
 public:
  Interpreter(Env& env, Store& store, ScriptKind kind);

  lua::Sandbox& sandbox() { return sandbox_; }
  size_t used_bytes() const { return sandbox_.used_bytes(); }

  // The problem is the compiler's message.
  Outcome<lua::Reference> Compile(std::string_view code);

  // Runs the callable, and writes its result or its error as the reply of the run's call.
  void Run(ScriptRun& run, Args keys, Args arguments);

  // The error on top of the stack, which ended the latest call, as an error reply.
  std::string ErrorText();

 private:
  static int NoteWhere(lua_State* lua);
  void PushArray(Args words);

  lua::Sandbox sandbox_;
  lua_State* const lua_ = sandbox_.state();
  const ScriptKind kind_;
  std::string where_;  // The source and line of the error that is ending the run.
};

}  // namespace ebb
