#include "persist/rdb/output.h"

#include <lzf.h>

#include <utility>

namespace ebb::rdb {
namespace {

constexpr size_t kBlockSize = 256 << 10;
// Trying shorter strings would double the time of a save, and they seldom shrink.
constexpr size_t kLongestNeverCompressed = 64;
constexpr size_t kLongestInt32 = 11;

}  // namespace

void Output::Raw(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kBlockSize) Flush();
  if (bytes.size() > kBlockSize) Pass(bytes);
  else pending_.Append(bytes);
}

void Output::Length(uint64_t length) {
  if (length < 1 << 6) {
    Fixed<uint8_t>(length);
  } else if (length < 1 << 14) {
    Fixed<uint16_t>(__builtin_bswap16(length) | lead::k14Bits);
  } else if (length <= UINT32_MAX) {
    Fixed(lead::k32Bits);
    Fixed(__builtin_bswap32(length));
  } else {
    Fixed(lead::k64Bits);
    Fixed(__builtin_bswap64(length));
  }
}

void Output::String(std::string_view text) {
  const auto integer = text.size() <= kLongestInt32 ? ParseInt(text) : std::nullopt;
  if (integer && std::in_range<int32_t>(*integer)) {
    Integer(static_cast<int32_t>(*integer));
  } else if (!compress_ || text.size() <= kLongestNeverCompressed || !TryCompressed(text)) {
    Length(text.size());
    Raw(text);
  }
}

void Output::String(const Element& element) {
  if (element.is_integer() && std::in_range<int32_t>(element.integer())) {
    Integer(static_cast<int32_t>(element.integer()));
  } else {
    String(element.text());
  }
}

uint64_t Output::Flush() {
  Pass(pending_.view());
  pending_.Truncate(0);
  return checksum_;
}

void Output::Integer(int32_t value) {
  const size_t width = std::bit_ceil(packed::WidthOf(value));
  Fixed<uint8_t>(lead::kInt8 + std::countr_zero(width));
  Raw({reinterpret_cast<const char*>(&value), width});
}

bool Output::TryCompressed(std::string_view text) {
  constexpr size_t kLeastGain = 4;
  const size_t room = text.size() - kLeastGain;
  char* compressed = compressed_.Reserve(room);
  const size_t size = lzf_compress(text.data(), text.size(), compressed, room);
  if (size == 0) return false;
  Fixed(lead::kCompressed);
  Length(size);
  Length(text.size());
  Raw({compressed, size});
  return true;
}

void Output::Pass(std::string_view bytes) {
  if (failed_ || bytes.empty()) return;
  checksum_ = Checksum(checksum_, bytes);
  failed_ = !sink_(bytes);
}

}  // namespace ebb::rdb
