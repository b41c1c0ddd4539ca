#pragma once

#include "base/result.h"
#include "dispatch/dispatcher.h"
#include "script/function_libraries.h"
#include "script/script_cache.h"
#include "script/script_run.h"

namespace ebb {

// A server's scripts and functions. It holds no Lua state until one is needed. Guarded by the
// engine lock.
class Scripting {
 public:
  Scripting(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher);
  Scripting(const Scripting&) = delete;
  Scripting& operator=(const Scripting&) = delete;
  ~Scripting() = default;

  // Fails only if the script is refused before it starts. Otherwise the call has its reply.
  // `read_only` is for the commands that end in _RO.
  Status Run(Call& call, ScriptKind kind, const Callable& callable, bool read_only, Args keys,
             Args arguments);
  // Other clients see one only while it overruns.
  ScriptRun* running() const { return running_; }
  Status Kill(ScriptKind kind);

  ScriptCache scripts;
  FunctionLibraries libraries;

 private:
  Env& env_;
  ServerState& state_;
  Store& store_;
  Dispatcher& dispatcher_;
  ScriptRun* running_ = nullptr;
};

}  // namespace ebb
