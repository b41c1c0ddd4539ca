#include "metrics/metrics_port.h"

#include <string_view>
#include <utility>
#include <vector>

#include "admin/context.h"
#include "base/log.h"
#include "metrics/access.h"
#include "metrics/assets.h"
#include "metrics/dashboard.h"
#include "metrics/exposition.h"
#include "net/socket.h"

namespace ebb::metrics {

using enum HttpStatus;

MetricsPort::MetricsPort(AdminContext& admin) : admin_(admin) {}

Outcome<> MetricsPort::Listen() {
  constexpr int64_t kBacklog = 511;
  const Config& config = admin_.env.config;
  if (server_) server_->SetListeners({});
  std::vector<Descriptor> listeners =
      EBB_TRY(ListenOnEach(config.metrics_bind, config.metrics_port, kBacklog));
  if (listeners.empty()) return {};

  for (const Descriptor& listener : listeners)
    log::Notice("The dashboard is at http://{}/", EndpointsOf(listener.get()).local);
  if (!server_) {
    trend_ = std::make_unique<Trend>();
    server_ = std::make_unique<HttpServer>(
        admin_.env.clock, [this](const HttpRequest& request) { return Answer(request); },
        [this] { RecordTrend(); });
  }
  server_->SetListeners(std::move(listeners));
  return {};
}

OrRefusal<HttpResponse> MetricsPort::Answer(const HttpRequest& request) {
  // Probes know no password and send any Host, and these tell them no more than PING would.
  if (request.path == "/healthz") return CheckHealth();
  if (request.path == "/readyz") return CheckReadiness();
  {
    const Turn turn(admin_.dispatcher.lock);
    EBB_TRY(Admit(request, admin_));
  }
  if (request.path == "/metrics") {
    const Report report = ReadReport();
    const std::vector<int64_t> expiring_soon = Forecast(report.sample, 3'600'000, 60);
    return HttpResponse{kOk, Exposition(report.figures, report.rules, expiring_soon),
                        kExpositionType};
  }
  if (request.path == "/dashboard.json") {
    Report report = ReadReport();
    report.lately = trend_->LastMinute();
    report.avalanche = ReadAvalanche(report);
    return HttpResponse{kOk, DashboardData(report, *trend_), "application/json"};
  }
  if (const std::optional<Asset> asset = FindAsset(request.path))
    return HttpResponse{kOk, std::string(asset->text), asset->type};
  return Refuse(kNotFound, "This port serves /, /metrics, /healthz and /readyz.");
}

// It fails only where a restart may help.
OrRefusal<HttpResponse> MetricsPort::CheckHealth() {
  const Turn turn(admin_.dispatcher.lock);
  if (admin_.state.busy() && !admin_.state.loading) return Refuse(kUnavailable, "busy");
  return HttpResponse{kOk, "ok\n"};
}

OrRefusal<HttpResponse> MetricsPort::CheckReadiness() {
  const Turn turn(admin_.dispatcher.lock);
  if (admin_.state.loading) return Refuse(kUnavailable, "loading");
  if (admin_.state.busy()) return Refuse(kUnavailable, "busy");
  const PrimaryLink* link = admin_.replication.link();
  const bool was_up = link != nullptr && link->down_since();
  if (admin_.state.role.is_cut_off && !was_up) return Refuse(kUnavailable, "not synced");
  if (admin_.state.RefusesStaleData()) return Refuse(kUnavailable, "primary down");
  return HttpResponse{kOk, "ok\n"};
}

Report MetricsPort::ReadReport() {
  const Turn turn(admin_.dispatcher.lock);
  Report report = {ReadFigures(admin_), ReadRules(admin_), ReadFootprint(admin_)};
  if (!admin_.state.loading) report.sample = SampleDeadlines(admin_.store.partition.keyspace);
  return report;
}

// Finding one takes a sort, which is done without the lock. So its keys are sampled afresh.
std::optional<Avalanche> MetricsPort::ReadAvalanche(const Report& report) {
  std::optional<Avalanche> avalanche = FindAvalanche(report.sample, report.figures.keys());
  if (!avalanche) return std::nullopt;

  constexpr size_t kMostKeys = 1000;
  const Turn turn(admin_.dispatcher.lock);
  if (admin_.state.loading) return std::nullopt;
  const std::vector<SampledKey> sample = SampleDeadlines(admin_.store.partition.keyspace);
  const int64_t elapsed = admin_.store.partition.keyspace.now() - report.figures.now;
  std::vector<std::string_view> keys;
  for (size_t i = 0; i < sample.size(); i += (sample.size() / kMostKeys) + 1) {
    const int64_t ms_left = sample[i].ms_left + elapsed;
    if (ms_left >= avalanche->begins_in_ms && ms_left <= avalanche->ends_in_ms)
      keys.push_back(sample[i].entry->key());
  }
  avalanche->rule = RuleOver(keys, admin_.store.rules);
  return avalanche;
}

void MetricsPort::RecordTrend() {
  trend_->Record([this] {
    const Turn turn(admin_.dispatcher.lock);
    return ReadFigures(admin_);
  }());
}

}  // namespace ebb::metrics
