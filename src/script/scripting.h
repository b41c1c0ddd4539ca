#pragma once

#include "base/result.h"
#include "script/function_libraries.h"
#include "script/script_cache.h"
#include "script/script_run.h"

namespace ebb {

// A server's scripts and functions. It holds no Lua state until one is needed. Guarded by the
// engine lock.
class Scripting {
 public:
  // Becomes the engine's `services.scripting`.
  explicit Scripting(Engine& engine);
  Scripting(const Scripting&) = delete;
  Scripting& operator=(const Scripting&) = delete;
  ~Scripting() = default;

  // Fails only if the script is refused before it starts. Otherwise the call has its reply.
  Status Run(ScriptRun& run, Args keys, Args arguments);
  // Other clients see one only while it overruns.
  ScriptRun* running() const { return running_; }
  Status Kill(ScriptKind kind);

  ScriptCache scripts;
  FunctionLibraries libraries;

 private:
  ScriptRun* running_ = nullptr;
};

}  // namespace ebb
