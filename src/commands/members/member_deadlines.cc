#include "commands/members/member_deadlines.h"

#include <optional>

#include "keyspace/keyspace.h"
#include "types/members/member_edits.h"

namespace ebb {

Result<Deadline> ParseMemberDeadline(const Call& call, std::string_view word, TimeForm form) {
  constexpr Deadline kLatest = Deadline::At((Instant{1} << 46) - 1);
  const int64_t amount = EBB_TRY(ToInteger(word));
  if (amount < 0) return Fail("ERR invalid expire time, must be >= 0");
  const std::optional<Deadline> deadline = ToDeadline(amount, form, call.now);
  // Valkey has no such limit, and what a primary or a log holds has happened already.
  if (!deadline || (*deadline > kLatest && !call.replaying()))
    return Fail(errors::kInvalidExpireTime, call.command.name);
  return *deadline;
}

Result<Args> ParseMemberList(const Call& call, const MemberKind& kind) {
  Args args = call.args.From(2);
  // Valkey takes any word in place of the keyword, and passes it on.
  if (!EqualsIgnoringCase(args.Take(), kind.keyword) && !call.replaying()) {
    return Fail("ERR Mandatory argument {} is missing or not at the right position", kind.keyword);
  }
  const int64_t count = ParseInt(args.Take()).value_or(0);
  if (count < 1) return Fail("ERR Number of {} must be a positive integer", kind.noun);
  if (count != std::ssize(args)) {
    return Fail("ERR The `num{}` parameter must match the number of arguments", kind.noun);
  }
  return args;
}

Result<Args> TakeNames(Args& args, const MemberKind& kind) {
  if (args.size() < 2) {
    return Fail(kind.type == Type::kHash
                    ? "ERR FIELDS requires at least numfields and one field argument"
                    : "ERR MEMBERS requires at least nummembers and one member argument");
  }
  const int64_t count = ParseInt(args.Take()).value_or(0);
  if (count < 1 || count > INT32_MAX) {
    return Fail("ERR Parameter `num{}` should be greater than 0", kind.title);
  }
  return TakeWords(args, count);
}

MemberOutcome DeadlineChange::Apply(std::string_view name, ExpiryCondition when) {
  const std::optional<Member> member = MembersOf(key_).Find(name);
  if (!member) return MemberOutcome::kMissing;
  if (member->deadline == kNever && deadline_ == kNever) return MemberOutcome::kHasNoDeadline;
  if (!when.Allows(member->deadline, deadline_)) return MemberOutcome::kNotAllowed;

  changed_.push_back(name);
  EntryRef& collection = key_.Edit(kind_.type);
  if (deletes_) {
    EraseMember(collection, name);
    return MemberOutcome::kDeleted;
  }
  SetMemberDeadline(collection, name, deadline_);
  return MemberOutcome::kChanged;
}

bool DeadlineChange::ApplyToAll(Args names) {
  for (const std::string_view name : names) Apply(name);
  Commit();
  return !changed_.empty();
}

void DeadlineChange::Commit() {
  if (changed_.empty()) return;
  const Args names(changed_);
  const NumberText count(names.size());
  if (deletes_) {
    JournalJoined(call_, {kind_.remove_command, key_.name()}, names);
    call_.db.keyspace().stats().expired_members += names.size();
    key_.Commit(kind_.removed, names);
  } else if (deadline_ == kNever) {
    JournalJoined(call_, {kind_.persist_command, key_.name(), kind_.keyword, count}, names);
    key_.Commit(kind_.persisted, names);
  } else {
    const NumberText time(deadline_.unix_ms());
    JournalJoined(call_, {kind_.deadline_command, key_.name(), time, kind_.keyword, count}, names);
    key_.Commit(kind_.given_deadline, names);
  }
}

}  // namespace ebb
