#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace ebb {

// A command's failure: fixed text, code first ("ERR syntax error"), and the word at fault, which
// takes the place of "{}". It owns nothing, so failing allocates nothing.
struct Error {
  const char* text;
  std::string_view word;

  std::string Message() const;
};

template <class T, class E>
struct [[nodiscard]] Expected : std::expected<T, E> {
  using std::expected<T, E>::expected;
};

template <class T>
using Result = Expected<T, Error>;
using Status = Result<void>;

constexpr std::unexpected<Error> Fail(const char* text, std::string_view word = {}) {
  return std::unexpected(Error{text, word});
}

// For work off the request path (files, sockets, settings), whose failure is a whole sentence.
template <class T = void>
using Outcome = Expected<T, std::string>;

inline std::unexpected<std::string> Problem(std::string why) {
  return std::unexpected(std::move(why));
}

// "`action`: " and the text of errno.
std::unexpected<std::string> SystemProblem(std::string_view action);

template <class T, class E>
T Unwrap(Expected<T, E>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace ebb

// Gives the value of a Result or Outcome, or returns its error from the enclosing function.
#define EBB_TRY(...) EBB_TRY_NUMBERED(__COUNTER__, __VA_ARGS__)
// Each use gets a variable of its own, so that uses can nest.
#define EBB_TRY_NUMBERED(number, ...) EBB_TRY_IN(number, __VA_ARGS__)
#define EBB_TRY_IN(number, ...)                                  \
  ({                                                             \
    auto tried_##number = (__VA_ARGS__);                         \
    if (!tried_##number) [[unlikely]]                            \
      return std::unexpected(std::move(tried_##number).error()); \
    ::ebb::Unwrap(std::move(tried_##number));                    \
  })
