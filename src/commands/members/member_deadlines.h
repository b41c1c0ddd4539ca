#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "commands/lifetime.h"
#include "commands/members/member_kind.h"

// Parsing and changing members' deadlines, for all three types.
namespace ebb {

namespace errors {

inline constexpr const char* kMissingList = "ERR missing {} argument";
inline constexpr const char* kRepeatedList = "ERR {} keyword specified multiple times";
inline constexpr const char* kUnknownArgument = "ERR unknown argument: {}";

}  // namespace errors

// Takes no negative number, nor from a client a deadline past the latest that Redis can store.
Result<Deadline> ParseMemberDeadline(const Call& call, std::string_view word, TimeForm form);

// The names in "FIELDS count name ...", where that is all that follows the key.
// Requires: at least two words do.
Result<Args> ParseMemberList(const Call& call, const MemberKind& kind);
// Takes the count and names that follow that keyword, where they need not end the command.
Result<Args> TakeNames(Args& args, const MemberKind& kind);

// Takes `count` words from the front.
inline Result<Args> TakeWords(Args& args, size_t count) {
  if (count > args.size()) return Fail("ERR wrong number of arguments");
  return Args(std::exchange(args, args.From(count)).first(count));
}

// The replies of HEXPIRE and HPERSIST for one member.
enum class MemberOutcome : int8_t {
  kMissing = -2,
  kHasNoDeadline = -1,
  kNotAllowed = 0,
  kChanged = 1,
  kDeleted = 2,
};

// Gives members of one key a deadline, which may be kNever. One that has come deletes them.
class DeadlineChange {
 public:
  // Requires: key.Expect(kind.type) passed.
  DeadlineChange(Call& call, KeyWriter& key, const MemberKind& kind, Deadline deadline)
      : call_(call),
        key_(key),
        kind_(kind),
        deadline_(deadline),
        deletes_(call.ExpiresAtOnce(deadline)) {}

  MemberOutcome Apply(std::string_view name, ExpiryCondition when = {});
  // Announces and journals what Apply() did, if it did anything.
  void Commit();
  // Both of those. False if no member changed.
  bool ApplyToAll(Args names);

 private:
  Call& call_;
  KeyWriter& key_;
  const MemberKind& kind_;
  Deadline deadline_;
  bool deletes_;
  NameList changed_;
};

}  // namespace ebb
