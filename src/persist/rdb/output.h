#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "persist/rdb/format.h"
#include "types/packed.h"

namespace ebb::rdb {

// Takes all of the bytes, or gives false.
using Sink = std::function<bool(std::string_view)>;

// Writes the format's lengths, strings and numbers to a sink, a block at a time. Once the sink has
// failed, the rest is dropped.
class Output {
 public:
  Output(Sink sink, bool compress) : sink_(std::move(sink)), compress_(compress) {}

  // Little-endian.
  template <class T>
  void Fixed(T value) {
    char* at = pending_.Reserve(sizeof value);
    StoreAt(at, value);
    pending_.Commit(at + sizeof value);
  }
  void Raw(std::string_view bytes);
  void Length(uint64_t length) {
    pending_.Commit(WriteLength(pending_.Reserve(kLongestLength), length));
  }
  // These two are inline because a collection calls them for each member.
  [[gnu::always_inline]] void String(std::string_view text) {
    const bool may_be_integer = !text.empty() && text.front() <= '9';
    if ((may_be_integer || text.size() > kLongestNeverCompressed) && TryShortened(text)) return;
    Verbatim(text);
  }
  [[gnu::always_inline]] void String(const Element& element) {
    if (!element.is_integer()) String(element.text());
    else Integer(element.integer());
  }

  // Passes on what is pending, and gives the checksum of all so far.
  uint64_t Flush();
  bool failed() const { return failed_; }

 private:
  static constexpr size_t kBlockSize = 256 << 10;
  // Trying shorter strings would double the time of a save, and they seldom shrink.
  static constexpr size_t kLongestNeverCompressed = 64;
  static constexpr size_t kLongestLength = 1 + sizeof(uint64_t);

  // These return the end of what they wrote.
  static char* WriteLength(char* at, uint64_t length) {
    if (length >= lead::k14Bits) return WriteLongLength(at, length);
    StoreAt<uint8_t>(at, length);
    return at + 1;
  }
  static char* WriteLongLength(char* at, uint64_t length);

  [[gnu::always_inline]] void Verbatim(std::string_view text) {
    if (pending_.size() + text.size() > kBlockSize) [[unlikely]] {
      Length(text.size());
      return Raw(text);
    }
    char* const at = pending_.Reserve(kLongestLength + text.size());
    pending_.Commit(CopyBytes(WriteLength(at, text.size()), text));
  }
  void Integer(int64_t value);
  // As an integer, or compressed.
  bool TryShortened(std::string_view text);
  bool TryCompressed(std::string_view text);
  void Pass(std::string_view bytes);

  Sink sink_;
  Buffer pending_;
  Buffer compressed_;
  uint64_t checksum_ = 0;
  bool compress_;
  bool failed_ = false;
};

}  // namespace ebb::rdb
