#include "script/scripting.h"

#include "engine/engine.h"

namespace ebb {

Scripting::Scripting(Engine& engine) : scripts(engine), libraries(engine) {
  engine.services.scripting = this;
}

Status Scripting::Run(ScriptRun& run, Args keys, Args arguments) {
  EBB_TRY(run.CheckFlags());
  const bool is_eval = run.kind() == ScriptKind::kEval;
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
