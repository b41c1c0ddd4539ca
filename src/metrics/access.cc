#include "metrics/access.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <arpa/inet.h>

#include <algorithm>

#include "admin/context.h"
#include "base/text/letter_case.h"

namespace ebb::metrics {
namespace {

using enum HttpStatus;

bool IsAddress(int family, std::string_view text) {
  in6_addr ignored{};
  return inet_pton(family, std::string(text).c_str(), &ignored) == 1;
}

std::string_view WithoutPort(std::string_view host) {
  const size_t colon = host.rfind(':');
  const bool has_port = colon != std::string_view::npos &&
                        std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit);
  return has_port ? host.substr(0, colon) : host;
}

}  // namespace

bool IsOwnHost(std::string_view header, const Config& config) {
  const std::string_view host = WithoutPort(header);
  if (host.starts_with('[') && host.ends_with(']'))
    return IsAddress(AF_INET6, host.substr(1, host.size() - 2));
  const auto is_named = [host](std::string_view name) {
    return EqualsIgnoringCase(host, WithoutPort(name.substr(name.starts_with('-') ? 1 : 0)));
  };
  return IsAddress(AF_INET, host) || is_named("localhost") ||
         std::ranges::any_of(config.metrics_bind, is_named) ||
         std::ranges::any_of(config.metrics_hosts, is_named);
}

std::optional<Credentials> ParseBasicAuthorization(std::string_view header) {
  constexpr std::string_view kScheme = "Basic ";
  if (!EqualsIgnoringCase(header.substr(0, kScheme.size()), kScheme)) return std::nullopt;
  std::string pair;
  if (!absl::Base64Unescape(std::string(header.substr(kScheme.size())), &pair)) return std::nullopt;
  const size_t colon = pair.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return Credentials{colon == 0 ? "default" : pair.substr(0, colon), pair.substr(colon + 1)};
}

OrRefusal<> Admit(const HttpRequest& request, AdminContext& admin) {
  if (!IsOwnHost(request.host, admin.env.config)) {
    return Refuse(kForbidden,
                  "The Host header does not name this server. Use its address, or add the name to "
                  "metrics-hosts.");
  }
  if (admin.acl.is_open() && admin.env.config.protected_mode && !request.peer_is_local) {
    return Refuse(kForbidden,
                  "In protected mode, only clients on this host are served. Set a password, or "
                  "turn protected-mode off.");
  }
  const std::optional<Credentials> given = ParseBasicAuthorization(request.authorization);
  std::optional<ebb::Credentials> credentials;
  if (given) credentials = {given->user, given->password};
  constexpr std::string_view kInfo[] = {"INFO"};
  if (admin.acl.WouldAllow(credentials, kInfo, "metrics-port")) return {};
  return Refuse(kUnauthorized,
                "Give the name and password of a user who may run INFO. With requirepass, the name "
                "is \"default\".");
}

}  // namespace ebb::metrics
