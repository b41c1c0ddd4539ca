#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <optional>
#include <string_view>

#include "commands/journal_records.h"
#include "dispatch/call.h"
#include "types/members/members.h"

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

inline constexpr Event kHSet = {"hset", EventClass::kHash};

using NameList = absl::InlinedVector<std::string_view, 16>;

// The collection at a key, which is empty if the key is missing.
inline Result<Members> ReadMembers(const Call& call, Type type, size_t index = 1) {
  return Members(EBB_TRY(call.Read(index, type)));
}

// A collection, for a command that only looks members up by name. Unlike ReadMembers(), it costs
// nothing more where due members may not be removed, however many there are.
class MemberLookup {
 public:
  // Of the first key. Empty if that is missing.
  static Result<MemberLookup> Read(const Call& call, Type type);

  std::optional<Member> Find(std::string_view name) const {
    return members_.Find(name).and_then([&](const Member& member) {
      return member.deadline.PassedAt(now_) ? std::nullopt : std::optional(member);
    });
  }

 private:
  MemberLookup(const Entry* entry, Instant now) : members_(entry), now_(now) {}

  Members members_;
  Instant now_;
};

inline Members MembersOf(const KeyWriter& key) {
  return Members(key.exists() ? &key.entry() : nullptr);
}

// Handlers that need to know only the type.
template <Type kType>
Status CountMembers(Call& call) {
  return call.reply.Integer(static_cast<int64_t>(EBB_TRY(ReadMembers(call, kType)).size()));
}
template <Type kType>
Status HasMember(Call& call) {
  return call.reply.Integer(EBB_TRY(MemberLookup::Read(call, kType)).Find(call.args[2]) ? 1 : 0);
}
Status RemoveMembers(Call& call, const MemberKind& kind);

}  // namespace ebb
