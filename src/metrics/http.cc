#include "metrics/http.h"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <utility>

#include "base/text/format.h"

namespace ebb::metrics {
namespace {

namespace http = boost::beast::http;
using enum HttpStatus;

// Should markup ever slip into the page, it can still run nothing and send nothing away.
constexpr std::string_view kCommonHeaders =
    "Connection: close\r\n"
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Content-Security-Policy: default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'\r\n";

std::string_view HeaderFor(HttpStatus status) {
  if (status == kUnauthorized)
    return "WWW-Authenticate: Basic realm=\"Ebb\", charset=\"UTF-8\"\r\n";
  return status == kMethodNotAllowed ? "Allow: GET, HEAD\r\n" : "";
}

}  // namespace

OrRefusal<std::optional<HttpRequest>> ParseRequest(std::string_view received) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(kLongestRequest);
  parser.skip(true);
  boost::beast::error_code error;
  parser.put(boost::asio::buffer(received.substr(0, kLongestRequest)), error);
  if (error == http::error::need_more && received.size() < kLongestRequest)
    return std::optional<HttpRequest>();
  if (error == http::error::need_more || error == http::error::header_limit)
    return Refuse(kHeadersTooLarge, "The request's headers are too large.");
  if (error) return Refuse(kBadRequest, "This port speaks HTTP/1.1: " + error.message() + '.');

  const auto& message = parser.get();
  if (message.method() != http::verb::get && message.method() != http::verb::head)
    return Refuse(kMethodNotAllowed, "This port is read-only: it takes GET and HEAD.");
  if (message.count(http::field::host) > 1)
    return Refuse(kBadRequest, "The request has more than one Host header.");
  return HttpRequest{.wants_body = message.method() == http::verb::get,
                     .path = std::string(message.target().substr(0, message.target().find('?'))),
                     .host = std::string(message[http::field::host]),
                     .authorization = std::string(message[http::field::authorization])};
}

std::string Serialize(const HttpResponse& response, bool with_body) {
  const auto code = static_cast<unsigned>(response.status);
  return Format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}{}\r\n{}", code,
                std::string(http::obsolete_reason(http::int_to_status(code))), response.type,
                response.body.size(), kCommonHeaders, HeaderFor(response.status),
                with_body ? std::string_view(response.body) : "");
}

}  // namespace ebb::metrics
