// Commands on whole databases.
#include <span>

#include "commands/admin/persistence_commands.h"
#include "commands/keys/db_index.h"
#include "dispatch/call.h"

namespace ebb {
namespace database_commands {
namespace {

Status DbSize(Call& call) { return call.reply.Integer(std::ssize(call.db.table())); }

// Either way the keys vanish at once and are freed in slices.
Status CheckFlushMode(Args args) {
  if (!args.Eat("SYNC")) args.Eat("ASYNC");
  if (!args.empty()) return Fail(errors::kSyntax);
  return {};
}

Status FlushDb(Call& call) {
  EBB_TRY(CheckFlushMode(call.args.From(1)));
  call.db.keyspace().Flush(call.db);
  call.JournalWords(call.args);
  return call.reply.Ok();
}

Status FlushAll(AdminCall& call) {
  EBB_TRY(CheckFlushMode(call.args.From(1)));
  Keyspace& keyspace = call.db.keyspace();
  for (Db& db : keyspace.open_dbs()) keyspace.Flush(db);
  call.JournalWords(call.args);
  SaveAfterFlushAll(call);
  return call.reply.Ok();
}

Status SwapDb(Call& call) {
  const int first_index = EBB_TRY(ParseDbIndex(call.args[1], "ERR invalid first DB index"));
  const int second_index = EBB_TRY(ParseDbIndex(call.args[2], "ERR invalid second DB index"));
  Db* first = EBB_TRY(FindDb(call, first_index));
  Db* second = EBB_TRY(FindDb(call, second_index));
  if (first != second) call.db.keyspace().Swap(*first, *second);
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "dbsize", .run = DbSize, .arity = 1, .flags = kReadOnly | kFast, .acl = Acl::kKeyspace,
     .summary = "Counts the keys of this database."},
    {.name = "flushdb", .run = FlushDb, .arity = AtLeast(1),
     .flags = kWrite | kPeersApply, .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "[ASYNC|SYNC]", .summary = "Empties this database."},
    {.name = "flushall", .run = FlushAll, .arity = AtLeast(1),
     .flags = kWrite | kPeersApply, .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "[ASYNC|SYNC]", .summary = "Empties every database."},
    {.name = "swapdb", .run = SwapDb, .arity = 3,
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "index1 index2", .summary = "Makes two databases trade their contents."},
};
// clang-format on

}  // namespace
}  // namespace database_commands

std::span<const Command> DatabaseCommands() { return database_commands::kRows; }

}  // namespace ebb
