#include "persist/rdb/output.h"

#include <lzf.h>

#include <bit>
#include <optional>
#include <utility>

#include "base/text/numbers.h"

namespace ebb::rdb {

void Output::Raw(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kBlockSize) Flush();
  if (bytes.size() > kBlockSize) Pass(bytes);
  else pending_.Append(bytes);
}

char* Output::WriteLongLength(char* at, uint64_t length) {
  const auto put = [&](auto value) {
    StoreAt(at, value);
    return at += sizeof value;
  };
  if (length < 1 << 14) return put(std::byteswap<uint16_t>(length | (lead::k14Bits << 8)));
  const bool is_wide = length > UINT32_MAX;
  put(is_wide ? lead::k64Bits : lead::k32Bits);
  return is_wide ? put(std::byteswap<uint64_t>(length)) : put(std::byteswap<uint32_t>(length));
}

uint64_t Output::Flush() {
  Pass(pending_.view());
  pending_.Truncate(0);
  return checksum_;
}

void Output::Integer(int64_t value) {
  if (!std::in_range<int32_t>(value)) return Verbatim(NumberText(value));
  const size_t width = std::bit_ceil(packed::WidthOf(value));
  char* const at = pending_.Reserve(1 + sizeof value);
  StoreAt<uint8_t>(at, lead::kInt8 + std::countr_zero(width));
  StoreAt(at + 1, value);
  pending_.Commit(at + 1 + width);
  if (pending_.size() > kBlockSize) Flush();
}

bool Output::TryShortened(std::string_view text) {
  if (text.size() > kLongestNeverCompressed) return compress_ && TryCompressed(text);
  const auto integer = text.size() <= kLongestInt32 ? ParseInt(text) : std::nullopt;
  if (!integer || !std::in_range<int32_t>(*integer)) return false;
  Integer(*integer);
  return true;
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
