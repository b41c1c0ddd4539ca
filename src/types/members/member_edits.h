#pragma once

#include <cstddef>
#include <string_view>

#include "base/deadline.h"
#include "table/entry_ref.h"
#include "types/members/member_table.h"

// Changes that are the same for each type that Members reads. `collection` is the key's Slot.
namespace ebb {

// False if there is no such member.
bool EraseMember(Slot& collection, std::string_view name);

// Requires: the member exists.
void SetMemberDeadline(Slot& collection, std::string_view name, Deadline deadline);

// As the Object's methods of these names, for any value that has a member due. Both may move the
// entry.
void ReapMembers(Slot& collection, Instant now, Budget& budget, Object::MemberSink sink);
bool HideMembers(Slot& collection, Instant now);

// Gives the table of a hash or set, first moving a packed one into a table that is small().
MemberTable& Unpack(Slot& collection);

// Unpacks a hash or set that has outgrown its limits. If it is empty, room is made for `expected`.
MemberTable& Outgrow(Slot& collection, size_t expected = 0);

}  // namespace ebb
