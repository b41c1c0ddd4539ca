#pragma once

#include <absl/functional/function_ref.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "base/result.h"

// Plain socket calls. Every descriptor made here is non-blocking.
namespace ebb {

// A host is a name or an address, with "*" and "::*" for all of IPv4 and IPv6. One that starts with
// "-" is passed over if this machine lacks it. A port of 0 gives no listeners.
Outcome<std::vector<Descriptor>> ListenOnEach(const std::vector<std::string>& hosts, int64_t port,
                                              int64_t backlog);
// Replaces a socket file that is there. A `mode` of 0 leaves it to the umask.
Outcome<Descriptor> ListenOnUnix(const std::string& path, int64_t mode, int64_t backlog);

// Looks the name up, and tries each of its addresses. `await_writable` does the waiting.
Outcome<Descriptor> ConnectTo(const std::string& host, const std::string& port,
                              absl::FunctionRef<Outcome<>(int descriptor)> await_writable);
// Whether one of the events of poll(2) came in time.
bool WaitUntilReady(int descriptor, int events, std::chrono::milliseconds patience);

// Sets TCP_NODELAY, and turns TCP keepalive on unless its period is 0.
void TuneTcp(int descriptor, int64_t keepalive_seconds);

struct Endpoints {
  std::string peer;  // As "ip:port", "[ip]:port" or "path:0".
  std::string local;
  bool is_unix = false;
  bool peer_is_local = false;
};
Endpoints EndpointsOf(int descriptor);

}  // namespace ebb
