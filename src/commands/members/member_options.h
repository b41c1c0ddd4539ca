#pragma once

#include <optional>

#include "commands/members/member_kind.h"

namespace ebb {

// What follows the key in HGETEX, HSETEX and SADDEX, in any order.
class MemberOptions {
 public:
  static Result<MemberOptions> ForRead(const Call& call, const MemberKind& kind) {
    return MemberOptions(kind, false).Parse(call);
  }
  static Result<MemberOptions> ForWrite(const Call& call, const MemberKind& kind) {
    return MemberOptions(kind, true).Parse(call);
  }

  // Whether all the named members meet `must_exist`.
  bool Allow(const Members& collection, Args names) const;

  Args members;  // For HSETEX, each is followed by its value.
  Deadline deadline;
  bool keyword = false;            // PERSIST or KEEPTTL.
  std::optional<bool> must_exist;  // FXX or FNX; in a set, MXX or MNX.

 private:
  MemberOptions(const MemberKind& kind, bool writes) : kind_(&kind), writes_(writes) {}

  Result<MemberOptions> Parse(const Call& call);
  Status TakeOne(const Call& call, Args& args);
  Status TakeCondition(std::string_view word);
  Status TakeMembers(const Call& call, Args& args);

  const MemberKind* kind_;
  bool writes_;
};

}  // namespace ebb
