// However its bytes are cut up, a stream must give the same requests and the same verdict. Requests
// that are written out again must parse back to themselves.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "resp/request_parser.h"

namespace ebb {
namespace {

using Request = std::vector<std::string>;

struct Parsed {
  bool operator==(const Parsed&) const = default;

  std::vector<Request> requests;
  bool failed = false;
};

// Offers the parser `step` more bytes each time that it asks for more.
Parsed ParseInSteps(std::string_view stream, size_t step, const RequestLimits& limits) {
  Parsed parsed;
  RequestParser parser;
  for (size_t start = 0, end = 0; start < stream.size();) {
    // A fresh copy each time: a connection's buffer moves, and ASan sees a read past its end.
    const std::vector<char> held(stream.begin() + start, stream.begin() + end);
    RequestWords words;
    const Result<size_t> length =
        held.empty() ? 0 : parser.Parse({held.data(), held.size()}, limits, words);
    parsed.failed = !length;
    if (parsed.failed) break;
    if (*length > held.size() || (*length == 0 && !words.views.empty())) std::abort();

    if (!words.views.empty()) parsed.requests.emplace_back(words.views.begin(), words.views.end());
    start += *length;
    if (*length > 0) continue;
    if (end == stream.size()) break;
    end = std::min(end + step, stream.size());
  }
  return parsed;
}

std::string Encode(const std::vector<Request>& requests) {
  std::string stream;
  for (const Request& request : requests) {
    stream += "*" + std::to_string(request.size()) + "\r\n";
    for (const std::string& word : request) {
      stream.append("$").append(std::to_string(word.size())).append("\r\n");
      stream.append(word).append("\r\n");
    }
  }
  return stream;
}

void Check(uint8_t choices, std::string_view stream) {
  const RequestLimits limits{.authenticated = (choices & 1) != 0};
  const Parsed whole = ParseInSteps(stream, stream.size(), limits);
  if (ParseInSteps(stream, 1 + choices / 2 % 16, limits) != whole) std::abort();

  const std::string encoded = Encode(whole.requests);
  if (ParseInSteps(encoded, encoded.size(), {}) != Parsed{whole.requests}) std::abort();
}

}  // namespace
}  // namespace ebb

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) ebb::Check(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
