#pragma once

#include <cstddef>
#include <string_view>

#include "base/deadline.h"
#include "table/entry_ref.h"
#include "types/members/member_table.h"

// Changes that are the same for each type that Members reads. `collection` is the key's EntryRef.
namespace ebb {

// False if there is no such member.
bool EraseMember(EntryRef& collection, std::string_view name);

// Requires: the member exists.
void SetMemberDeadline(EntryRef& collection, std::string_view name, Deadline deadline);

// As the Object's methods of these names, for any value that has a member due. Both may move the
// entry.
void ReapMembers(EntryRef& collection, Instant now, Budget& budget, Object::MemberSink sink);
bool HideMembers(EntryRef& collection, Instant now);

// Gives the table of a hash or set, first moving a packed one into a table that is small().
MemberTable& Unpack(EntryRef& collection);

// Unpacks a hash or set that has outgrown its limits. If it is empty, room is made for `expected`.
MemberTable& Outgrow(EntryRef& collection, size_t expected = 0);

}  // namespace ebb
