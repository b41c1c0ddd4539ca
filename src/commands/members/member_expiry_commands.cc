// The HEXPIRE, HTTL and HPERSIST families, and their forms for sets and sorted sets.
#include <optional>
#include <span>

#include "commands/members/member_deadlines.h"

namespace ebb {
namespace member_expiry_commands {
namespace {

using enum TimeForm;

struct ExpireOptions {
  ExpiryCondition when;
  Args names;
};

Result<ExpireOptions> ParseExpireOptions(Args args, const MemberKind& kind) {
  ExpiryCondition when;
  Args names;
  while (!args.empty()) {
    if (args.Eat(kind.keyword)) {
      if (!names.empty()) return Fail(errors::kRepeatedList, kind.keyword);
      names = EBB_TRY(TakeNames(args, kind));
    } else if (!when.Eat(args)) {
      return Fail(errors::kUnknownArgument, args.front());
    }
  }
  if (names.empty()) return Fail(errors::kMissingList, kind.keyword);
  // As in Valkey, and as for a key, XX may go with GT or LT.
  if (int{when.nx} + int{when.gt} + int{when.lt} > 1 || (when.nx && when.xx)) {
    return Fail("ERR Multiple condition flags specified");
  }
  return ExpireOptions{when, names};
}

Status ChangeEach(Call& call, DeadlineChange change, const ExpireOptions& options) {
  call.reply.Array(options.names.size());
  for (const std::string_view name : options.names) {
    call.reply.Integer(static_cast<int64_t>(change.Apply(name, options.when)));
  }
  change.Commit();
  return {};
}

Status Expire(Call& call, const MemberKind& kind, TimeForm form) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(kind.type));
  const Deadline deadline = EBB_TRY(ParseMemberDeadline(call, call.args[2], form));
  const ExpireOptions options = EBB_TRY(ParseExpireOptions(call.args.From(3), kind));
  return ChangeEach(call, {call, key, kind, deadline}, options);
}

Status Persist(Call& call, const MemberKind& kind) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(kind.type));
  const Args names = EBB_TRY(ParseMemberList(call, kind));
  return ChangeEach(call, {call, key, kind, kNever}, {.names = names});
}

// Unlike a key's, a member's seconds are rounded up.
int64_t TimeOf(const std::optional<Member>& member, TimeForm form, Instant now) {
  if (!member) return static_cast<int64_t>(MemberOutcome::kMissing);
  if (member->deadline == kNever) return static_cast<int64_t>(MemberOutcome::kHasNoDeadline);
  const int64_t millis = member->deadline.unix_ms() - (IsRelative(form) ? now : 0);
  return IsInSeconds(form) ? (millis / 1000) + (millis % 1000 > 0 ? 1 : 0) : millis;
}

Status Ttl(Call& call, const MemberKind& kind, TimeForm form) {
  const MemberLookup members = EBB_TRY(MemberLookup::Read(call, kind.type));
  const Args names = EBB_TRY(ParseMemberList(call, kind));
  call.reply.Array(names.size());
  for (const std::string_view name : names) {
    call.reply.Integer(TimeOf(members.Find(name), form, call.now));
  }
  return {};
}

constexpr std::string_view ListSyntax(const MemberKind& kind) {
  return kind.type == Type::kHash ? "key FIELDS numfields field [field ...]"
                                  : "key MEMBERS nummembers member [member ...]";
}

// Redis 8.8 and Valkey have deadlines only on the fields of hashes.
constexpr Flags<CommandFlag> WriteFlags(const MemberKind& kind) {
  return kind.type == Type::kHash ? kWrite | kFast | kPeersApply : kWrite | kFast;
}

template <const MemberKind& kKind, TimeForm kForm>
constexpr Command ExpireRow(std::string_view name, std::string_view syntax,
                            std::string_view summary) {
  return {.name = name,
          .run = [](Call& call) { return Expire(call, kKind, kForm); },
          .arity = AtLeast(6),
          .keys = KeyAt(1, use::kUpdate),
          .member_at = 5,
          .flags = WriteFlags(kKind),
          .acl = kKind.acl,
          .syntax = syntax,
          .summary = summary};
}

template <const MemberKind& kKind, TimeForm kForm>
constexpr Command TtlRow(std::string_view name, std::string_view summary) {
  return {.name = name,
          .run = [](Call& call) { return Ttl(call, kKind, kForm); },
          .arity = AtLeast(5),
          .keys = KeyAt(1, use::kRead),
          .member_at = 4,
          .flags = kReadOnly | kFast | kOnlyLooks,
          .acl = kKind.acl,
          .syntax = ListSyntax(kKind),
          .summary = summary};
}

template <const MemberKind& kKind>
constexpr Command PersistRow(std::string_view name, std::string_view summary) {
  return {.name = name,
          .run = [](Call& call) { return Persist(call, kKind); },
          .arity = AtLeast(5),
          .keys = KeyAt(1, use::kUpdate),
          .member_at = 4,
          .flags = WriteFlags(kKind),
          .acl = kKind.acl,
          .syntax = ListSyntax(kKind),
          .summary = summary};
}

// clang-format off
constexpr Command kHashRows[] = {
    ExpireRow<kHashFields, kSecondsFromNow>("hexpire",
        "key seconds [NX|XX] [GT|LT] FIELDS numfields field [field ...]",
        "Lets fields live for so many seconds more."),
    ExpireRow<kHashFields, kMillisFromNow>("hpexpire",
        "key milliseconds [NX|XX] [GT|LT] FIELDS numfields field [field ...]",
        "Lets fields live for so many milliseconds more."),
    ExpireRow<kHashFields, kUnixSeconds>("hexpireat",
        "key unix-time-seconds [NX|XX] [GT|LT] FIELDS numfields field [field ...]",
        "Gives fields a deadline in Unix seconds."),
    ExpireRow<kHashFields, kUnixMillis>("hpexpireat",
        "key unix-time-milliseconds [NX|XX] [GT|LT] FIELDS numfields field [field ...]",
        "Gives fields a deadline in Unix milliseconds."),
    TtlRow<kHashFields, kSecondsFromNow>("httl", "Tells fields' seconds left."),
    TtlRow<kHashFields, kMillisFromNow>("hpttl", "Tells fields' milliseconds left."),
    TtlRow<kHashFields, kUnixSeconds>("hexpiretime", "Tells fields' deadlines in Unix seconds."),
    TtlRow<kHashFields, kUnixMillis>("hpexpiretime",
        "Tells fields' deadlines in Unix milliseconds."),
    PersistRow<kHashFields>("hpersist", "Takes fields' deadlines away."),
};
constexpr Command kSetRows[] = {
    ExpireRow<kSetMembers, kSecondsFromNow>("sexpire",
        "key seconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Lets members live for so many seconds more."),
    ExpireRow<kSetMembers, kMillisFromNow>("spexpire",
        "key milliseconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Lets members live for so many milliseconds more."),
    ExpireRow<kSetMembers, kUnixSeconds>("sexpireat",
        "key unix-time-seconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Gives members a deadline in Unix seconds."),
    ExpireRow<kSetMembers, kUnixMillis>("spexpireat",
        "key unix-time-milliseconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Gives members a deadline in Unix milliseconds."),
    TtlRow<kSetMembers, kSecondsFromNow>("sttl", "Tells members' seconds left."),
    TtlRow<kSetMembers, kMillisFromNow>("spttl", "Tells members' milliseconds left."),
    TtlRow<kSetMembers, kUnixSeconds>("sexpiretime", "Tells members' deadlines in Unix seconds."),
    TtlRow<kSetMembers, kUnixMillis>("spexpiretime",
        "Tells members' deadlines in Unix milliseconds."),
    PersistRow<kSetMembers>("spersist", "Takes members' deadlines away."),
};
constexpr Command kSortedSetRows[] = {
    ExpireRow<kSortedSetMembers, kSecondsFromNow>("zexpire",
        "key seconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Lets members live for so many seconds more."),
    ExpireRow<kSortedSetMembers, kMillisFromNow>("zpexpire",
        "key milliseconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Lets members live for so many milliseconds more."),
    ExpireRow<kSortedSetMembers, kUnixSeconds>("zexpireat",
        "key unix-time-seconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Gives members a deadline in Unix seconds."),
    ExpireRow<kSortedSetMembers, kUnixMillis>("zpexpireat",
        "key unix-time-milliseconds [NX|XX] [GT|LT] MEMBERS nummembers member [member ...]",
        "Gives members a deadline in Unix milliseconds."),
    TtlRow<kSortedSetMembers, kSecondsFromNow>("zttl", "Tells members' seconds left."),
    TtlRow<kSortedSetMembers, kMillisFromNow>("zpttl", "Tells members' milliseconds left."),
    TtlRow<kSortedSetMembers, kUnixSeconds>("zexpiretime",
        "Tells members' deadlines in Unix seconds."),
    TtlRow<kSortedSetMembers, kUnixMillis>("zpexpiretime",
        "Tells members' deadlines in Unix milliseconds."),
    PersistRow<kSortedSetMembers>("zpersist", "Takes members' deadlines away."),
};
// clang-format on

}  // namespace
}  // namespace member_expiry_commands

std::span<const Command> HashExpiryCommands() { return member_expiry_commands::kHashRows; }
std::span<const Command> SetExpiryCommands() { return member_expiry_commands::kSetRows; }
std::span<const Command> SortedSetExpiryCommands() {
  return member_expiry_commands::kSortedSetRows;
}

}  // namespace ebb
