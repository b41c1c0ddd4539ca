#include "resp/resp_writer.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace ebb {
namespace {

// A type byte, a signed 64-bit number and a line end.
constexpr size_t kLongestHeader = 23;

char* EndLine(char* at) { return CopyBytes(at, "\r\n"); }

char* WriteHeader(char* at, char type, int64_t number) {
  *at++ = type;
  if (number < 0 || number >= 100) return EndLine(std::to_chars(at, at + 20, number).ptr);
  const auto small = static_cast<uint8_t>(number);
  if (small >= 10) *at++ = static_cast<char>('0' + (small / 10));
  *at++ = static_cast<char>('0' + (small % 10));
  return EndLine(at);
}

char* WriteBulk(char* at, std::string_view bytes) {
  return EndLine(CopyBytes(WriteHeader(at, '$', static_cast<int64_t>(bytes.size())), bytes));
}

}  // namespace

Replied RespWriter::Integer(int64_t value) {
  out_.Commit(WriteHeader(out_.Reserve(kLongestHeader), ':', value));
  return {};
}

Replied RespWriter::Bulk(std::string_view bytes) {
  out_.Commit(WriteBulk(out_.Reserve(kLongestHeader + bytes.size() + 2), bytes));
  return {};
}

Replied RespWriter::Bool(bool value) {
  if (!resp3()) return Integer(value ? 1 : 0);
  return Raw(value ? "#t\r\n" : "#f\r\n");
}

Replied RespWriter::BigNumber(std::string_view digits) {
  return resp3() ? Line('(', digits) : Bulk(digits);
}

Replied RespWriter::Verbatim(std::string_view format, std::string_view text) {
  if (!resp3()) return Bulk(text);
  const size_t size = format.size() + 1 + text.size();
  char* at = WriteHeader(out_.Reserve(kLongestHeader + size + 2), '=', static_cast<int64_t>(size));
  out_.Commit(EndLine(CopyBytes(CopyBytes(CopyBytes(at, format), ":"), text)));
  return {};
}

Replied RespWriter::Begin(Aggregate kind, size_t count) {
  out_.Commit(WriteAggregate(out_.Reserve(kLongestHeader), kind, count));
  return {};
}

Replied RespWriter::EndUncounted(Mark mark, Aggregate kind, size_t count) {
  std::array<char, kLongestHeader> header;
  out_.Insert(mark, {header.data(), WriteAggregate(header.data(), kind, count)});
  return {};
}

Replied RespWriter::Line(char type, std::string_view text) {
  char* at = out_.Reserve(text.size() + 3);
  *at++ = type;
  const auto breaks_line = [](char byte) { return byte == '\r' || byte == '\n'; };
  out_.Commit(EndLine(std::ranges::replace_copy_if(text, at, breaks_line, ' ').out));
  return {};
}

char* RespWriter::WriteAggregate(char* at, Aggregate kind, size_t count) const {
  const auto elements = static_cast<int64_t>(count);
  if (resp3()) return WriteHeader(at, "*%~>|"[static_cast<size_t>(kind)], elements);
  const bool of_pairs = kind == Aggregate::kMap || kind == Aggregate::kAttribute;
  return WriteHeader(at, '*', of_pairs ? 2 * elements : elements);
}

void AppendRequest(Buffer& out, std::span<const std::string_view> words) {
  size_t longest = kLongestHeader;
  for (const std::string_view word : words) longest += kLongestHeader + word.size() + 2;
  char* at = WriteHeader(out.Reserve(longest), '*', std::ssize(words));
  for (const std::string_view word : words) at = WriteBulk(at, word);
  out.Commit(at);
}

}  // namespace ebb
