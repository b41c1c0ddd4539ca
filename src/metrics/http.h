#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

// As much of HTTP/1.1 as a read-only server needs: GET and HEAD, one to a connection.
namespace ebb::metrics {

inline constexpr size_t kLongestRequest = 16 << 10;

enum class HttpStatus : int {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kHeadersTooLarge = 431,
  kUnavailable = 503,
};

struct HttpRequest {
  bool wants_body = true;
  std::string path;  // Without the query.
  std::string host;
  std::string authorization;
  std::string peer;
  bool peer_is_local = false;
};

struct HttpResponse {
  HttpStatus status = HttpStatus::kOk;
  std::string body;
  std::string_view type = "text/plain; charset=utf-8";
};

// A refusal is the response that says why.
template <class T = void>
using OrRefusal = Expected<T, HttpResponse>;

inline std::unexpected<HttpResponse> Refuse(HttpStatus status, std::string_view why) {
  return std::unexpected(HttpResponse{status, std::string(why) + '\n'});
}

// Gives nothing while the headers are incomplete. Whatever follows them is ignored.
OrRefusal<std::optional<HttpRequest>> ParseRequest(std::string_view received);

std::string Serialize(const HttpResponse& response, bool with_body);

}  // namespace ebb::metrics
