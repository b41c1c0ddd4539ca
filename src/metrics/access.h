#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "config/config.h"
#include "metrics/http.h"

namespace ebb {

struct AdminContext;
}

namespace ebb::metrics {

// Whether a Host header names this server. A web page can point a name of its own at this address,
// and then read what comes back; it cannot do so with an address, or with a name that is ours.
bool IsOwnHost(std::string_view header, const Config& config);

struct Credentials {
  std::string user;  // An empty name is given as "default".
  std::string password;
};
std::optional<Credentials> ParseBasicAuthorization(std::string_view header);

// Whether the request may see the server's figures. Requires: the engine lock.
OrRefusal<> Admit(const HttpRequest& request, AdminContext& admin);

}  // namespace ebb::metrics
