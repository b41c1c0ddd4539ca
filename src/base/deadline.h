#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>

namespace ebb {

// A reading of the wall clock, in Unix milliseconds.
using Instant = int64_t;

// The last millisecond in which a key or member is alive. It can be any int64, as in Redis, and
// kNever still sorts after all of them.
class Deadline {
 public:
  constexpr Deadline() = default;  // Never.
  static constexpr Deadline At(Instant when) { return FromBits(std::max<Instant>(when, 0)); }
  static constexpr Deadline FromBits(uint64_t bits) { return Deadline(bits); }

  constexpr uint64_t bits() const { return bits_; }
  // -1 for kNever, which is how commands report it.
  constexpr Instant unix_ms() const { return static_cast<Instant>(bits_); }
  constexpr bool PassedAt(Instant now) const { return static_cast<uint64_t>(now) > bits_; }

  constexpr auto operator<=>(const Deadline&) const = default;

 private:
  constexpr explicit Deadline(uint64_t bits) : bits_(bits) {}

  uint64_t bits_ = UINT64_MAX;
};

inline constexpr Deadline kNever;

// The four ways in which commands state a time: EX, PX, EXAT and PXAT.
enum class TimeForm : uint8_t { kSecondsFromNow, kMillisFromNow, kUnixSeconds, kUnixMillis };

constexpr bool IsRelative(TimeForm form) {
  return form == TimeForm::kSecondsFromNow || form == TimeForm::kMillisFromNow;
}

constexpr bool IsInSeconds(TimeForm form) {
  return form == TimeForm::kSecondsFromNow || form == TimeForm::kUnixSeconds;
}

// The only arithmetic from a user's number to a deadline. Gives nothing on overflow.
constexpr std::optional<Deadline> ToDeadline(int64_t amount, TimeForm form, Instant now) {
  if (IsInSeconds(form) && __builtin_mul_overflow(amount, 1000, &amount)) return std::nullopt;
  if (IsRelative(form) && __builtin_add_overflow(amount, now, &amount)) return std::nullopt;
  return Deadline::At(amount);
}

}  // namespace ebb
