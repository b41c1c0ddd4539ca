#include "metrics/dashboard.h"

#include <chrono>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text/format.h"
#include "base/text/words.h"
#include "config/version.h"
#include "metrics/advice/advice.h"

namespace ebb::metrics {
namespace {

using Json = nlohmann::json;

Json Describe(const std::optional<Percentiles>& percentiles) {
  if (!percentiles) return nullptr;
  return {{"p50", InSeconds(percentiles->p50)}, {"p99", InSeconds(percentiles->p99)}};
}

Json Describe(const Interval& interval) {
  return {{"ended", InSeconds(interval.ended)},
          {"length", InSeconds(interval.length)},
          {"commands", interval.counts.commands},
          {"hits", interval.counts.hits},
          {"misses", interval.counts.misses},
          {"expired", interval.counts.expired_keys},
          {"evicted", interval.counts.evicted_keys},
          {"memory", interval.used_memory},
          {"limit", interval.maxmemory},
          {"latency", Describe(interval.latency)},
          {"lag", Describe(interval.expiry_lag)}};
}

// A prefix is written as in a config file. A feed's name is a key, so it is left out.
Json Describe(const RuleFigures& figures) {
  Rule rule = figures.rule;
  if (rule.feed) rule.feed = "\u2026";
  const std::vector<std::string> words = rule.Words();
  return {{"prefix", Quote(rule.prefix)},      {"options", Join(std::span(words).subspan(1), " ")},
          {"hits", figures.tally.hits},        {"misses", figures.tally.misses},
          {"expired", figures.tally.expiries}, {"evicted", figures.tally.evictions},
          {"unfed", figures.tally.unfed}};
}

Json Describe(const Advice& advice) {
  constexpr const char* kLevels[] = {"urgent", "warning", "note"};
  return {{"level", kLevels[static_cast<size_t>(advice.level)]},
          {"finding", advice.finding},
          {"remedy", advice.remedy},
          {"command", advice.command}};
}

Json DescribeEach(const auto& items) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(Describe(item));
  return array;
}

Json Forecasts(std::span<const SampledKey> sample) {
  constexpr std::pair<int64_t, int64_t> kSecondsAndBuckets[] = {
      {600, 60}, {3600, 60}, {86'400, 48}, {7 * 86'400, 56}};
  Json forecasts = Json::array();
  for (const auto& [seconds, buckets] : kSecondsAndBuckets)
    forecasts.push_back(
        {{"horizon", seconds}, {"keys", Forecast(sample, seconds * 1000, buckets)}});
  return forecasts;
}

}  // namespace

std::string DashboardData(const Report& report, const Trend& trend) {
  const Figures& figures = report.figures;
  const std::optional<Avalanche>& avalanche = report.avalanche;
  const Json data = {
      {"version", EbbVersion()},
      {"port", figures.port},
      {"role", figures.is_replica ? "replica" : "primary"},
      {"loading", figures.loading},
      {"uptime", InSeconds(figures.uptime)},
      {"clients", figures.clients},
      {"keys", figures.keys()},
      {"keysWithTtl", figures.expiring_keys()},
      {"memory", figures.used_memory},
      {"limit", figures.maxmemory},
      {"policy", figures.policy_name},
      {"trend", DescribeEach(trend.intervals())},
      {"forecasts", Forecasts(report.sample)},
      {"avalancheIn",
       avalanche ? Json(static_cast<double>(avalanche->peaks_in_ms) / 1000) : Json()},
      {"rules", DescribeEach(report.rules)},
      {"advice", DescribeEach(Advise(report))},
  };
  return data.dump();
}

}  // namespace ebb::metrics
