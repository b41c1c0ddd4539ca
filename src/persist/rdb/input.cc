#include "persist/rdb/input.h"

#include <lzf.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace ebb::rdb {
namespace {

constexpr size_t kBlockSize = 256 << 10;
constexpr uint64_t kLongestString = UINT32_MAX;
constexpr const char* kTooLong = "a string is longer than 4 GB";

}  // namespace

Result<std::string_view> Input::StringAfter(uint8_t first) {
  switch (first) {
    case lead::kInt8:
      return Print(EBB_TRY(Fixed<int8_t>()));
    case lead::kInt16:
      return Print(EBB_TRY(Fixed<int16_t>()));
    case lead::kInt32:
      return Print(EBB_TRY(Fixed<int32_t>()));
    case lead::kCompressed:
      return Decompress();
    default:
      const uint64_t size = EBB_TRY(LengthAfter(first));
      if (size > kLongestString) return Fail(kTooLong);
      return Take(size);
  }
}

Result<bool> Input::Fill(size_t count) {
  while (source_ && unread_.size() < count) {
    ChecksumSoFar();
    char* room = held_.Reserve(kBlockSize);
    const Outcome<size_t> got = source_({room, kBlockSize});
    held_.Commit(room + got.value_or(0));
    unread_ = held_.view();
    if (!got) return Fail("{}", failure_ = got.error());
    if (*got == 0) break;
  }
  return unread_.size() >= count;
}

size_t Input::Believable(uint64_t count, size_t least_size) const {
  const uint64_t remaining = std::max(size_, offset_ + unread_.size()) - offset_;
  return std::min(count, remaining / least_size);
}

uint64_t Input::ChecksumSoFar() {
  const std::string_view taken = held_.view().substr(0, held_.size() - unread_.size());
  checksum_ = Checksum(checksum_, taken);
  held_.Consume(taken.size());
  return checksum_;
}

Status Input::Demand(size_t count) {
  if (!EBB_TRY(Fill(count))) return Fail("the data ends too soon");
  return {};
}

Result<uint64_t> Input::LengthAfter(uint8_t first) {
  if (first < lead::k14Bits) return first;
  if (first < lead::k32Bits) return ((first - lead::k14Bits) << 8) | EBB_TRY(Fixed<uint8_t>());
  if (first == lead::k32Bits) return std::byteswap(EBB_TRY(Fixed<uint32_t>()));
  if (first == lead::k64Bits) return std::byteswap(EBB_TRY(Fixed<uint64_t>()));
  return Fail("a length is malformed");
}

Result<std::string_view> Input::Decompress() {
  constexpr uint64_t kBestRatio = 88;  // LZF's longest match: 264 bytes from 3.
  constexpr const char* kDamaged = "a compressed string is damaged";
  const uint64_t compressed_size = EBB_TRY(Length());
  const uint64_t size = EBB_TRY(Length());
  if (std::max(size, compressed_size) > kLongestString) return Fail(kTooLong);
  if (size == 0 || size > compressed_size * kBestRatio) return Fail(kDamaged);
  const std::string_view compressed = EBB_TRY(Take(compressed_size));
  char* text = decoded_.Reserve(size);
  if (lzf_decompress(compressed.data(), compressed.size(), text, size) != size) {
    return Fail(kDamaged);
  }
  return std::string_view(text, size);
}

std::string_view Input::Print(int32_t value) {
  char* text = decoded_.Reserve(kLongestInt32);
  return {text, std::to_chars(text, text + kLongestInt32, value).ptr};
}

}  // namespace ebb::rdb
