#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "persist/rdb/format.h"

namespace ebb::rdb {

// Fills some of the space, waiting if it must, and says how much: 0 only at the end.
using Source = std::function<Outcome<size_t>(std::span<char>)>;

// Reads the format's lengths, strings and numbers. Its memory grows with the bytes that arrive,
// never with a declared size. Each view that it gives lasts until the next call.
class Input {
 public:
  explicit Input(std::string_view whole) : unread_(whole), size_(whole.size()) {}
  // `size` is how many bytes the source is sure to have, or 0 if that is unknown.
  Input(Source source, uint64_t size) : source_(std::move(source)), size_(size) {}

  Result<std::string_view> Take(size_t count) {
    if (unread_.size() < count) [[unlikely]]
      EBB_TRY(Demand(count));
    const std::string_view taken(unread_.data(), count);
    Skip(count);
    return taken;
  }
  // Little-endian.
  template <class T>
  Result<T> Fixed() {
    return LoadAt<T>(EBB_TRY(Take(sizeof(T))).data());
  }
  Result<uint64_t> Length() { return LengthAfter(EBB_TRY(Fixed<uint8_t>())); }
  Result<std::string_view> String() {
    const uint8_t first = EBB_TRY(Fixed<uint8_t>());
    return first < lead::k14Bits ? Take(first) : StringAfter(first);
  }

  // What has arrived and is not yet taken. It may reach past the end of a snapshot.
  std::string_view unread() const { return unread_; }
  // Requires: count <= unread().size().
  void Skip(size_t count) {
    unread_.remove_prefix(count);
    offset_ += count;
  }
  // Makes unread() at least this long, unless the source ends first (false).
  Result<bool> Fill(size_t count);
  // As Fill(), but the source's end is a failure.
  Status Demand(size_t count);

  uint64_t offset() const { return offset_; }
  // The part of a declared count that the remaining bytes could hold, at `least_size` for each.
  size_t Believable(uint64_t count, size_t least_size) const;
  // Of all that has been taken from a source.
  uint64_t ChecksumSoFar();

  // Why the source failed. Empty if it has not, though the data may be damaged.
  const std::string& failure() const { return failure_; }

 private:
  Result<uint64_t> LengthAfter(uint8_t first);
  Result<std::string_view> StringAfter(uint8_t first);
  Result<std::string_view> Decompress();
  std::string_view Print(int32_t value);

  Source source_;
  Buffer held_;  // It ends with `unread_`. What comes before is not in `checksum_` yet.
  std::string_view unread_;
  uint64_t size_;
  uint64_t offset_ = 0;
  uint64_t checksum_ = 0;
  Buffer decoded_;
  std::string failure_;
};

}  // namespace ebb::rdb
