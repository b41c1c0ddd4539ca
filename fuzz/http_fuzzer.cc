// Any bytes on metrics-port are a request, the start of one, or refused; and a request is the same
// however late its last bytes come.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "metrics/access.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ebb::metrics;  // NOLINT(google-build-using-namespace)
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto whole = ParseRequest(bytes);
  if (!whole || !*whole) return 0;

  const HttpRequest& request = **whole;
  const auto half = ParseRequest(bytes.substr(0, size / 2));
  if (!half || (*half && (*half)->path != request.path)) std::abort();
  if (IsOwnHost(request.host, {}) && request.host.contains("example")) std::abort();
  const auto credentials = ParseBasicAuthorization(request.authorization);
  if (credentials && credentials->user.empty()) std::abort();
  return 0;
}
