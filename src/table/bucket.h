#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#if defined(__aarch64__)
#include <arm_neon.h>
#else
#include <emmintrin.h>
#endif

#include "base/bytes.h"
#include "memory/arena.h"

namespace ebb {

using BucketId = uint32_t;

// Positions in a bucket, lowest first.
class Positions {
 public:
  explicit Positions(uint32_t bits) : bits_(bits) {}

  bool empty() const { return bits_ == 0; }
  size_t size() const { return std::popcount(bits_); }

  Positions begin() const { return *this; }
  static Positions end() { return Positions(0); }
  size_t operator*() const { return std::countr_zero(bits_); }
  void operator++() { bits_ &= bits_ - 1; }
  bool operator==(const Positions&) const = default;

 private:
  uint32_t bits_;
};

// One cache line of a Table: ten handles, each with a byte of its key's hash, and a link.
struct alignas(kCacheLine) Bucket {
  static constexpr size_t kCapacity = 10;
  static constexpr uint8_t kVacant = 0;

  // From the top of the hash; the bottom picks the bucket.
  static uint8_t TagOf(uint64_t hash) {
    const uint8_t tag = hash >> 56;
    return tag + (tag == kVacant ? 1 : 0);
  }

  Positions Matching(uint8_t tag) const { return Positions(Compare(tag) & kAll); }
  Positions Vacant() const { return Matching(kVacant); }
  Positions Occupied() const { return Positions(~Compare(kVacant) & kAll); }

  Handle handle(size_t position) const {
    return static_cast<Handle>((uint64_t{high[position]} << 32) | low[position]);
  }
  void Put(size_t position, uint8_t tag, Handle handle) {
    tags[position] = tag;
    high[position] = static_cast<uint64_t>(handle) >> 32;
    low[position] = static_cast<uint32_t>(handle);
  }

  Handle overflow() const { return static_cast<Handle>(uint64_t{overflow_line} * kGrainsPerLine); }
  void set_overflow(Handle handle) {
    overflow_line = static_cast<uint64_t>(handle) / kGrainsPerLine;
  }

  std::array<uint8_t, kCapacity> tags;
  std::array<uint8_t, kCapacity> high;
  std::array<uint32_t, kCapacity> low;
  uint32_t overflow_line;

 private:
  static constexpr uint32_t kAll = (1 << kCapacity) - 1;
  static constexpr uint64_t kGrainsPerLine = kCacheLine / size_classes::kGrain;

  // A bit for each of the first 16 bytes that equals `tag`.
  uint32_t Compare(uint8_t tag) const {
#if defined(__aarch64__)
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint8x16_t bits = vandq_u8(vceqq_u8(LoadAt<uint8x16_t>(this), vdupq_n_u8(tag)), weights);
    return vaddv_u8(vget_low_u8(bits)) | (vaddv_u8(vget_high_u8(bits)) << 8);
#else
    const __m128i wanted = _mm_set1_epi8(static_cast<char>(tag));
    return _mm_movemask_epi8(_mm_cmpeq_epi8(LoadAt<__m128i>(this), wanted));
#endif
  }
};

static_assert(sizeof(Bucket) == kCacheLine);

}  // namespace ebb
