#include "dispatch/dispatcher.h"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <utility>

#include "sessions/fieldsets.h"
#include "sessions/transaction.h"

namespace ebb {
namespace {

// CLIENT REPLY SKIP applies to the command after its own, and CLIENT CACHING to the next command or
// transaction that is not CLIENT.
void UseUpOneShotModes(Client& client) {
  using enum ClientFlag;
  if (!client.Is(kSkipThisReply | kSkipNextReply | kCachingChosen)) [[likely]]
    return;
  const Command* command = client.last_command;
  if (!client.Is(kInMulti) && (command == nullptr || !command->flags.HasAny(kKeepsCaching)))
    client.flags.Set(kCachingChosen, false);
  client.flags.Set(kSkipThisReply, client.Is(kSkipNextReply));
  client.flags.Set(kSkipNextReply, false);
}

}  // namespace

Dispatcher::Dispatcher(Env& env, ServerState& state, Sessions& sessions, Store& store,
                       AccessControl& acl, AdminContext& admin)
    : lock(env, state, sessions, store),
      admission(env, state, sessions, store.partition, acl, admin),
      env_(env),
      state_(state),
      sessions_(sessions),
      journal_(store.journal),
      partition_(store.partition),
      acl_(acl),
      admin_(admin) {}

void Dispatcher::Attach(Client& client) {
  sessions_.Add(client);
  acl_.Greet(client);
}

void Dispatcher::Detach(Client& client) {
  if (client.Is(ClientFlag::kBlocked)) partition_.waiters.Forget(client);
  Reset(client);
  sessions_.Remove(client);
}

void Dispatcher::Reset(Client& client) {
  using enum ClientFlag;
  monitors.Remove(client);
  EndTransaction(client);
  sessions_.pubsub.Forget(client);
  partition_.tracking.Disable(client);
  client.flags.Set(kRepliesOff | kSkipThisReply | kSkipNextReply | kNoTouch | kNoEvict, false);
  acl_.Greet(client);
  client.db = 0;
  client.fieldsets.reset();
  client.name.clear();
  client.reply.set_protocol(Protocol::kResp2);
}

void Dispatcher::EndTransaction(Client& client) {
  client.flags.Set(ClientFlag::kInMulti, false);
  if (client.transaction) client.transaction->Clear();
  partition_.watches.Forget(client);
}

Status Dispatcher::Execute(Client& client, const Request& request) {
  assert(client.MayRunCommands() || client.Is(ClientFlag::kReplaying));
  lock.CatchUpWithClock();
  client.last_command = request.command;

  if (const Status admitted = admission.Admit(client, request, Origin::kClient); !admitted)
      [[unlikely]] {
    Refuse(client, request, admitted.error());
    UseUpOneShotModes(client);
    return std::unexpected(admitted.error());
  }
  if (client.Is(ClientFlag::kPostponed)) [[unlikely]]
    return {};
  if (client.Is(ClientFlag::kInMulti) && !request.command->flags.HasAny(kNeverQueued)) {
    client.transaction->Add(request, admission.RefinedFlags(request));
    sessions_.ReplyFor(client).Simple("QUEUED");
    UseUpOneShotModes(client);
    return {};
  }
  const Status status = RunOutermost(client, request, Origin::kClient);
  if (partition_.waiters.any_ready() && !state_.busy()) [[unlikely]]
    ServeWaiters();
  UseUpOneShotModes(client);
  // Returning it whole would be a store-forwarding stall.
  if (!status) return std::unexpected(status.error());
  return {};
}

void Dispatcher::ExecuteNested(Client& client, const Request& request, Reply& reply,
                               ScriptTerms* script) {
  const Origin origin = script != nullptr ? Origin::kScript : Origin::kTransaction;
  Status status = admission.Admit(client, request, origin, script);
  if (status) [[likely]] {
    AdminCall call(*this, client, request, reply, origin, script, admin_);
    // Nothing happens between the commands of a transaction, so each begins when the last ended.
    Nanos began_in_script = script != nullptr ? env_.clock.Stopwatch() : Nanos();
    status = Invoke(call, script != nullptr ? began_in_script : lock.stopwatch);
    if (script != nullptr) script->has_written |= request.command->flags.HasAny(kWrite);
  } else if (script != nullptr && request.command != nullptr) {
    ++env_.stats.commands[request.command->id].rejected;
  }
  if (!status) [[unlikely]]
    sessions_.SendError(reply, status.error().Message());
}

void Dispatcher::Refuse(Client& client, const Request& request, const Error& error) {
  if (request.command != nullptr) ++env_.stats.commands[request.command->id].rejected;
  std::string message = error.Message();
  if (request.command != nullptr && request.command->flags.HasAny(kRunsQueue)) {
    EndTransaction(client);
    message.replace(0, message.starts_with("ERR ") ? 4 : 0,
                    "EXECABORT Transaction discarded because of: ");
  } else if (client.Is(ClientFlag::kInMulti)) {
    client.transaction->Spoil();
  }
  sessions_.SendError(sessions_.ReplyFor(client), message);
}

// What surrounds a command that is not part of another: it is atomic, in the journal too.
Status Dispatcher::RunOutermost(Client& client, const Request& request, Origin origin) {
  Keyspace& keyspace = partition_.keyspace;
  const Journal::Unit atomic(journal_);
  const bool replaying = client.Is(ClientFlag::kReplaying);
  if (replaying) [[unlikely]]
    keyspace.set_replaying(true);
  Client* const outer = std::exchange(sessions_.current, &client);
  const bool outer_has_written = std::exchange(has_written_, false);
  client.executing = true;
  const bool leaves_no_trace = client.Is(ClientFlag::kNoTouch);
  if (leaves_no_trace) keyspace.usage().IgnoreUses(true);

  AdminCall call(*this, client, request, sessions_.ReplyFor(client), origin, nullptr, admin_);
  const size_t reply_begin = client.output.size();
  const Status status = Invoke(call, lock.stopwatch);
  if (!status) [[unlikely]]
    sessions_.SendError(call.reply, status.error().Message());
  if (has_written_ && sessions_.durability.wanted()) sessions_.durability.Note(client, reply_begin);

  if (leaves_no_trace) keyspace.usage().IgnoreUses(false);
  client.executing = false;
  client.ReleaseInterjections();
  has_written_ = outer_has_written;
  sessions_.current = outer;
  if (replaying) [[unlikely]]
    keyspace.set_replaying(false);
  if (!state_.busy()) [[likely]] {
    keyspace.EndCommand();
    keyspace.set_modes(state_.modes());  // Not sooner: a transaction ends as it began.
  }
  return status;
}

inline void Dispatcher::RecordDuration(const AdminCall& call, Nanos took) {
  const Command& command = call.command;
  CommandStats& tally = env_.stats.commands[command.id];
  tally.time += took;
  if (call.client.Is(ClientFlag::kBlocked) && call.origin == Origin::kClient) [[unlikely]] {
    call.client.work_before_blocking = took;
    return;  // It is not over yet.
  }
  if (call.config.latency_tracking) {
    if (tally.nanos == nullptr) [[unlikely]]
      tally.nanos = std::make_unique<Histogram>();
    tally.nanos->Record(took.count());
  }
  env_.latency_log.Note(command.flags.HasAny(kFast) ? "fast-command" : "command", took);
  if (SlowLog::IsSlow(took, call.config) && !command.flags.HasAny(kSkipSlowlog)) [[unlikely]] {
    env_.stats.slow.Add(took);
    tally.slow.Add(took);
    slow_log.Add(call, took);
  }
}

// `stopwatch` holds when the command began, and is moved on to when it ended.
Status Dispatcher::Invoke(AdminCall& call, Nanos& stopwatch) {
  const Command& command = call.command;
  const Nanos began = stopwatch;
  // Monitors see a script before the commands that it runs, but EXEC after its own.
  if (!monitors.empty() && command.flags.HasAny(kSkipMonitor)) [[unlikely]]
    monitors.Show(call, env_.clock.Wall());
  partition_.keyspace.set_command_uses_keys(!command.flags.HasAny(kOnlyLooks) &&
                                            !call.client.Is(ClientFlag::kNoTouch));
  const Status status = command.run(call);
  if (!monitors.empty() && !command.flags.HasAny(kSkipMonitor)) [[unlikely]]
    monitors.Show(call, env_.clock.Wall());
  if (call.client.Is(ClientFlag::kTracking)) [[unlikely]]
    partition_.tracking.NoteReads(call.client, {&command, call.args}, call.origin);

  // What EXEC or a script has changed, their commands have committed.
  if (partition_.effects.changes != 0) {
    has_written_ = true;
    if (command.flags.HasAny(kWrite) && !call.journalled())
      partition_.effects.Record(call.db.index(), call.args);
  }
  partition_.Commit();

  stopwatch = env_.clock.Stopwatch();
  RecordDuration(call, stopwatch - began);
  if (!status) [[unlikely]]
    ++env_.stats.commands[command.id].failed;
  // One that waits is counted when it is over.
  if (!call.client.Is(ClientFlag::kBlocked)) [[likely]]
    sessions_.CountCall(call.client, command);
  return status;
}

void Dispatcher::ServeWaiters() {
  partition_.waiters.ServeReady(state_.pause, [this](Client& client, const Request& request) {
    return Resume(client, request);
  });
}

bool Dispatcher::Resume(Client& client, const Request& request) {
  lock.CatchUpWithClock();  // What woke it may have taken long.
  const Status admitted = admission.Admit(client, request, Origin::kResumed);
  if (admitted) {
    std::ignore = RunOutermost(client, request, Origin::kResumed);
    return true;
  }
  // It counts as rejected, as if it had never begun.
  CommandStats& tally = env_.stats.commands[request.command->id];
  tally.time -= std::min(tally.time, client.work_before_blocking);
  Refuse(client, request, admitted.error());
  return false;
}

Nanos Dispatcher::RunUpkeep() {
  using namespace std::chrono_literals;
  if (state_.busy() || state_.loading || state_.stopped) return kTickPeriod;
  env_.stats.peak_memory = std::max(env_.stats.peak_memory, partition_.storage.used_bytes());

  // Each kind of work may take as long as this turn's commands did, so that it keeps up with them.
  const Nanos slice = std::clamp<Nanos>(lock.time_in_commands(), 100us, 1ms);
  if (env_.timers.earliest() <= env_.steady_now) {
    Budget budget(env_.clock, slice);
    env_.timers.RunDue(env_.steady_now, budget);
  }
  partition_.keyspace.set_modes(state_.modes());
  partition_.RunUpkeep(slice);
  if (partition_.waiters.any_ready()) ServeWaiters();
  if (partition_.tracking.HasWork()) {
    Budget budget(env_.clock, slice);
    partition_.tracking.Run(budget);
  }
  journal_.Flush();  // Its readers may set timers.
  return std::clamp(env_.timers.earliest() - env_.steady_now, 0ns, partition_.TimeUntilUpkeep());
}

}  // namespace ebb
