#pragma once

#include <string>
#include <string_view>
#include <tl/expected.hpp>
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
struct [[nodiscard]] Expected : tl::expected<T, E> {
  using tl::expected<T, E>::expected;
};

template <class T>
using Result = Expected<T, Error>;
using Status = Result<void>;

constexpr tl::unexpected<Error> Fail(const char* text, std::string_view word = {}) {
  return tl::unexpected(Error{text, word});
}

// For work off the request path (files, sockets, settings), whose failure is a whole sentence.
template <class T = void>
using Outcome = Expected<T, std::string>;

inline tl::unexpected<std::string> Problem(std::string why) {
  return tl::unexpected(std::move(why));
}

// "`action`: " and the text of errno.
tl::unexpected<std::string> SystemProblem(std::string_view action);

template <class T, class E>
T Unwrap(Expected<T, E>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace ebb

// Gives the value of a Result or Outcome, or returns its error from the enclosing function.
#define EBB_TRY(...)                                       \
  ({                                                       \
    auto ebb_tried = (__VA_ARGS__);                        \
    if (!ebb_tried) [[unlikely]]                           \
      return tl::unexpected(std::move(ebb_tried).error()); \
    ::ebb::Unwrap(std::move(ebb_tried));                   \
  })
