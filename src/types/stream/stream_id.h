#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/deadline.h"

namespace ebb {

// Names an entry of a stream: a time, and a sequence number within that millisecond.
struct StreamId {
  static constexpr StreamId Max() { return {UINT64_MAX, UINT64_MAX}; }
  // Reads "ms-seq", or "ms" with the given sequence number.
  static std::optional<StreamId> Parse(std::string_view text, uint64_t default_seq = 0);

  constexpr std::optional<StreamId> Next() const {
    if (*this == Max()) return std::nullopt;
    return StreamId{ms + (seq == UINT64_MAX ? 1 : 0), seq + 1};
  }
  constexpr std::optional<StreamId> Previous() const {
    if (*this == StreamId()) return std::nullopt;
    return StreamId{ms - (seq == 0 ? 1 : 0), seq - 1};
  }
  // The id for an entry added after this one, even if the clock has gone back.
  constexpr std::optional<StreamId> NextAt(Instant now) const {
    const auto now_ms = static_cast<uint64_t>(now);
    return now_ms > ms ? StreamId{now_ms, 0} : Next();
  }

  constexpr auto operator<=>(const StreamId&) const = default;

  uint64_t ms = 0;
  uint64_t seq = 0;
};

// Both ends are included.
struct StreamRange {
  static constexpr StreamRange After(StreamId id) {
    const std::optional<StreamId> next = id.Next();
    return next ? StreamRange{.first = *next} : StreamRange{StreamId::Max(), StreamId()};
  }

  StreamId first;
  StreamId last = StreamId::Max();
};

// An id as "ms-seq", held without allocating.
class StreamIdText {
 public:
  explicit StreamIdText(StreamId id);

  std::string_view view() const { return {text_.data(), size_}; }
  operator std::string_view() const { return view(); }  // NOLINT(google-explicit-constructor)

 private:
  static constexpr size_t kMostDigits = 20;

  std::array<char, (2 * kMostDigits) + 1> text_;
  uint8_t size_;
};

}  // namespace ebb
