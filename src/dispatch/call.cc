#include "dispatch/call.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "base/text/format.h"
#include "engine/engine.h"
#include "sessions/client.h"

namespace ebb {

Call::Call(Engine& owner, Client& caller, const Command& row, Args words, Reply& out, Origin from,
           const uint64_t* hashes)
    : engine(owner),
      client(caller),
      command(row),
      args(words),
      reply(out),
      db(owner.keyspace.db(caller.db)),
      config(owner.config),
      now(owner.keyspace.now()),
      origin(from),
      hashes_(hashes) {}

bool Call::ExpiresAtOnce(Deadline deadline) const {
  return deadline <= Deadline::At(now) && engine.keyspace.due_keys() == DueKeys::kReaped;
}

bool Call::may_only_read() const { return engine.role.is_replica && !replaying(); }

bool Call::replaying() const { return client.Is(ClientFlag::kReplaying); }

void Call::JournalWords(Args words) {
  journalled_ = true;
  if (!kept_out_of_journal_) engine.journal.Append(db.index(), words);
}

bool Call::journalling() const { return engine.journal.has_readers(); }

bool Call::may_block() const { return !nested() && !client.Is(ClientFlag::kReplaying); }

Status Call::Block(const Wait& wait) {
  engine.waiters.Block(client, command, args, wait);
  return {};
}

void Call::WakeBlocked(std::string_view key_name) const {
  engine.waiters.KeyChanged(db.index(), key_name);
}

void Call::NoteAbsentDeleted(const KeyWriter& key) const {
  if (!engine.leases.empty() && engine.leases.Drop(db.index(), storage().hash(key.name())))
    WakeBlocked(key.name());
}

std::unexpected<Error> Call::FailWith(std::string message) const {
  return engine.FailWith(std::move(message));
}

std::unexpected<Error> Call::FailSubcommand() const {
  return FailWith(
      Format("ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP.",
             args[1].substr(0, 128), absl::AsciiStrToUpper(std::string(args[0]))));
}

}  // namespace ebb
