#include "script/scripting.h"

namespace ebb {

Scripting::Scripting(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher)
    : scripts(env, store),
      libraries(env, store),
      env_(env),
      state_(state),
      store_(store),
      dispatcher_(dispatcher) {}

Status Scripting::Run(Call& call, ScriptKind kind, const Callable& callable, bool read_only,
                      Args keys, Args arguments) {
  ScriptRun run(env_, state_, store_.journal, dispatcher_, call, kind, callable, read_only);
  EBB_TRY(run.CheckFlags());
  const bool is_eval = kind == ScriptKind::kEval;
  running_ = &run;
  (is_eval ? scripts.interpreter() : libraries.interpreter()).Run(run, keys, arguments);
  running_ = nullptr;
  return {};
}

Status Scripting::Kill(ScriptKind kind) {
  if (running_ == nullptr) return Fail("NOTBUSY No scripts in execution right now.");
  return running_->Kill(kind);
}

}  // namespace ebb
