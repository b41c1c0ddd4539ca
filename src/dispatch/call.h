#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "base/result.h"
#include "base/text/numbers.h"
#include "catalog/command.h"
#include "config/config.h"
#include "keyspace/db.h"
#include "resp/args.h"
#include "resp/reply.h"
#include "store/wait.h"

namespace ebb {

class Client;
class CommandTable;
class Dispatcher;
class Partition;
struct ScriptTerms;

// One run of one command: all that its handler works with. A handler checks, then changes, then
// replies; it may return an error only before it has changed anything or begun its reply.
class Call {
 public:
  // `script` is given if that is the origin.
  Call(Dispatcher& dispatcher, Client& caller, const Request& request, Reply& out, Origin from,
       const ScriptTerms* script);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // The word at `index` as a key. Usually it was hashed, and its bucket fetched, before the call.
  Key key(size_t index) const {
    if (hashes_ != nullptr && hashes_[index] != 0) [[likely]]
      return {args[index], hashes_[index]};
    return storage().hash(args[index]);
  }
  Storage& storage() const { return db.table().storage(); }

  // Null if the key is missing.
  Result<const Entry*> Read(size_t index, Type type) const {
    const Entry* entry = db.Read(key(index));
    if (entry != nullptr && entry->type() != type) [[unlikely]]
      return Fail(errors::kWrongType);
    return entry;
  }
  KeyWriter Write(size_t index) const { return db.Write(key(index)); }

  // Whether giving a key or member this deadline means deleting it. Never in a replay, nor on a
  // replica: there the journal says what dies.
  bool ExpiresAtOnce(Deadline deadline) const;
  // Whether it comes from a client of a replica, where a read must change nothing.
  bool may_only_read() const;
  // Whether it is part of a transaction or a script.
  bool nested() const { return origin > Origin::kResumed; }
  // Whether the command comes from a journal: the log's or a primary's.
  bool replaying() const;

  // A command that changes a key is journalled as it arrived, unless it calls one of these, which
  // it must if it depends on time or chance. A word is text, a number or a Deadline.
  template <class... Word>
  void JournalAs(const Word&... words) {
    journalled_ = true;
    if (!journalling()) return;
    std::apply([&](const auto&... text) { JournalWords(std::array{std::string_view(text)...}); },
               std::tuple(AsText(words)...));
  }
  void JournalWords(Args words);
  void JournalNothing() { journalled_ = true; }
  // The records of the deaths that it has come upon so far need not be replayed together.
  void JournalApart() const;
  // If not, there is no need to gather words.
  bool journalling() const;
  bool journalled() const { return journalled_; }

  // If not, a blocking command gives its timeout's reply at once.
  bool may_block() const;
  // Ends the call with no reply yet. Requires: may_block().
  Status Block(const Wait& wait);
  // Has those who wait on the key try again, after a change that the write gate keeps from them.
  void WakeBlocked(std::string_view key_name) const;
  // For a command that would have deleted the key, had it been there: that ends its lease.
  void NoteAbsentDeleted(const KeyWriter& key) const;

  // For a command that needs more than its row's flags say, before it changes anything. The first
  // fails unless the client could run these words now, and the second if memory is full.
  Status AdmitAs(Args words) const;
  Status AdmitGrowth() const;
  // Whether a value of this size would pass maxmemory even alone.
  bool CanNeverFit(size_t bytes) const;

  const CommandTable& commands() const;
  // Writes an error inside a reply, or in place of one, and counts it.
  void SendError(Reply& out, std::string_view message) const;
  // For a call that has answered with an error itself.
  void CountFailure() const;
  // For an error that fixed text and one word cannot say. It starts with its code.
  std::unexpected<Error> FailWith(std::string message) const;
  // For a subcommand that is unknown, or has too many words.
  std::unexpected<Error> FailSubcommand() const;

  Partition& partition;
  Client& client;
  const Command& command;
  const Args args;
  Reply& reply;
  Db& db;
  const Config& config;
  const Instant now;
  const Origin origin;

 private:
  static std::string_view AsText(std::string_view word) { return word; }
  static NumberText AsText(Deadline deadline) { return NumberText(deadline.unix_ms()); }
  template <class Number>
    requires std::is_arithmetic_v<Number>
  static NumberText AsText(Number number) {
    return NumberText(number);
  }

  const uint64_t* hashes_;
  Dispatcher& dispatcher_;
  const ScriptTerms* script_;
  bool journalled_;
};

// The call of a command on the server as a whole.
struct AdminCall : Call {
  AdminCall(Dispatcher& dispatcher, Client& caller, const Request& request, Reply& out, Origin from,
            const ScriptTerms* script, AdminContext& context)
      : Call(dispatcher, caller, request, out, from, script), admin(context) {}

  // The word at `index` as others may see it.
  std::string_view Disclose(size_t index) const {
    return command.is_secret != nullptr && command.is_secret(*this, index) ? "(redacted)"
                                                                           : args[index];
  }

  AdminContext& admin;
};

}  // namespace ebb
