#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ebb {

// The words of parsed requests, one after another.
struct RequestWords {
  void Clear() {
    views.clear();
    unescaped.clear();
  }

  std::vector<std::string_view> views;                    // Into the input, or into `unescaped`.
  std::forward_list<std::vector<std::string>> unescaped;  // The words of inline requests.
};

struct RequestLimits {
  int64_t longest_bulk = 512 << 20;
  // A stranger may send only small requests.
  bool authenticated = true;
};

// Finds requests, as arrays of bulk strings or inline, in bytes that may end anywhere. It copies
// nothing and allocates nothing for a size that is only declared. However the bytes of a request
// arrive, each is read at most twice.
class RequestParser {
 public:
  // Appends the words of the request at the front of `input`, and gives its length in bytes. An
  // empty request has no words. A length of 0 means that more bytes are needed; the next call must
  // then be given the same input, extended. An error is a protocol error, and final.
  Result<size_t> Parse(std::string_view input, const RequestLimits& limits, RequestWords& words);

 private:
  Result<size_t> ParseArray(std::string_view input, const RequestLimits& limits,
                            RequestWords& words);
  static Result<size_t> ParseInline(std::string_view input, RequestWords& words);

  // How far an unfinished array is known to be sound, and how many elements it lacks.
  size_t checked_ = 0;
  int64_t missing_ = 0;
};

}  // namespace ebb
