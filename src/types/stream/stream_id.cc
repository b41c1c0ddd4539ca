#include "types/stream/stream_id.h"

#include <charconv>

#include "base/text/numbers.h"

namespace ebb {

std::optional<StreamId> StreamId::Parse(std::string_view text, uint64_t default_seq) {
  const size_t dash = text.find('-');
  const std::optional<uint64_t> time = ParseUnsigned(text.substr(0, dash));
  const std::optional<uint64_t> number =
      dash == std::string_view::npos ? default_seq : ParseUnsigned(text.substr(dash + 1));
  if (!time || !number) return std::nullopt;
  return StreamId{*time, *number};
}

StreamIdText::StreamIdText(StreamId id) {
  char* at = std::to_chars(text_.data(), text_.data() + kMostDigits, id.ms).ptr;
  *at++ = '-';
  size_ = std::to_chars(at, at + kMostDigits, id.seq).ptr - text_.data();
}

}  // namespace ebb
