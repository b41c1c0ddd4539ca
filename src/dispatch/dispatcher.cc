// The way of a command from request to reply.
#include <algorithm>
#include <chrono>
#include <utility>

#include "engine/engine.h"
#include "sessions/transaction.h"
#include "store/tracking.h"

namespace ebb {
namespace {

// Reading the wall clock for every command would cost a tenth of a GET.
constexpr Nanos kClockStaleAfter = std::chrono::microseconds(25);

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

inline void Engine::CatchUpWithClock() {
  if (last_command_ended_ - clock_read_at_ > kClockStaleAfter) [[unlikely]]
    ReadClock();
}

Status Engine::Execute(Client& client, const Request& request) {
  CatchUpWithClock();
  client.last_command = request.command;

  if (const Status admitted = Admit(client, request, Call::Origin::kClient); !admitted)
      [[unlikely]] {
    Refuse(client, request, admitted.error());
    UseUpOneShotModes(client);
    return std::unexpected(admitted.error());
  }
  if (client.Is(ClientFlag::kPostponed)) [[unlikely]] {
    return {};
  }
  if (client.Is(ClientFlag::kInMulti) && !request.command->flags.HasAny(kNeverQueued)) {
    client.transaction->Add(request, RefinedFlags(request));
    ReplyFor(client).Simple("QUEUED");
    UseUpOneShotModes(client);
    return {};
  }
  const Status status = RunOutermost(client, request, Call::Origin::kClient);
  if (!busy()) blocking.ServeReady();
  UseUpOneShotModes(client);
  // Returning it whole would wait for the stores that have just made it.
  if (!status) return std::unexpected(status.error());
  return {};
}

void Engine::Refuse(Client& client, const Request& request, const Error& error) {
  if (request.command != nullptr) ++stats.commands[request.command->id].rejected;
  std::string message = error.Message();
  if (request.command != nullptr && request.command->flags.HasAny(kRunsQueue)) {
    EndTransaction(client);
    message.replace(0, message.starts_with("ERR ") ? 4 : 0,
                    "EXECABORT Transaction discarded because of: ");
  } else if (client.Is(ClientFlag::kInMulti)) {
    client.transaction->Spoil();
  }
  SendError(ReplyFor(client), message);
}

Status Engine::RunNested(Call& call) {
  // Nothing happens between the commands of a transaction, so each begins when the last ended.
  if (call.origin == Call::Origin::kTransaction) return Invoke(call, last_command_ended_);
  Nanos stopwatch = clock.Stopwatch();
  return Invoke(call, stopwatch);
}

bool Engine::Resume(Client& client, const Command& command, Args args) {
  CatchUpWithClock();  // What woke it may have taken long.
  const Status allowed = Admit(client, {&command, args}, Call::Origin::kResumed);
  if (allowed) {
    std::ignore = RunOutermost(client, {&command, args}, Call::Origin::kResumed);
    return true;
  }
  // It counts as rejected, as if it had never begun.
  CommandStats& tally = stats.commands[command.id];
  tally.time -= std::min(tally.time, client.work_before_blocking);
  Refuse(client, {&command, args}, allowed.error());
  return false;
}

Reply& Engine::ReplyFor(Client& client) {
  using enum ClientFlag;
  if (client.Is(kRepliesOff | kSkipThisReply | kReplaying)) [[unlikely]]
    return discarded_reply_;
  return client.reply;
}

void Engine::SendError(Reply& reply, std::string_view message) {
  constexpr size_t kMostCodes = 128;  // Scripts can make them up.
  reply.Error(message);
  ++stats.error_replies;
  if (current_client_ != nullptr && current_client_->Is(ClientFlag::kReplaying))
    ++stats.replay_errors;
  const std::string_view code = message.substr(0, std::min<size_t>(message.find(' '), 32));
  if (const auto known = stats.errors_by_code.find(code); known != stats.errors_by_code.end()) {
    ++known->second;
  } else if (stats.errors_by_code.size() < kMostCodes) {
    stats.errors_by_code.emplace(code, 1);
  }
}

std::unexpected<Error> Engine::FailWith(std::string message) {
  error_text_ = std::move(message);
  return Fail("{}", error_text_);
}

// What surrounds a command that is not part of another: it is atomic, in the journal too.
Status Engine::RunOutermost(Client& client, const Request& request, Call::Origin origin) {
  const Journal::Unit atomic(journal);
  const bool replaying = client.Is(ClientFlag::kReplaying);
  if (replaying) [[unlikely]]
    keyspace.set_replaying(true);
  Client* const outer = std::exchange(current_client_, &client);
  client.executing = true;
  const bool leaves_no_trace = client.Is(ClientFlag::kNoTouch);
  if (leaves_no_trace) keyspace.usage().IgnoreUses(true);

  Call call(*this, client, *request.command, request.args, ReplyFor(client), origin,
            request.hashes);
  const size_t reply_begin = client.output.size();
  const uint64_t changes_before = changes_by_commands();
  const Status status = Invoke(call, last_command_ended_);
  if (!status) [[unlikely]]
    SendError(call.reply, status.error().Message());
  if (durability.wanted() && changes_by_commands() != changes_before)
    durability.Note(client, reply_begin);

  if (leaves_no_trace) keyspace.usage().IgnoreUses(false);
  client.executing = false;
  client.ReleaseInterjections();
  current_client_ = outer;
  if (replaying) [[unlikely]]
    keyspace.set_replaying(false);
  if (busy()) [[unlikely]]
    return status;
  keyspace.EndCommand();
  if (pause.active()) [[unlikely]]
    DecideFateOfDueKeys();
  return status;
}

inline void Engine::RecordDuration(const Call& call, Nanos took) {
  const Command& command = call.command;
  CommandStats& tally = stats.commands[command.id];
  tally.time += took;
  if (call.client.Is(ClientFlag::kBlocked) && call.origin == Call::Origin::kClient) [[unlikely]] {
    call.client.work_before_blocking = took;
    return;  // It is not over yet.
  }
  if (config.latency_tracking) {
    if (tally.nanos == nullptr) [[unlikely]]
      tally.nanos = std::make_unique<Histogram>();
    tally.nanos->Record(took.count());
  }
  latency_log.Note(command.flags.HasAny(kFast) ? "fast-command" : "command", took);
  if (SlowLog::IsSlow(took, config) && !command.flags.HasAny(kSkipSlowlog)) [[unlikely]]
    slow_log.Add(call, took);
}

// `stopwatch` holds when the command began, and is moved on to when it ended.
Status Engine::Invoke(Call& call, Nanos& stopwatch) {
  const Command& command = call.command;
  const Nanos began = stopwatch;
  const uint64_t changes_before = keyspace.changes();
  // Monitors see a script before the commands that it runs, but EXEC after its own.
  if (!monitors.empty() && command.flags.HasAny(kSkipMonitor)) [[unlikely]]
    monitors.Show(call);
  keyspace.set_command_uses_keys(!command.flags.HasAny(kOnlyLooks) &&
                                 !call.client.Is(ClientFlag::kNoTouch));
  const Status status = command.run(call);
  if (!monitors.empty() && !command.flags.HasAny(kSkipMonitor)) [[unlikely]]
    monitors.Show(call);
  if (call.client.Is(ClientFlag::kTracking)) [[unlikely]]
    tracking->NoteReads(call);
  // Only a write speaks for itself: what EXEC or a script changes, their commands have journalled.
  if (keyspace.changes() != changes_before && command.flags.HasAny(kWrite) && !call.journalled()) {
    journal.Append(call.db.index(), call.args);
  }
  relay.EndCommand();

  stopwatch = clock.Stopwatch();
  RecordDuration(call, stopwatch - began);
  CommandStats& tally = stats.commands[command.id];
  if (!status) [[unlikely]]
    ++tally.failed;
  // One that waits is counted when it is over.
  if (!call.client.Is(ClientFlag::kBlocked)) [[likely]]
    CountCall(call.client, command);
  return status;
}

}  // namespace ebb
