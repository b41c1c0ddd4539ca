#include "commands/members/member_options.h"

#include <algorithm>

#include "commands/members/member_deadlines.h"

namespace ebb {

bool MemberOptions::Allow(const Members& collection, Args names) const {
  return !must_exist || std::ranges::all_of(names, [&](std::string_view name) {
    return collection.Contains(name) == must_exist;
  });
}

Result<MemberOptions> MemberOptions::Parse(const Call& call) {
  for (Args args = call.args.From(2); !args.empty();) EBB_TRY(TakeOne(call, args));
  if (members.empty()) return Fail(errors::kMissingList, kind_->keyword);
  return *this;
}

Status MemberOptions::TakeOne(const Call& call, Args& args) {
  if (args.Eat(kind_->keyword)) return TakeMembers(call, args);
  const std::string_view word = args.Take();
  const std::string_view own_keyword = writes_ ? "KEEPTTL" : "PERSIST";
  const std::optional<TimeForm> form = TimeFormNamed(word);
  if (!form && !EqualsIgnoringCase(word, own_keyword)) return TakeCondition(word);

  // Valkey lets a client repeat the option, and passes the repeats on. The last one counts.
  if ((keyword || deadline != kNever) && !call.replaying())
    return Fail("ERR Only one of EX, PX, EXAT, PXAT or {} arguments can be specified", own_keyword);
  if (form && args.empty()) return Fail("ERR missing expire time");
  deadline = form ? EBB_TRY(ParseMemberDeadline(call, args.Take(), *form)) : kNever;
  keyword = !form;
  return {};
}

Status MemberOptions::TakeCondition(std::string_view word) {
  const bool is_hash = kind_->type == Type::kHash;
  const bool present = EqualsIgnoringCase(word, is_hash ? "FXX" : "MXX");
  const bool absent = EqualsIgnoringCase(word, is_hash ? "FNX" : "MNX");
  if (!writes_ || !(present || absent)) return Fail(errors::kUnknownArgument, word);
  if (must_exist) {
    return Fail("ERR Only one of {} arguments can be specified",
                is_hash ? "FXX or FNX" : "MXX or MNX");
  }
  must_exist = present;
  return {};
}

Status MemberOptions::TakeMembers(const Call& call, Args& args) {
  if (!members.empty()) return Fail(errors::kRepeatedList, kind_->keyword);
  if (args.empty()) return Fail(errors::kWrongArity, call.command.name);
  const int64_t count = ParseInt(args.Take()).value_or(0);
  if (count < 1 || count > INT32_MAX) return Fail("ERR invalid number of {}", kind_->noun);
  members = EBB_TRY(TakeWords(args, writes_ && kind_->type == Type::kHash ? 2 * count : count));
  return {};
}

}  // namespace ebb
