// The reasons to refuse a command before it runs, in the order in which Redis gives them.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>

#include "acl/access_control.h"
#include "base/text/format.h"
#include "engine/engine.h"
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

Status UnknownCommand(Engine& engine, Args args) {
  constexpr size_t kLongestEcho = 128;
  const std::string_view name = args[0].substr(0, kLongestEcho);
  if (engine.commands.Resolve(args.first(1)) != nullptr) {
    return engine.FailWith(Format("ERR unknown subcommand '{}'. Try {} HELP.",
                                  args[1].substr(0, kLongestEcho),
                                  absl::AsciiStrToUpper(std::string(name))));
  }
  if (args.size() == 1) return Fail("ERR unknown command '{}'", name);
  std::string echo;
  for (const std::string_view word : args.From(1)) {
    if (echo.size() >= kLongestEcho) break;
    echo += Format("'{}' ", word.substr(0, kLongestEcho - echo.size()));
  }
  return engine.FailWith(
      Format("ERR unknown command '{}', with args beginning with: {}", name, echo));
}

size_t BytesIn(Args args) {
  size_t total = 0;
  for (const std::string_view word : args) total += word.size();
  return total;
}

// Evicts for what the command will add. Requires: maxmemory is set.
Status MakeRoom(Engine& engine, const Client& client, const Request& request) {
  constexpr size_t kLarge = Entry::kLongestInlineValue;
  const Command& command = *request.command;
  size_t incoming = command.flags.HasAny(kDenyOom) ? BytesIn(request.args.From(1)) : 0;
  if (incoming > kLarge) [[unlikely]] {
    if (engine.evictor.CanNeverFit(incoming)) return Fail(errors::kOutOfMemory);
    incoming = Heap::SizeFor(incoming);
    // A string that is about to be replaced gives its room back.
    const Entry* old =
        engine.keyspace.db(client.db).table().Get(engine.storage.hash(request.args[1]));
    if (old != nullptr && command.acl.HasAny(Acl::kString))
      incoming -= std::min(incoming, old->MemoryUsage(1));
  }
  if (client.Is(ClientFlag::kInMulti)) [[unlikely]] {
    // A command that is only queued adds nothing yet. A transaction may write one key many times,
    // so its size is a guess, which may cost no more than a part of the data.
    const size_t most = engine.config.maxmemory / 8;
    incoming =
        command.flags.HasAny(kRunsQueue) ? std::min(client.transaction->incoming_bytes(), most) : 0;
  }
  if (!engine.busy()) engine.evictor.MakeRoom(incoming);
  return {};
}

}  // namespace

Status Engine::CheckForm(const Request& request) {
  if (request.command == nullptr) [[unlikely]]
    return UnknownCommand(*this, request.args);
  if (!request.command->Takes(request.args.size())) [[unlikely]] {
    return Fail(errors::kWrongArity, request.command->name);
  }
  return {};
}

Status Engine::CheckWrite(const Client& client, Flags<CommandFlag> flags) const {
  if (evictor.is_full() && flags.HasAny(kDenyOom)) return Fail(errors::kOutOfMemory);
  if (!flags.HasAny(kWrite)) return {};
  if (!receipts.failure().empty()) [[unlikely]]
    return Fail("{}", receipts.failure());
  if (snapshot_failed && config.stop_writes_on_bgsave_error && !config.save.empty()) [[unlikely]] {
    return Fail(
        "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist "
        "to disk. Commands that may modify the data set are disabled, because this instance is "
        "configured to report errors during writes if RDB snapshotting fails "
        "(stop-writes-on-bgsave-error option). Please check the Redis logs for details about the "
        "RDB error.");
  }
  if (role.is_replica) [[unlikely]] {
    if (config.replica_read_only && !client.Is(ClientFlag::kReplaying))
      return Fail("READONLY You can't write against a read only replica.");
  } else if (role.good_replicas < config.min_replicas_to_write &&
             config.min_replicas_max_lag != 0 && !client.Is(ClientFlag::kReplaying)) [[unlikely]] {
    return Fail("NOREPLICAS Not enough good replicas to write.");
  }
  return {};
}

Status Engine::Admit(Client& client, const Request& request, Call::Origin origin) {
  EBB_TRY(CheckForm(request));
  Flags<CommandFlag> flags = request.command->flags;
  if (client.Is(ClientFlag::kReplaying)) [[unlikely]]
    return {};

  EBB_TRY(acl->Authorize(client, *request.command, request.args, origin));
  if (client.Is(ClientFlag::kInMulti | ClientFlag::kSubscribed)) [[unlikely]]
    flags = EBB_TRY(FlagsInContext(client, *request.command));
  // A script checks its own flags as it starts, but these two must know sooner.
  if (request.command->refine_flags != nullptr &&
      (client.Is(ClientFlag::kInMulti) || pause.active()))
    flags = RefinedFlags(request);
  if (loading) [[unlikely]]
    return flags.HasAny(kLoading) ? Status() : Fail(errors::kLoadingData);
  if (config.maxmemory != 0) EBB_TRY(MakeRoom(*this, client, request));
  EBB_TRY(CheckWrite(client, flags));
  if (RefusesStaleData() && !flags.HasAny(kStale)) [[unlikely]]
    return Fail(errors::kStaleData);
  if (busy() && !flags.HasAny(kAllowBusy)) [[unlikely]]
    return Fail(busy_refusal_);
  if (pause.Holds(flags)) [[unlikely]] {
    // Replicas go on acknowledging, or a long pause would seem to be their silence.
    if (!client.Is(ClientFlag::kReplica) || flags.HasAny(kWrite | kMayReplicate))
      pause.Postpone(client);
  }
  return {};
}

Flags<CommandFlag> Engine::RefinedFlags(const Request& request) {
  const Command& command = *request.command;
  Flags<CommandFlag> flags = command.flags;
  if (command.refine_flags != nullptr) command.refine_flags(*this, request.args, flags);
  return flags;
}

}  // namespace ebb
