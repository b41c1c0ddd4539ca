#pragma once

#include <memory>

#include "base/result.h"
#include "metrics/http.h"
#include "metrics/http_server.h"
#include "metrics/report.h"
#include "metrics/trend.h"

namespace ebb {

struct AdminContext;
}

namespace ebb::metrics {

// What is served on metrics-port. Its thread, which exists only once the port has been set, holds
// the engine lock just long enough to copy figures.
class MetricsPort {
 public:
  explicit MetricsPort(AdminContext& admin);

  // Opens the sockets that the settings name, in place of any that are open.
  Outcome<> Listen();
  // Requires: that the caller does not hold the engine lock.
  void Stop() { server_.reset(); }

 private:
  // These run on the server's thread.
  OrRefusal<HttpResponse> Answer(const HttpRequest& request);
  OrRefusal<HttpResponse> CheckHealth();
  OrRefusal<HttpResponse> CheckReadiness();
  Report ReadReport();
  std::optional<Avalanche> ReadAvalanche(const Report& report);
  void RecordTrend();

  AdminContext& admin_;
  std::unique_ptr<Trend> trend_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace ebb::metrics
