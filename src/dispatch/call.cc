#include "dispatch/call.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "base/text/format.h"
#include "dispatch/dispatcher.h"

namespace ebb {

Call::Call(Dispatcher& dispatcher, Client& caller, const Request& request, Reply& out, Origin from,
           const ScriptTerms* script)
    : partition(dispatcher.partition_),
      client(caller),
      command(*request.command),
      args(request.args),
      reply(out),
      db(partition.keyspace.db(caller.db)),
      config(partition.keyspace.config()),
      now(partition.keyspace.now()),
      origin(from),
      hashes_(request.hashes),
      dispatcher_(dispatcher),
      script_(script),
      journalled_(script != nullptr && !script->journalled) {}

bool Call::ExpiresAtOnce(Deadline deadline) const {
  return deadline <= Deadline::At(now) && partition.keyspace.may_expire();
}

bool Call::may_only_read() const { return dispatcher_.state_.role.is_replica && !replaying(); }

bool Call::replaying() const { return client.Is(ClientFlag::kReplaying); }

void Call::JournalWords(Args words) {
  journalled_ = true;
  if (script_ == nullptr || script_->journalled) partition.effects.Record(db.index(), words);
}

void Call::JournalApart() const { dispatcher_.journal_.Unbind(); }

bool Call::journalling() const { return partition.effects.journalling(); }

bool Call::may_block() const { return !nested() && !client.Is(ClientFlag::kReplaying); }

Status Call::Block(const Wait& wait) {
  partition.waiters.Block(client, command, args, wait);
  return {};
}

void Call::WakeBlocked(std::string_view key_name) const {
  partition.waiters.KeyChanged(db.index(), key_name);
}

void Call::NoteAbsentDeleted(const KeyWriter& key) const {
  if (!partition.leases.empty() && partition.leases.Drop(db.index(), storage().hash(key.name())))
    WakeBlocked(key.name());
}

Status Call::AdmitAs(Args words) const {
  const Command& row = *commands().Resolve(words, Naming::kJournal);
  const Origin way = script_ != nullptr ? Origin::kScript : Origin::kClient;
  EBB_TRY(dispatcher_.acl_.Authorize(client, row, words, way));
  return dispatcher_.admission.CheckEffects(client, row.flags, script_);
}

Status Call::AdmitGrowth() const {
  return dispatcher_.admission.CheckEffects(client, kDenyOom, script_);
}

bool Call::CanNeverFit(size_t bytes) const { return partition.evictor.CanNeverFit(bytes); }

const CommandTable& Call::commands() const { return dispatcher_.env_.commands; }

void Call::SendError(Reply& out, std::string_view message) const {
  dispatcher_.sessions_.SendError(out, message);
}

void Call::CountFailure() const { ++dispatcher_.env_.stats.commands[command.id].failed; }

std::unexpected<Error> Call::FailWith(std::string message) const {
  return dispatcher_.sessions_.FailWith(std::move(message));
}

std::unexpected<Error> Call::FailSubcommand() const {
  return FailWith(
      Format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
             args[1].substr(0, 128), absl::AsciiStrToUpper(std::string(args[0]))));
}

}  // namespace ebb
