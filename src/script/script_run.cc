#include "script/script_run.h"

#include <chrono>
#include <utility>

#include "base/log.h"

namespace ebb {

ScriptRun::ScriptRun(Env& env, const ServerState& state, Journal& journal, Dispatcher& dispatcher,
                     Call& call, ScriptKind kind, const Callable& callable, bool read_only)
    : terms{.read_only = read_only || callable.flags.HasAny(ScriptFlag::kNoWrites),
            .allows_oom = callable.flags.HasAny(ScriptFlag::kAllowOom)},
      env_(env),
      state_(state),
      journal_(journal),
      dispatcher_(dispatcher),
      call_(call),
      callable_(callable),
      client_db_(call.client.db),
      client_fieldsets_(std::move(call.client.fieldsets)),
      kind_(kind),
      read_only_command_(read_only),
      began_(env_.clock.Stopwatch()) {}

ScriptRun::~ScriptRun() {
  call_.client.db = client_db_;
  call_.client.fieldsets = std::move(client_fieldsets_);
}

Status ScriptRun::CheckFlags() const {
  if (state_.RefusesStaleData() && !callable_.flags.HasAny(ScriptFlag::kAllowStale)) {
    return Fail(callable_.flags.HasAny(ScriptFlag::kUndeclared)
                    ? errors::kStaleData
                    : "MASTERDOWN Link with MASTER is down, replica-serve-stale-data is set to "
                      "'no' and 'allow-stale' flag is not set on the script.");
  }
  if (callable_.flags.HasAny(ScriptFlag::kUndeclared | ScriptFlag::kNoWrites)) return {};
  const ScriptTerms declared = {.allows_oom = terms.allows_oom};
  EBB_TRY(dispatcher_.admission.CheckEffects(call_.client, kWrite | kDenyOom, &declared));
  if (read_only_command_) {
    return Fail("ERR Can not execute a script with write flag using *_ro command.");
  }
  return {};
}

void ScriptRun::Dispatch(std::span<std::string_view> words, Reply& reply) {
  const Naming naming = call_.replaying() ? Naming::kJournal : Naming::kClient;
  const Command* command = env_.commands.ResolveToRun(words, naming);
  dispatcher_.ExecuteNested(call_.client, {command, Args(words)}, reply, &terms);
}

Nanos ScriptRun::elapsed() const { return env_.clock.Stopwatch() - began_; }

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
  dispatcher_.lock.ServeWhileBusy(busy_refusal());
  served_at_ = elapsed();

  if (state_.stopped) {
    journal_.Abandon();  // Half a script must never be replayed.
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
  if (terms.has_written) {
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
