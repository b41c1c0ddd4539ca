// Commands on keys of any type.
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "commands/keys/db_index.h"
#include "commands/scan_options.h"
#include "dispatch/call.h"
#include "keyspace/keyspace.h"

namespace ebb {
namespace key_commands {
namespace {

constexpr Event kRenameFrom = {"rename_from", EventClass::kGeneric};
constexpr Event kRenameTo = {"rename_to", EventClass::kGeneric};
constexpr Event kMoveFrom = {"move_from", EventClass::kGeneric};
constexpr Event kMoveTo = {"move_to", EventClass::kGeneric};
constexpr Event kCopyTo = {"copy_to", EventClass::kGeneric};
constexpr const char* kSameObject = "ERR source and destination objects are the same";

Status Del(Call& call) {
  int64_t deleted = 0;
  for (size_t i = 1; i < call.args.size(); ++i) {
    KeyWriter key = call.Write(i);
    if (!key.exists()) {
      call.NoteAbsentDeleted(key);
      continue;
    }
    key.Erase();
    ++deleted;
  }
  return call.reply.Integer(deleted);
}

template <const Entry* (Db::*kLookUp)(const Key&)>
Status CountPresent(Call& call) {
  int64_t present = 0;
  for (size_t i = 1; i < call.args.size(); ++i) {
    if ((call.db.*kLookUp)(call.key(i)) != nullptr) ++present;
  }
  return call.reply.Integer(present);
}

Status TypeOf(Call& call) {
  const Entry* entry = call.db.Inspect(call.key(1));
  return call.reply.Simple(entry == nullptr ? "none" : TypeName(entry->type()));
}

// Whether the key moved.
Result<bool> RenameKey(Call& call, bool may_replace) {
  KeyWriter source = call.Write(1);
  if (!source.exists()) return Fail(errors::kNoSuchKey);
  if (call.args[1] == call.args[2]) return false;
  KeyWriter target = call.Write(2);
  if (target.exists() && !may_replace) return false;
  source.MoveTo(target, kRenameFrom, kRenameTo);
  return true;
}

Status Rename(Call& call) {
  EBB_TRY(RenameKey(call, true));
  return call.reply.Ok();
}

Status RenameNx(Call& call) { return call.reply.Integer(EBB_TRY(RenameKey(call, false)) ? 1 : 0); }

Status Move(Call& call) {
  Args options = call.args.From(3);
  const bool may_replace = options.Eat("REPLACE");
  if (!options.empty()) return Fail(errors::kWrongArity, call.command.name);
  Db* db = EBB_TRY(ParseDb(call, call.args[2]));
  if (db == &call.db) return Fail(kSameObject);
  KeyWriter source = call.Write(1);
  if (!source.exists()) return call.reply.Integer(0);
  KeyWriter target = db->Write(call.key(1));
  if (target.exists() && !may_replace) return call.reply.Integer(0);
  // Only Valkey 9.2 knows REPLACE here.
  if (target.exists()) {
    call.JournalAs("COPY", source.name(), source.name(), "DB", db->index(), "REPLACE");
    call.JournalAs("DEL", source.name());
  } else {
    call.JournalWords(call.args.first(3));
  }
  source.MoveTo(target, kMoveFrom, kMoveTo);
  return call.reply.Integer(1);
}

Status Copy(Call& call) {
  Db* db = &call.db;
  bool may_replace = false;
  for (Args args = call.args.From(3); !args.empty();) {
    if (args.Eat("REPLACE")) may_replace = true;
    else if (args.Eat("DB", 1)) db = EBB_TRY(ParseDb(call, args.Take()));
    else return Fail(errors::kSyntax);
  }
  if (db == &call.db && call.args[1] == call.args[2]) return Fail(kSameObject);

  const Entry* source = call.db.Read(call.key(1));
  if (source == nullptr) return call.reply.Integer(0);
  KeyWriter target = db->Write(call.key(2));
  if (target.exists() && !may_replace) return call.reply.Integer(0);
  target.Overwrite().AssignCopy(*source);
  target.SetBlessed(call.db.blessings().Has(call.args[1]));
  target.Commit(kCopyTo);
  return call.reply.Integer(1);
}

// Looks up a key that a walk found, if anything about it is due. That may change the table.
bool Survives(const Call& call, std::string_view name) {
  const std::string kept(name);
  const Key key = call.storage().hash(kept);
  if (call.nested() && !call.config.lazyexpire_nested_arbitrary_keys) {
    const Entry* entry = call.db.table().Get(key);
    if (entry != nullptr && call.db.IsDead(*entry)) return false;
  }
  return call.db.Peek(key) != nullptr;
}

// The keys that a walk comes upon die apart, so replicas need no transaction. But an entry in a
// feed belongs with its death.
void JournalDeathsApart(Call& call) {
  if (call.origin == Origin::kClient && call.db.keyspace().rules().empty()) call.JournalApart();
}

// Gathers the names of live keys during a walk, and sends them after it.
class KeyList {
 public:
  explicit KeyList(Call& call) : call_(call), mark_(call.reply.BeginUncounted()) {}

  // One that is not of the type is left out, but still dies if it is due.
  void Add(const Entry& entry, std::optional<std::string_view> type = std::nullopt) {
    const bool wanted = !type || EqualsIgnoringCase(*type, TypeName(entry.type()));
    if (entry.EarliestDeadline().PassedAt(call_.now)) doubtful_.emplace_back(entry.key(), wanted);
    else if (wanted) Send(entry.key());
  }

  Replied Finish() {
    for (const auto& [name, wanted] : doubtful_) {
      if (Survives(call_, name) && wanted) Send(name);
    }
    JournalDeathsApart(call_);
    return call_.reply.EndUncounted(mark_, Aggregate::kArray, count_);
  }

 private:
  void Send(std::string_view name) {
    call_.reply.Bulk(name);
    ++count_;
  }

  Call& call_;
  Reply::Mark mark_;
  size_t count_ = 0;
  std::vector<std::pair<std::string, bool>> doubtful_;
};

Status Keys(Call& call) {
  const std::string_view pattern = call.args[1];
  KeyList keys(call);
  if (IsGlob(pattern)) {
    call.db.table().ForEach([&](const Entry& entry) {
      if (GlobMatches(pattern, entry.key()) && !call.db.IsDead(entry)) keys.Add(entry);
    });
  } else if (const Entry* entry = call.db.table().Get(call.key(1))) {
    keys.Add(*entry);
  }
  return keys.Finish();
}

Status Scan(Call& call) {
  uint64_t cursor = EBB_TRY(ParseCursor(call.args[1]));
  const ScanOptions options =
      EBB_TRY(ScanOptions::Parse(call.args.From(2), ScanOptions::Of::kKeys));

  std::vector<const Entry*> found;
  size_t visited = 0;
  do {
    ++visited;  // An empty bucket is work too.
    cursor = call.db.table().Scan(cursor, [&](const Entry& entry) {
      ++visited;
      if (options.Matches(entry.key())) found.push_back(&entry);
    });
  } while (cursor != 0 && visited - (visited / 4) <= options.count);

  call.reply.Array(2);
  call.reply.Bulk(NumberText(cursor));
  KeyList keys(call);
  for (const Entry* entry : found) keys.Add(*entry, options.type);
  return keys.Finish();
}

Status RandomKey(Call& call) {
  // Where dead keys are only hidden, there may be nothing else to find.
  constexpr int kMostHidden = 1000;
  const Table& table = call.db.table();
  for (int hidden = 0; !table.empty() && hidden < kMostHidden;) {
    const size_t size = table.size();
    const std::string name(table.RandomEntry().key());
    if (Survives(call, name)) return call.reply.Bulk(name);
    JournalDeathsApart(call);
    if (table.size() == size) ++hidden;
  }
  return call.reply.Null();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "del", .run = Del, .arity = AtLeast(2), .keys = KeyRange(1, -1, use::kRemove),
     .flags = kWrite | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "key [key ...]", .summary = "Deletes keys. Big values are freed in slices."},
    {.name = "unlink", .run = Del, .arity = AtLeast(2), .keys = KeyRange(1, -1, use::kRemove),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "key [key ...]", .summary = "The same as DEL."},
    {.name = "exists", .run = CountPresent<&Db::Inspect>, .arity = AtLeast(2),
     .keys = KeyRange(1, -1, use::kInspect), .flags = kReadOnly | kFast, .acl = Acl::kKeyspace,
     .syntax = "key [key ...]", .summary = "Counts how many of the keys are there."},
    {.name = "touch", .run = CountPresent<&Db::Touch>, .arity = AtLeast(2),
     .keys = KeyRange(1, -1, use::kInspect), .flags = kReadOnly | kFast, .acl = Acl::kKeyspace,
     .syntax = "key [key ...]", .summary = "Marks keys as just used, and counts those found."},
    {.name = "type", .run = TypeOf, .arity = 2, .keys = KeyAt(1, use::kInspect),
     .flags = kReadOnly | kFast, .acl = Acl::kKeyspace,
     .syntax = "key", .summary = "Names the kind of value under a key."},
    {.name = "rename", .run = Rename, .arity = 3,
     .keys = KeyAt(1, use::kReadAndDelete) + KeyAt(2, use::kOverwrite),
     .flags = kWrite | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "key newkey", .summary = "Moves a value and its deadline to another name."},
    {.name = "renamenx", .run = RenameNx, .arity = 3,
     .keys = KeyAt(1, use::kReadAndDelete) + KeyAt(2, use::kCreate),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "key newkey", .summary = "Moves a value to another name, unless that is taken."},
    {.name = "move", .run = Move, .arity = AtLeast(3), .keys = KeyAt(1, use::kReadAndUpdate),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "key db [REPLACE]", .summary = "Takes a key to another database."},
    {.name = "copy", .run = Copy, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kRead) + KeyAt(2, use::kOverwrite),
     .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "source destination [DB index] [REPLACE]",
     .summary = "Duplicates a value and its deadline under another name."},
    {.name = "keys", .run = Keys, .arity = 2,
     .flags = kReadOnly, .acl = Acl::kKeyspace | Acl::kDangerous,
     .syntax = "pattern", .summary = "Lists, all at once, the keys that fit a pattern."},
    {.name = "scan", .run = Scan, .arity = AtLeast(2), .flags = kReadOnly, .acl = Acl::kKeyspace,
     .syntax = "cursor [MATCH pattern] [COUNT count] [TYPE type]",
     .summary = "Lists the keys a few at a time."},
    {.name = "randomkey", .run = RandomKey, .arity = 1, .flags = kReadOnly, .acl = Acl::kKeyspace,
     .summary = "Picks a key by chance."},
};
// clang-format on

}  // namespace
}  // namespace key_commands

std::span<const Command> KeyCommands() { return key_commands::kRows; }

}  // namespace ebb
