#include "commands/members/member_kind.h"

#include "keyspace/keyspace.h"
#include "types/members/member_edits.h"

namespace ebb {

Result<MemberLookup> MemberLookup::Read(const Call& call, Type type) {
  const Entry* entry = call.db.ReadWithDueMembers(call.key(1), type);
  if (entry != nullptr && entry->type() != type) [[unlikely]]
    return Fail(errors::kWrongType);
  return MemberLookup(entry, call.db.keyspace().replaying() ? 0 : call.now);
}

Status RemoveMembers(Call& call, const MemberKind& kind) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(kind.type));
  if (!key.exists()) return call.reply.Integer(0);
  NameList removed;
  for (const std::string_view name : call.args.From(2)) {
    if (EraseMember(key.Edit(kind.type), name)) removed.push_back(name);
  }
  if (removed.empty()) return call.reply.Integer(0);
  // Redis names the members only in a hash's events.
  key.Commit(kind.removed, kind.type == Type::kHash ? removed : MemberNames());
  key.CountAs(removed.size());
  return call.reply.Integer(std::ssize(removed));
}

}  // namespace ebb
