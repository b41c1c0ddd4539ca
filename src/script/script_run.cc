#include "script/script_run.h"

#include <chrono>
#include <utility>

#include "acl/access_control.h"
#include "base/log.h"
#include "engine/engine.h"

namespace ebb {

ScriptRun::ScriptRun(Call& call, ScriptKind kind, const Callable& callable, bool read_only)
    : call_(call),
      callable_(callable),
      client_db_(call.client.db),
      client_fieldsets_(std::move(call.client.fieldsets)),
      kind_(kind),
      read_only_command_(read_only),
      began_(call.engine.clock.Stopwatch()) {}

ScriptRun::~ScriptRun() {
  call_.client.db = client_db_;
  call_.client.fieldsets = std::move(client_fieldsets_);
}

Status ScriptRun::CheckFlags() const {
  if (call_.engine.RefusesStaleData() && !callable_.flags.HasAny(ScriptFlag::kAllowStale)) {
    return Fail(callable_.flags.HasAny(ScriptFlag::kUndeclared)
                    ? errors::kStaleData
                    : "MASTERDOWN Link with MASTER is down, replica-serve-stale-data is set to "
                      "'no' and 'allow-stale' flag is not set on the script.");
  }
  if (callable_.flags.HasAny(ScriptFlag::kUndeclared | ScriptFlag::kNoWrites)) return {};
  EBB_TRY(CheckWrite(kWrite | kDenyOom));
  if (read_only_command_) {
    return Fail("ERR Can not execute a script with write flag using *_ro command.");
  }
  return {};
}

// Once a script has written, the server's state never stops it.
Status ScriptRun::CheckWrite(Flags<CommandFlag> flags) const {
  if (wrote_) return {};
  if (callable_.flags.HasAny(ScriptFlag::kAllowOom)) flags.Set(kDenyOom, false);
  return call_.engine.CheckWrite(call_.client, flags);
}

Status ScriptRun::Admit(const Command* command, Args args) const {
  if (command == nullptr) return Fail("ERR Unknown Redis command called from script");
  if (!command->Takes(args.size())) {
    return Fail("ERR Wrong number of args calling Redis command from script");
  }
  if (command->flags.HasAny(kNoScript) &&
      !(call_.config.scripts_may_debug && command->flags.HasAny(kDebugging))) {
    return Fail("ERR This Redis command is not allowed from script");
  }
  if (call_.engine.RefusesStaleData() && !command->flags.HasAny(kStale))
    return Fail("ERR Can not execute the command on a stale replica");
  EBB_TRY(call_.engine.acl->Authorize(call_.client, *command, args, Call::Origin::kScript));
  return AdmitEffects(command->flags);
}

Status ScriptRun::AdmitEffects(Flags<CommandFlag> flags) const {
  if (!flags.HasAny(kWrite | kMayReplicate | kDenyOom)) return {};
  if (read_only_command_ || callable_.flags.HasAny(ScriptFlag::kNoWrites)) {
    return Fail("ERR Write commands are not allowed from read-only scripts.");
  }
  return CheckWrite(flags);
}

void ScriptRun::Dispatch(std::span<std::string_view> words, Reply& reply) {
  Engine& engine = call_.engine;
  const Command* command =
      engine.commands.ResolveToRun(words, call_.replaying() ? Naming::kJournal : Naming::kClient);
  const Args args(words);
  Status status = Admit(command, args);
  if (status) [[likely]] {
    Call nested(engine, call_.client, *command, args, reply, Call::Origin::kScript);
    if (!journalled) nested.KeepOutOfJournal();
    status = engine.RunNested(nested);
    wrote_ |= command->flags.HasAny(kWrite);
  } else if (command != nullptr) {
    ++engine.stats.commands[command->id].rejected;
  }
  if (!status) engine.SendError(reply, status.error().Message());
}

Nanos ScriptRun::elapsed() const { return call_.engine.clock.Stopwatch() - began_; }

const char* ScriptRun::Verdict() {
  using std::chrono::milliseconds;
  constexpr Nanos kServeEvery = milliseconds(1);
  const int64_t threshold = call_.config.busy_reply_threshold;
  const Nanos now = elapsed();
  if (std::chrono::floor<milliseconds>(now).count() < threshold || threshold == 0) [[likely]] {
    return nullptr;
  }
  if (served_at_ && now - *served_at_ < kServeEvery) return nullptr;
  if (!served_at_) {
    log::Warning("Slow script detected: {} is still running after {} ms", callable_.name,
                 threshold);
  }
  call_.engine.ServeWhileBusy(busy_refusal());
  served_at_ = elapsed();

  if (call_.engine.stopped()) {
    call_.engine.journal.Abandon();  // Half a script must never be replayed.
    return "Script ended by SHUTDOWN";
  }
  return killed_ ? "Script killed by user with SCRIPT KILL..." : nullptr;
}

Status ScriptRun::Kill(ScriptKind kind) {
  if (call_.client.Is(ClientFlag::kReplaying)) {
    return Fail(
        "UNKILLABLE The busy script was sent by a master instance in the context of replication "
        "and cannot be killed.");
  }
  if (wrote_) {
    return Fail(
        "UNKILLABLE Sorry the script already executed write commands against the dataset. You can "
        "either wait the script termination or kill the server in a hard way using the SHUTDOWN "
        "NOSAVE command.");
  }
  if (kind != kind_) return Fail(busy_refusal());
  log::Notice("Lua script killed by user");
  killed_ = true;
  return {};
}

const char* ScriptRun::busy_refusal() const {
  return kind_ == ScriptKind::kEval ? "BUSY Redis is busy running a script. You can only call "
                                      "SCRIPT KILL or SHUTDOWN NOSAVE."
                                    : "BUSY Redis is busy running a script. You can only call "
                                      "FUNCTION KILL or SHUTDOWN NOSAVE.";
}

}  // namespace ebb
