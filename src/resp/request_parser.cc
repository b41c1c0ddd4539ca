#include "resp/request_parser.h"

#include <optional>
#include <utility>

#include "base/bytes.h"
#include "base/text/numbers.h"
#include "base/text/words.h"

namespace ebb {
namespace {

constexpr size_t kLongestLine = 64 << 10;
constexpr int64_t kMostWordsFromStranger = 10;
constexpr int64_t kLongestBulkFromStranger = 16 << 10;

bool IsLineEnd(const char* at) { return LoadAt<uint16_t>(at) == LoadAt<uint16_t>("\r\n"); }

struct Length {
  enum class State : uint8_t { kFound, kUnfinished, kEndless, kInvalid };

  State state;
  int64_t value = 0;
  const char* next = nullptr;
};

// For a line that is not a plain number: it is negative, huge, wrong or not all here.
[[gnu::cold]] Length ReadOddLength(const char* begin, const char* end) {
  const std::string_view rest(begin, end);
  const size_t line_end = rest.find('\r');
  if (line_end == std::string_view::npos || line_end + 1 == rest.size()) {
    return {rest.size() > kLongestLine ? Length::State::kEndless : Length::State::kUnfinished};
  }
  const std::optional<int64_t> number = ParseInt(rest.substr(0, line_end));
  if (!number || !IsLineEnd(begin + line_end)) return {Length::State::kInvalid};
  return {Length::State::kFound, *number, begin + line_end + 2};
}

// Reads the line after a type byte.
[[gnu::always_inline]] inline Length ReadLength(const char* begin, const char* end) {
  constexpr ptrdiff_t kSafeDigits = 18;
  const char* at = begin;
  uint64_t value = 0;
  for (; at != end && static_cast<uint8_t>(*at - '0') < 10; ++at) {
    value = (value * 10) + (*at - '0');
  }
  const ptrdiff_t digits = at - begin;
  const bool canonical = digits == 1 || (digits != 0 && digits <= kSafeDigits && *begin != '0');
  if (canonical && end - at >= 2 && IsLineEnd(at)) [[likely]] {
    return {Length::State::kFound, static_cast<int64_t>(value), at + 2};
  }
  const Length odd = ReadOddLength(begin, end);
  return {odd.state, odd.value, odd.next};  // So that the usual result can stay in registers.
}

}  // namespace

Result<size_t> RequestParser::Parse(std::string_view input, const RequestLimits& limits,
                                    RequestWords& words) {
  if (input.empty()) return 0;
  if (input.front() != '*') [[unlikely]]
    return ParseInline(input, words);

  const size_t words_before = words.views.size();
  // The words of a resumed request are gathered only once it is whole: its input may have moved.
  for (bool resumed = checked_ != 0;; resumed = false) {
    const Result<size_t> length = ParseArray(input, limits, words);
    if (length && *length != 0 && !resumed) [[likely]] {
      return *length;
    }
    words.views.resize(words_before);
    if (!length) return std::unexpected(length.error());
    if (*length == 0) return 0;
  }
}

inline Result<size_t> RequestParser::ParseArray(std::string_view input, const RequestLimits& limits,
                                                RequestWords& words) {
  using enum Length::State;
  const char* const end = input.end();
  const char* at = input.begin() + std::exchange(checked_, 0);
  int64_t missing = missing_;

  if (at == input.begin()) {
    const Length count = ReadLength(at + 1, end);
    if (count.state == kUnfinished) return 0;
    if (count.state == kEndless) return Fail("ERR Protocol error: too big mbulk count string");
    if (count.state == kInvalid || count.value > INT32_MAX) {
      return Fail("ERR Protocol error: invalid multibulk length");
    }
    if (count.value > kMostWordsFromStranger && !limits.authenticated) {
      return Fail("ERR Protocol error: unauthenticated multibulk length");
    }
    at = count.next;
    missing = count.value;
  }

  for (; missing > 0 && at != end; --missing) {
    if (*at != '$') return Fail("ERR Protocol error: expected '$', got '{}'", {at, 1});
    const Length size = ReadLength(at + 1, end);
    if (size.state == kUnfinished) break;
    if (size.state == kEndless) return Fail("ERR Protocol error: too big bulk count string");
    if (size.state == kInvalid || size.value < 0 || size.value > limits.longest_bulk) {
      return Fail("ERR Protocol error: invalid bulk length");
    }
    if (size.value > kLongestBulkFromStranger && !limits.authenticated) {
      return Fail("ERR Protocol error: unauthenticated bulk length");
    }
    if (end - size.next - 2 < size.value) break;
    if (!IsLineEnd(size.next + size.value))
      return Fail("ERR Protocol error: invalid CRLF in request");
    words.views.emplace_back(size.next, size.value);
    at = size.next + size.value + 2;
  }
  if (missing <= 0) [[likely]]
    return at - input.begin();
  checked_ = at - input.begin();
  missing_ = missing;
  return 0;
}

Result<size_t> RequestParser::ParseInline(std::string_view input, RequestWords& words) {
  const size_t line_end = input.substr(0, kLongestLine + 1).find('\n');
  if (line_end == std::string_view::npos) {
    if (input.size() > kLongestLine) return Fail("ERR Protocol error: too big inline request");
    return 0;
  }
  std::optional<std::vector<std::string>> split = SplitWords(input.substr(0, line_end));
  if (!split) return Fail("ERR Protocol error: unbalanced quotes in request");
  if (split->empty()) return line_end + 1;
  const std::vector<std::string>& kept = words.unescaped.emplace_front(*std::move(split));
  words.views.insert(words.views.end(), kept.begin(), kept.end());
  return line_end + 1;
}

}  // namespace ebb
