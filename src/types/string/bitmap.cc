#include "types/string/bitmap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

#include "base/bytes.h"
#include "base/vectorized.h"

namespace ebb {
namespace {

constexpr size_t kWord = sizeof(uint64_t);

// Those bits of the byte at `position` that are in the range.
uint8_t BitsWithin(char byte, size_t position, BitRange range) {
  unsigned bits = static_cast<uint8_t>(byte);
  if (position == range.begin / 8) bits &= 0xffU >> (range.begin % 8);
  if (position == range.end / 8) bits &= ~(0xffU >> (range.end % 8));
  return bits;
}

[[gnu::always_inline]] inline uint64_t CountByWords(const char* bytes, size_t size) {
  // Memory delivers several runs at once faster than one.
  constexpr size_t kRuns = 4;
  const size_t run_size = size / (kRuns * kWord) * kWord;
  uint64_t count = 0;
  for (size_t at = 0; at < run_size; at += kWord) {
    for (size_t run = 0; run < kRuns; ++run) {
      count += std::popcount(LoadAt<uint64_t>(bytes + (run * run_size) + at));
    }
  }
  for (size_t at = kRuns * run_size; at < size; ++at) count += std::popcount<uint8_t>(bytes[at]);
  return count;
}

// GCC cannot clone a function for this extension, so the choice is made here.
#ifdef __x86_64__
[[gnu::target("avx512vpopcntdq")]] uint64_t CountByVectors(const char* bytes, size_t size) {
  return CountByWords(bytes, size);
}
#endif

EBB_VECTORIZED uint64_t CountInBytes(const char* bytes, size_t size) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vpopcntdq")) return CountByVectors(bytes, size);
#endif
  return CountByWords(bytes, size);
}

// How many of the first bytes equal `filler`.
EBB_VECTORIZED size_t SpanOf(char filler, const char* bytes, size_t size) {
  constexpr size_t kBlock = 256;
  size_t position = 0;
  for (; position + kBlock <= size; position += kBlock) {
    uint8_t others = 0;
    for (size_t i = 0; i < kBlock; ++i) others |= bytes[position + i] ^ filler;
    if (others != 0) break;
  }
  while (position < size && bytes[position] == filler) ++position;
  return position;
}

// Sources are combined a block at a time, so that the result is written to memory once.
constexpr size_t kBlockSize = 4096;

// Folds one more source into `result`. For kOne, `several` collects the bits seen more than once.
EBB_VECTORIZED void Fold(BitOperator op, const char* __restrict source, size_t size,
                         char* __restrict result, char* __restrict several) {
  const auto each = [&](auto combine) __attribute__((always_inline)) {
    for (size_t i = 0; i < size; ++i) result[i] = static_cast<char>(combine(i));
  };
  switch (op) {
    case BitOperator::kAnd:
    case BitOperator::kAndOr:
      return each([&](size_t i) { return result[i] & source[i]; });
    case BitOperator::kOr:
      return each([&](size_t i) { return result[i] | source[i]; });
    case BitOperator::kXor:
      return each([&](size_t i) { return result[i] ^ source[i]; });
    case BitOperator::kNot:
      return each([&](size_t i) { return ~source[i]; });
    case BitOperator::kDiff:
      return each([&](size_t i) { return source[i] & ~result[i]; });
    case BitOperator::kDiff1:
      return each([&](size_t i) { return result[i] & ~source[i]; });
    case BitOperator::kOne:
      return each([&](size_t i) {
        several[i] = static_cast<char>(several[i] | (result[i] & source[i]));
        return (result[i] | source[i]) & ~several[i];
      });
  }
}

// Starts from the last source, so that the first comes when the union of the others is known.
void CombineBlock(BitOperator op, std::span<const std::string_view> sources, size_t offset,
                  std::span<char> result) {
  std::array<char, kBlockSize> several;
  if (op == BitOperator::kOne) std::fill_n(several.begin(), result.size(), 0);

  for (size_t i = sources.size(); i-- > 0;) {
    const auto part = sources[i].substr(std::min(offset, sources[i].size()), result.size());
    const BitOperator step = SetsFirstApart(op) && i > 0 ? BitOperator::kOr : op;
    const bool starts = i + 1 == sources.size() && op != BitOperator::kNot;
    if (starts) CopyBytes(result.data(), part);
    else Fold(step, part.data(), part.size(), result.data(), several.data());
    const bool zeros_win =
        step == BitOperator::kAnd || step == BitOperator::kAndOr || step == BitOperator::kDiff;
    if (starts || zeros_win) std::ranges::fill(result.subspan(part.size()), 0);
  }
}

// Cuts `value` to the field's width, and extends its sign if it has one.
int64_t Truncate(const BitField& field, uint64_t value) {
  const unsigned spare = 64 - field.width;
  if (field.is_signed) return static_cast<int64_t>(value << spare) >> spare;
  return static_cast<int64_t>((value << spare) >> spare);
}

// The up to nine bytes that a field touches, as one number.
__uint128_t ReadWindow(const BitField& field, std::string_view bytes) {
  __uint128_t window = 0;
  for (size_t i = field.offset / 8; i < field.bytes_needed(); ++i) {
    window = (window << 8) | (i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0);
  }
  return window;
}

size_t BitsAfter(const BitField& field) {
  return (field.bytes_needed() * 8) - field.offset - field.width;
}

}  // namespace

uint64_t CountBits(std::string_view bytes, BitRange range) {
  assert(range.empty() || range.end <= 8 * bytes.size());
  if (range.empty()) return 0;
  const size_t first = range.begin / 8;
  const size_t last = (range.end - 1) / 8;
  const uint64_t in_first = std::popcount(BitsWithin(bytes[first], first, range));
  if (first == last) return in_first;
  return in_first + CountInBytes(bytes.data() + first + 1, last - first - 1) +
         std::popcount(BitsWithin(bytes[last], last, range));
}

std::optional<uint64_t> FindBit(std::string_view bytes, BitRange range, bool bit) {
  assert(range.empty() || range.end <= 8 * bytes.size());
  if (range.empty()) return std::nullopt;
  const char filler = bit ? '\0' : '\xff';
  const size_t end = (range.end + 7) / 8;
  for (size_t at = range.begin / 8; at < end; at += SpanOf(filler, bytes.data() + at, end - at)) {
    const uint8_t found = BitsWithin(static_cast<char>(bytes[at] ^ filler), at, range);
    if (found != 0) return (at * 8) + std::countl_zero(found);
    ++at;
  }
  return std::nullopt;
}

void CombineBits(BitOperator op, std::span<const std::string_view> sources,
                 std::span<char> result) {
  assert(!sources.empty());
  for (size_t offset = 0; offset < result.size(); offset += kBlockSize) {
    const size_t size = std::min(kBlockSize, result.size() - offset);
    CombineBlock(op, sources, offset, result.subspan(offset, size));
  }
}

int64_t BitField::Read(std::string_view bytes) const {
  return Truncate(*this, static_cast<uint64_t>(ReadWindow(*this, bytes) >> BitsAfter(*this)));
}

void BitField::Write(char* bytes, int64_t value) const {
  const __uint128_t mask = ((__uint128_t{1} << width) - 1) << BitsAfter(*this);
  const __uint128_t placed = __uint128_t{static_cast<uint64_t>(value)} << BitsAfter(*this);
  __uint128_t window = (ReadWindow(*this, {bytes, bytes_needed()}) & ~mask) | (placed & mask);
  for (size_t i = bytes_needed(); i-- > offset / 8; window >>= 8) {
    bytes[i] = static_cast<char>(window);
  }
}

std::optional<int64_t> BitField::Fit(__int128_t wanted, Overflow overflow) const {
  const __int128_t highest = (__int128_t{1} << (is_signed ? width - 1 : width)) - 1;
  const __int128_t nearest = std::clamp(wanted, is_signed ? -highest - 1 : 0, highest);
  if (nearest == wanted || overflow == Overflow::kSaturate) return static_cast<int64_t>(nearest);
  if (overflow == Overflow::kFail) return std::nullopt;
  return Truncate(*this, static_cast<uint64_t>(wanted));
}

}  // namespace ebb
