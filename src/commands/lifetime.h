#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/deadline.h"
#include "dispatch/call.h"

// How commands state a key's or a member's lifetime.
namespace ebb {

// The form that EX, PX, EXAT or PXAT names.
std::optional<TimeForm> TimeFormNamed(std::string_view word);

// As EXPIRE takes it: a time in the past is allowed.
Result<Deadline> ParseDeadline(const Call& call, std::string_view word, TimeForm form);
// As SET takes it: the number must be positive.
Result<Deadline> ParsePositiveDeadline(const Call& call, std::string_view word, TimeForm form);

// One of the options EX, PX, EXAT and PXAT, or the bare keyword that a command takes instead of
// them (KEEPTTL or PERSIST).
class LifetimeOption {
 public:
  explicit LifetimeOption(std::string_view keyword) : keyword_(keyword) {}

  // Takes such an option from the front, unless it conflicts with one already taken.
  bool Eat(Args& args);
  // From now on, times in different forms do not conflict.
  void LetLastTimeWin() { last_time_wins_ = true; }

  bool has_time() const { return form_.has_value(); }
  bool is_relative() const { return form_ && IsRelative(*form_); }
  bool has_keyword() const { return has_keyword_; }
  bool given() const { return has_time() || has_keyword(); }
  // kNever if no time was given.
  Result<Deadline> Parse(const Call& call) const {
    return has_time() ? ParsePositiveDeadline(call, amount_, *form_) : kNever;
  }

 private:
  std::string_view keyword_;
  std::optional<TimeForm> form_;
  std::string_view amount_;
  bool has_keyword_ = false;
  bool last_time_wins_ = false;
};

// When EXPIRE and its kin may act. kNever sorts after every deadline, so GT and LT need no special
// case.
struct ExpiryCondition {
  // Takes one of NX, XX, GT and LT from the front.
  bool Eat(Args& args);

  constexpr bool Allows(Deadline current, Deadline wanted) const {
    if (current == kNever ? xx : nx) return false;
    return (!gt || wanted > current) && (!lt || wanted < current);
  }

  bool nx = false, xx = false, gt = false, lt = false;
};

// What TTL and its kin report of a deadline that is not kNever. Seconds are rounded to the nearest.
int64_t TimeIn(TimeForm form, Deadline deadline, Instant now);

// Gives an existing key the deadline, or deletes it if that has come, and journals which.
void ExpireKeyAt(Call& call, KeyWriter& key, Deadline deadline);
// Deletes the key if it exists, and journals that instead of the command: as UNLINK if `lazy`.
void DeleteKey(Call& call, KeyWriter& key, bool lazy = false);
// For a new value whose deadline has come already. It counts as expired, and the old one goes.
void ExpireOnArrival(Call& call, KeyWriter& key, bool lazy);
// Takes an existing key's deadline away. False if it had none.
bool PersistKey(Call& call, KeyWriter& key);

}  // namespace ebb
