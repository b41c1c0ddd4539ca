#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <initializer_list>
#include <string_view>

#include "engine/call.h"
#include "types/members.h"

// What the commands of hashes, sets and sorted sets share.
namespace ebb {

// How one of those types speaks of its members: in arguments, errors, events and the journal.
struct MemberKind {
  Type type;
  Acl acl;
  std::string_view keyword, noun, title;
  Event removed, given_deadline, persisted;
  std::string_view remove_command, deadline_command, persist_command;
};

// clang-format off
inline constexpr MemberKind kHashFields = {
    Type::kHash, Acl::kHash, "FIELDS", "fields", "Fields",
    {"hdel", EventClass::kHash}, {"hexpire", EventClass::kHash}, {"hpersist", EventClass::kHash},
    "HDEL", "HPEXPIREAT", "HPERSIST"};
inline constexpr MemberKind kSetMembers = {
    Type::kSet, Acl::kSet, "MEMBERS", "members", "Members",
    {"srem", EventClass::kSet}, {"sexpire", EventClass::kSet}, {"spersist", EventClass::kSet},
    "SREM", "SPEXPIREAT", "SPERSIST"};
inline constexpr MemberKind kSortedSetMembers = {
    Type::kSortedSet, Acl::kSortedSet, "MEMBERS", "members", "Members",
    {"zrem", EventClass::kSortedSet}, {"zexpire", EventClass::kSortedSet},
    {"zpersist", EventClass::kSortedSet}, "ZREM", "ZPEXPIREAT", "ZPERSIST"};
// clang-format on

using NameList = absl::InlinedVector<std::string_view, 16>;

// The collection at a key, which is empty if the key is missing.
inline Result<Members> ReadMembers(const Call& call, Type type, size_t index = 1) {
  return Members(EBB_TRY(call.Read(index, type)));
}

inline Members MembersOf(const KeyWriter& key) {
  return Members(key.exists() ? &key.entry() : nullptr);
}

// Journals `head` and then `tail` as one record.
void JournalJoined(Call& call, std::initializer_list<std::string_view> head, Args tail);

// Handlers that need to know only the type.
template <Type kType>
Status CountMembers(Call& call) {
  return call.reply.Integer(static_cast<int64_t>(EBB_TRY(ReadMembers(call, kType)).size()));
}
template <Type kType>
Status HasMember(Call& call) {
  return call.reply.Integer(EBB_TRY(ReadMembers(call, kType)).Contains(call.args[2]) ? 1 : 0);
}
Status RemoveMembers(Call& call, const MemberKind& kind);

}  // namespace ebb
