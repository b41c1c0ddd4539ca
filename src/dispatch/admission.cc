#include "dispatch/admission.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>

#include "base/text/format.h"
#include "sessions/transaction.h"

namespace ebb {
namespace {

// Gives the flags by which the command is admitted. Those of EXEC speak for all that it will run,
// so every later check applies to a transaction as a whole.
Result<Flags<CommandFlag>> FlagsInContext(const Client& client, const Command& command) {
  if (client.IsOnlyListening() && !command.flags.HasAny(kWhileSubscribed)) {
    return Fail(
        "ERR Can't execute '{}': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are "
        "allowed in this context",
        command.name);
  }
  if (!client.Is(ClientFlag::kInMulti)) return command.flags;
  if (command.flags.HasAny(kNoMulti)) return Fail("ERR Command not allowed inside a transaction");
  return command.flags.HasAny(kRunsQueue) ? client.transaction->FlagsFor(command) : command.flags;
}

Status UnknownCommand(const CommandTable& commands, Sessions& sessions, Args args) {
  constexpr size_t kLongestEcho = 128;
  const std::string_view name = args[0].substr(0, kLongestEcho);
  if (commands.Resolve(args.first(1)) != nullptr) {
    return sessions.FailWith(Format("ERR unknown subcommand '{}'. Try {} HELP.",
                                    args[1].substr(0, kLongestEcho),
                                    absl::AsciiStrToUpper(std::string(name))));
  }
  if (args.size() == 1) return Fail("ERR unknown command '{}'", name);
  std::string echo;
  for (const std::string_view word : args.From(1)) {
    if (echo.size() >= kLongestEcho) break;
    echo += Format("'{}' ", word.substr(0, kLongestEcho - echo.size()));
  }
  return sessions.FailWith(
      Format("ERR unknown command '{}', with args beginning with: {}", name, echo));
}

size_t BytesIn(Args args) {
  size_t total = 0;
  for (const std::string_view word : args) total += word.size();
  return total;
}

}  // namespace

Status Admission::Admit(Client& client, const Request& request, Origin origin,
                        const ScriptTerms* script) {
  EBB_TRY(script == nullptr ? CheckForm(request) : CheckForScript(request));
  if (client.Is(ClientFlag::kReplaying) && script == nullptr) [[unlikely]]
    return {};
  // Even a command that was queued, or had begun to wait: its user may have changed since.
  EBB_TRY(acl_.Authorize(client, *request.command, request.args, origin));
  if (origin == Origin::kTransaction) return {};  // EXEC was admitted for all of them.
  if (script != nullptr) return CheckEffects(client, request.command->flags, script);
  return AdmitOutermost(client, request);
}

Status Admission::AdmitOutermost(Client& client, const Request& request) {
  Flags<CommandFlag> flags = request.command->flags;
  if (client.Is(ClientFlag::kInMulti | ClientFlag::kSubscribed)) [[unlikely]]
    flags = EBB_TRY(FlagsInContext(client, *request.command));
  // A script checks its own flags as it starts, but these two must know sooner.
  if (request.command->refine_flags != nullptr &&
      (client.Is(ClientFlag::kInMulti) || state_.pause.active()))
    flags = RefinedFlags(request);
  if (state_.loading) [[unlikely]]
    return flags.HasAny(kLoading) ? Status() : Fail(errors::kLoadingData);
  if (config_.maxmemory != 0) EBB_TRY(MakeRoom(client, request));
  EBB_TRY(CheckEffects(client, flags));
  if (state_.RefusesStaleData() && !flags.HasAny(kStale)) [[unlikely]]
    return Fail(errors::kStaleData);
  if (state_.busy() && !flags.HasAny(kAllowBusy)) [[unlikely]]
    return Fail(state_.busy_refusal);
  if (state_.pause.Holds(flags)) [[unlikely]] {
    // Replicas go on acknowledging, or a long pause would seem to be their silence.
    if (!client.Is(ClientFlag::kReplica) || flags.HasAny(kWrite | kMayReplicate))
      sessions_.Postpone(client);
  }
  return {};
}

Status Admission::CheckForm(const Request& request) {
  if (request.command == nullptr) [[unlikely]]
    return UnknownCommand(env_.commands, sessions_, request.args);
  if (!request.command->Takes(request.args.size())) [[unlikely]]
    return Fail(errors::kWrongArity, request.command->name);
  return {};
}

Status Admission::CheckForScript(const Request& request) const {
  const Command* command = request.command;
  if (command == nullptr) return Fail("ERR Unknown Redis command called from script");
  if (!command->Takes(request.args.size()))
    return Fail("ERR Wrong number of args calling Redis command from script");
  if (command->flags.HasAny(kNoScript) &&
      !(config_.scripts_may_debug && command->flags.HasAny(kDebugging)))
    return Fail("ERR This Redis command is not allowed from script");
  if (state_.RefusesStaleData() && !command->flags.HasAny(kStale))
    return Fail("ERR Can not execute the command on a stale replica");
  return {};
}

Status Admission::CheckEffects(const Client& client, Flags<CommandFlag> flags,
                               const ScriptTerms* script) const {
  if (script != nullptr) [[unlikely]] {
    if (script->read_only && flags.HasAny(kWrite | kMayReplicate | kDenyOom))
      return Fail("ERR Write commands are not allowed from read-only scripts.");
    if (script->has_written) return {};
    if (script->allows_oom) flags.Set(kDenyOom, false);
  }
  if (flags.HasAny(kDenyOom) && partition_.evictor.is_full()) return Fail(errors::kOutOfMemory);
  if (!flags.HasAny(kWrite)) return {};
  if (!sessions_.durability.failure().empty()) [[unlikely]]
    return Fail("{}", sessions_.durability.failure());
  if (state_.snapshot_failed && config_.stop_writes_on_bgsave_error && !config_.save.empty())
      [[unlikely]] {
    return Fail(
        "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist "
        "to disk. Commands that may modify the data set are disabled, because this instance is "
        "configured to report errors during writes if RDB snapshotting fails "
        "(stop-writes-on-bgsave-error option). Please check the Redis logs for details about the "
        "RDB error.");
  }
  if (state_.role.is_replica) [[unlikely]] {
    if (config_.replica_read_only && !client.Is(ClientFlag::kReplaying))
      return Fail("READONLY You can't write against a read only replica.");
  } else if (state_.role.good_replicas < config_.min_replicas_to_write &&
             config_.min_replicas_max_lag != 0 && !client.Is(ClientFlag::kReplaying)) [[unlikely]] {
    return Fail("NOREPLICAS Not enough good replicas to write.");
  }
  return {};
}

// Evicts for what the command will add. Requires: maxmemory is set.
Status Admission::MakeRoom(const Client& client, const Request& request) {
  constexpr size_t kLarge = Entry::kLongestInlineValue;
  const Command& command = *request.command;
  size_t incoming = command.flags.HasAny(kDenyOom) ? BytesIn(request.args.From(1)) : 0;
  if (incoming > kLarge) [[unlikely]] {
    if (partition_.evictor.CanNeverFit(incoming)) return Fail(errors::kOutOfMemory);
    incoming = Heap::SizeFor(incoming);
    // A string that is about to be replaced gives its room back.
    const Entry* old =
        partition_.keyspace.db(client.db).table().Get(partition_.storage.hash(request.args[1]));
    if (old != nullptr && command.acl.HasAny(Acl::kString))
      incoming -= std::min(incoming, old->MemoryUsage(1));
  }
  if (client.Is(ClientFlag::kInMulti)) [[unlikely]] {
    // A command that is only queued adds nothing yet. A transaction may write one key many times,
    // so its size is a guess, which may cost no more than a part of the data.
    const size_t most = config_.maxmemory / 8;
    incoming =
        command.flags.HasAny(kRunsQueue) ? std::min(client.transaction->incoming_bytes(), most) : 0;
  }
  if (!state_.busy()) partition_.evictor.MakeRoom(incoming);
  return {};
}

Flags<CommandFlag> Admission::RefinedFlags(const Request& request) const {
  const Command& command = *request.command;
  Flags<CommandFlag> flags = command.flags;
  if (command.refine_flags != nullptr) command.refine_flags(admin_, request.args, flags);
  return flags;
}

}  // namespace ebb
