#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// Strings seen as bits. Bit 0 is the highest bit of the first byte, and a string reads as if zeros
// followed it.
namespace ebb {

// The bits from `begin` up to `end`. Functions that take one require that it lies in the string.
struct BitRange {
  bool empty() const { return begin >= end; }

  uint64_t begin = 0;
  uint64_t end = 0;
};

uint64_t CountBits(std::string_view bytes, BitRange range);
std::optional<uint64_t> FindBit(std::string_view bytes, BitRange range, bool bit);

// With X the first source and Y the union of the others:
enum class BitOperator : uint8_t {
  kAnd,
  kOr,
  kXor,
  kNot,    // Not in X.
  kDiff,   // In X and not in Y.
  kDiff1,  // In Y and not in X.
  kAndOr,  // In X and in Y.
  kOne,    // In exactly one source.
};

constexpr bool SetsFirstApart(BitOperator op) {
  return op == BitOperator::kDiff || op == BitOperator::kDiff1 || op == BitOperator::kAndOr;
}

// Requires: a source, none longer than `result` or overlapping it.
void CombineBits(BitOperator op, std::span<const std::string_view> sources, std::span<char> result);

// An integer at any bit of a string: signed of up to 64 bits, or unsigned of up to 63.
struct BitField {
  enum class Overflow : uint8_t { kWrap, kSaturate, kFail };

  // The length of the shortest string that holds it.
  size_t bytes_needed() const { return (offset + width + 7) / 8; }

  int64_t Read(std::string_view bytes) const;
  // Requires: bytes_needed() bytes.
  void Write(char* bytes, int64_t value) const;
  // What to store for `wanted`, or nothing if it overflows and that is to fail.
  std::optional<int64_t> Fit(__int128_t wanted, Overflow overflow) const;

  uint64_t offset = 0;
  unsigned width = 1;
  bool is_signed = false;
};

}  // namespace ebb
