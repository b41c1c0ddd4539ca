#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "types/packed.h"

// The container in which Redis keeps small collections and the entries of streams:
//
//   size 4 | count 2 | element, trailer | element, trailer | ... | end mark
//
// A trailer is its element's size, seven bits to a byte, for walking backward.
namespace ebb::rdb::listpack {

inline constexpr size_t kHeaderSize = sizeof(uint32_t) + sizeof(uint16_t);
// Ziplists and zipmaps end in the same way, and ziplists count alike.
inline constexpr uint8_t kEndMark = 0xff;
inline constexpr uint16_t kUncounted = UINT16_MAX;

// The first byte of an element. Those below kText6 are the integers 0 to 127.
inline constexpr uint8_t kText6 = 0x80;
inline constexpr uint8_t kInteger13 = 0xc0;
inline constexpr uint8_t kText12 = 0xe0;
inline constexpr uint8_t kText32 = 0xf0;
inline constexpr uint8_t kFirstWideInteger = 0xf1;
inline constexpr std::array<size_t, 4> kWideIntegerSizes = {2, 3, 4, 8};

constexpr size_t TrailerSize(size_t element_size) {
  return element_size < 1 << 7 ? 1 : (std::bit_width(element_size) + 6) / 7;
}

// Its methods are inline because a stream makes several calls for each entry.
class Builder {
 public:
  Builder() { Clear(); }

  void Clear() {
    bytes_.Truncate(0);
    bytes_.Commit(bytes_.Reserve(kHeaderSize) + kHeaderSize);
    count_ = 0;
  }

  [[gnu::always_inline]] void Add(int64_t integer) {
    char* const at = bytes_.Reserve(kMostOverhead);
    if (integer >= 0 && integer < kText6) {
      StoreAt<uint8_t>(at, integer);
      EndElement(at, 1);
    } else if (integer >= -(1 << 12) && integer < 1 << 12) {
      StoreAt<uint8_t>(at, kInteger13 | ((integer >> 8) & 0x1f));
      StoreAt<uint8_t>(at + 1, integer);
      EndElement(at, 2);
    } else {
      const size_t kind = std::min(packed::WidthOf(integer), size_t{5}) - kWideIntegerSizes[0];
      StoreAt<uint8_t>(at, kFirstWideInteger + kind);
      StoreAt(at + 1, integer);
      EndElement(at, 1 + kWideIntegerSizes[kind]);
    }
  }

  [[gnu::always_inline]] void Add(const Element& element) {
    if (element.is_integer()) return Add(element.integer());
    const std::string_view text = element.text();
    char* const at = bytes_.Reserve(kMostOverhead + text.size());
    char* body = at + 1;
    if (text.size() < 1 << 6) {
      StoreAt<uint8_t>(at, kText6 | text.size());
    } else if (text.size() < 1 << 12) {
      StoreAt<uint8_t>(at, kText12 | (text.size() >> 8));
      StoreAt<uint8_t>(body++, text.size());
    } else {
      StoreAt(at, kText32);
      StoreAt<uint32_t>(body, text.size());
      body += sizeof(uint32_t);
    }
    EndElement(at, CopyBytes(body, text) - at);
  }

  // Nothing may be added until after the next Clear().
  std::string_view Finish() {
    char* const mark = bytes_.Reserve(1);
    StoreAt(mark, kEndMark);
    char* const header = mark - bytes_.size();
    bytes_.Commit(mark + 1);
    StoreAt<uint32_t>(header, bytes_.size());
    StoreAt<uint16_t>(header + sizeof(uint32_t), std::min<size_t>(count_, kUncounted));
    return bytes_.view();
  }

 private:
  // What an element and its trailer may take, apart from a text.
  static constexpr size_t kMostOverhead = 1 + sizeof(int64_t) + TrailerSize(UINT32_MAX);

  void EndElement(char* element, size_t size) {
    char* at = element + size;
    size_t shift = 7 * (TrailerSize(size) - 1);
    StoreAt<uint8_t>(at++, size >> shift);
    while (shift > 0) StoreAt<uint8_t>(at++, (size >> (shift -= 7)) | 0x80);
    bytes_.Commit(at);
    ++count_;
  }

  Buffer bytes_;
  size_t count_ = 0;
};

}  // namespace ebb::rdb::listpack
