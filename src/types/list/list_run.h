#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "types/packed.h"

namespace ebb {

enum class ListEnd : uint8_t { kLeft, kRight };

constexpr ListEnd Opposite(ListEnd end) {
  return end == ListEnd::kLeft ? ListEnd::kRight : ListEnd::kLeft;
}

// How much one run of a list may hold.
struct RunLimit {
  // From list-max-listpack-size: a count if positive, and a size from 4 KB to 64 KB if negative.
  static constexpr RunLimit FromSetting(int64_t setting) {
    if (setting >= 0)
      return {.count = setting > 0 ? static_cast<size_t>(setting) : 1, .bytes = 8192};
    return {.count = Packed::kMostElements, .bytes = size_t{2048} << (setting < -5 ? 5 : -setting)};
  }

  size_t count;
  size_t bytes;
};

// Consecutive elements of a list, which can be walked both ways: each is in the packed encoding,
// followed by that encoding's size. The size is one byte, or else four and then kLongSize.
struct ListRun {
  static constexpr uint8_t kLongSize = 0xff;

  static size_t WithTrailer(size_t size) { return size + (size < kLongSize ? 1 : 5); }
  static size_t SizeOf(const EncodedElement& element) { return WithTrailer(element.size()); }

  // Returns the end of what it wrote.
  static char* Write(const EncodedElement& element, char* at) {
    at = element.WriteTo(at);
    const size_t size = element.size();
    if (size >= kLongSize) {
      StoreAt<uint32_t>(at, size);
      at += sizeof(uint32_t);
    }
    StoreAt<uint8_t>(at, size < kLongSize ? size : kLongSize);
    return at + 1;
  }

  static const char* After(const char* at) { return at + WithTrailer(packed::Skip(at) - at); }
  static const char* Before(const char* at) {
    const auto size = LoadAt<uint8_t>(at - 1);
    return size < kLongSize ? at - 1 - size : at - 5 - LoadAt<uint32_t>(at - 5);
  }

  const char* begin() const { return bytes.data(); }
  const char* end() const { return bytes.data() + bytes.size(); }

  // Where element `index` starts, walking from the nearer end. Requires: index <= count.
  size_t OffsetOf(size_t index) const {
    assert(index <= count);
    const bool forwards = index <= count / 2;
    const char* at = forwards ? begin() : end();
    if (forwards) {
      for (size_t passed = 0; passed < index; ++passed) at = After(at);
    } else {
      for (size_t passed = count; passed > index; --passed) at = Before(at);
    }
    return at - begin();
  }
  size_t SizeAt(size_t offset) const { return After(begin() + offset) - (begin() + offset); }

  // Removes the `most` elements nearest to `from` that equal `unwanted`, closing the gaps
  // leftwards. Returns what remains. Requires: the bytes are writable.
  ListRun Remove(const EncodedElement& unwanted, ListEnd from, size_t most) const;

  std::string_view bytes;
  size_t count = 0;
};

}  // namespace ebb
