#include "resp/resp_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <utility>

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

char* WriteLine(char* at, char type, std::string_view text) {
  const auto breaks_line = [](char byte) { return byte == '\r' || byte == '\n'; };
  *at++ = type;
  return EndLine(std::ranges::replace_copy_if(text, at, breaks_line, ' ').out);
}

char* WriteBulk(char* at, std::string_view bytes) {
  return EndLine(CopyBytes(WriteHeader(at, '$', static_cast<int64_t>(bytes.size())), bytes));
}

}  // namespace

Replied RespWriter::Integer(int64_t value) {
  return Emit(kLongestHeader, [&](char* at) { return WriteHeader(at, ':', value); });
}

Replied RespWriter::Bulk(std::string_view bytes) {
  return Emit(kLongestHeader + bytes.size() + 2, [&](char* at) { return WriteBulk(at, bytes); });
}

Replied RespWriter::BorrowedBulk(Loan loan) {
  if (!guard_.MayGrow(kLongestHeader + loan.bytes.size() + 2)) return {};
  Emit(kLongestHeader, [&](char* at) { return WriteHeader(at, '$', std::ssize(loan.bytes)); });
  out_.Append(std::move(loan));
  return Raw("\r\n");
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
  return Emit(kLongestHeader + size + 2, [&](char* at) {
    at = WriteHeader(at, '=', static_cast<int64_t>(size));
    return EndLine(CopyBytes(CopyBytes(CopyBytes(at, format), ":"), text));
  });
}

Replied RespWriter::Begin(Aggregate kind, size_t count) {
  return Emit(kLongestHeader, [&](char* at) { return WriteAggregate(at, kind, count); });
}

Replied RespWriter::EndUncounted(Mark mark, Aggregate kind, size_t count) {
  std::array<char, kLongestHeader> header;
  out_.Replace(mark, mark, {header.data(), WriteAggregate(header.data(), kind, count)});
  return {};
}

void RespWriter::RawAsPush(std::string_view array) {
  Emit(array.size(), [&](char* at) {
    char* const end = CopyBytes(at, array);
    if (resp3()) *at = '>';
    return end;
  });
}

void RespWriter::ReplaceWithError(size_t begin, size_t end, std::string_view text) {
  std::string line(text.size() + 3, '\0');
  WriteLine(line.data(), '-', text);
  out_.Replace(begin, end, line);
}

Replied RespWriter::Line(char type, std::string_view text) {
  return Emit(text.size() + 3, [&](char* at) { return WriteLine(at, type, text); });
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
