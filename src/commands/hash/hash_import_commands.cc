// HIMPORT: many hashes with the same fields, whose names are sent only once.
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "commands/members/member_kind.h"
#include "dispatch/call.h"
#include "persist/rdb/payload.h"
#include "sessions/client.h"
#include "sessions/fieldsets.h"
#include "types/members/hash.h"

namespace ebb {
namespace hash_import_commands {
namespace {

Fieldsets& FieldsetsOf(Client& client) {
  if (!client.fieldsets) client.fieldsets = std::make_unique<Fieldsets>();
  return *client.fieldsets;
}

Status PrepareFieldset(Call& call) {
  if (!FieldsetsOf(call.client).Prepare(call.args[2], call.args.From(3))) {
    return Fail("ERR duplicate field name in fieldset");
  }
  return call.reply.Ok();
}

Status ImportHash(Call& call) {
  KeyWriter key = call.Write(2);
  EBB_TRY(key.Expect(Type::kHash));
  const Fieldsets::Fieldset* fieldset = FieldsetsOf(call.client).Find(call.args[3]);
  if (fieldset == nullptr) return Fail("ERR no such fieldset");
  const Args values = call.args.From(4);
  if (values.size() != fieldset->size()) {
    return Fail("ERR value count does not match fieldset field count");
  }

  EntryRef& hash = key.Recreate(Type::kHash);
  ExpectFields(hash, values.size(), call.config.encoding);
  NameList names;
  for (const auto& [name, position] : *fieldset) {
    FieldSlot(hash, name).Assign(values[position], kNever, call.config.encoding);
    names.push_back(name);
  }
  key.Commit(kHSet, names);
  // Whoever follows the journal has no fieldset.
  if (call.journalling()) {
    call.JournalAs("RESTORE", key.name(), 0, rdb::DumpValue(key.entry(), call.config), "REPLACE");
  }
  return call.reply.Ok();
}

Status DiscardFieldset(Call& call) {
  return call.reply.Integer(FieldsetsOf(call.client).Discard(call.args[2]) ? 1 : 0);
}

Status DiscardFieldsets(Call& call) {
  return call.reply.Integer(std::ssize(std::exchange(FieldsetsOf(call.client), {})));
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "himport", .arity = AtLeast(2), .acl = Acl::kHash,
     .summary = "Makes many hashes that have the same fields."},
    {.name = "himport|prepare", .run = PrepareFieldset, .arity = AtLeast(4),
     .flags = kDenyOom, .acl = Acl::kHash, .syntax = "fieldset-name field [field ...]",
     .summary = "Names a list of fields, for this connection or this run of a script."},
    {.name = "himport|set", .run = ImportHash, .arity = AtLeast(5),
     .keys = KeyAt(2, use::kOverwrite), .flags = kWrite | kDenyOom, .acl = Acl::kHash,
     .syntax = "key fieldset-name value [value ...]",
     .summary = "Replaces a hash and its TTL, with a value for each field of such a list."},
    {.name = "himport|discard", .run = DiscardFieldset, .arity = 3, .acl = Acl::kHash,
     .syntax = "fieldset-name", .summary = "Forgets a list of fields."},
    {.name = "himport|discardall", .run = DiscardFieldsets, .arity = 2, .acl = Acl::kHash,
     .summary = "Forgets every list of fields, and counts them."},
};
// clang-format on

}  // namespace
}  // namespace hash_import_commands

std::span<const Command> HashImportCommands() { return hash_import_commands::kRows; }

}  // namespace ebb
