#include "metrics/advice/advice.h"
#include "base/text/format.h"

#include <gtest/gtest.h>

#include <chrono>

namespace ebb::metrics {
namespace {

using namespace std::chrono_literals;
using Sample = std::vector<SampledKey>;

// Adds 200 sampled keys, which stand for `keys` that expire evenly between two times.
void Spread(Sample& sample, double keys, std::chrono::seconds from, std::chrono::seconds to) {
  for (int i = 0; i < 200; ++i)
    sample.push_back({(from / 1ms) + ((to - from) / 1ms * i / 200), keys / 200});
}

Report Healthy() {
  Report report;
  report.figures.dbs = {{.keys = 10'000, .expiring_keys = 9000}};
  report.figures.used_memory = 50;
  report.figures.maxmemory = 100;
  report.lately.counts = {.hits = 9000, .misses = 1000};
  return report;
}

Advice OnlyAdvice(const Report& report) {
  const std::vector<Advice> all = Advise(report);
  EXPECT_EQ(all.size(), 1);
  return all.empty() ? Advice() : all.front();
}

TEST(Avalanche, IsNotSeenInASteadyLoadHoweverShortItsTtls) {
  for (const std::chrono::seconds ttl : {5s, 60s, 120s, 3600s}) {
    Sample sample;
    Spread(sample, 10'000, 0s, ttl);
    EXPECT_FALSE(FindAvalanche(sample, 10'000)) << ttl.count();
  }
  EXPECT_FALSE(FindAvalanche({}, 0));
}

TEST(Avalanche, IsFoundBehindALargerSteadyLoadAndAcrossTheTurnOfAMinute) {
  Sample sample;
  Spread(sample, 6000, 0s, 30s);
  Spread(sample, 4000, 3580s, 3620s);
  const std::optional<Avalanche> avalanche = FindAvalanche(sample, 10'000);
  ASSERT_TRUE(avalanche);
  EXPECT_DOUBLE_EQ(avalanche->share, 0.4);
  EXPECT_EQ(avalanche->peaks_in_ms, 3'600'000);
  EXPECT_FALSE(FindAvalanche(sample, 100'000)) << "It is a small part of these.";
}

TEST(Avalanche, NamesAPrefixOnlyIfItIsAWordThatManyKeysShare) {
  const std::vector<Rule> rules = {{.prefix = "", .max_ttl_ms = 1000}, {.prefix = "a:9:"}};
  RuleBook book(rules);
  const auto rule_over = [&](int count, std::string_view start) {
    std::vector<std::string> names;
    for (int i = 0; i < count; ++i) names.push_back(Format("{}{}", start, i));
    return RuleOver(std::vector<std::string_view>(names.begin(), names.end()), book);
  };
  EXPECT_EQ(rule_over(100, "product:eu:"), (Rule{.prefix = "product:", .max_ttl_ms = 1000}));
  EXPECT_EQ(rule_over(100, "a:9:"), rules[1]);
  EXPECT_EQ(rule_over(10, "product:"), rules[0]);
  EXPECT_EQ(rule_over(100, "f81d4fae:"), rules[0]);
  EXPECT_EQ(rule_over(100, "ann@example.org:"), rules[0]);
}

TEST(Advice, ThereIsNoneForAHealthyOrAnEmptyServer) {
  EXPECT_TRUE(Advise(Healthy()).empty());
  EXPECT_TRUE(Advise({}).empty());
}

TEST(Advice, AnAvalancheGetsARuleThatKeepsTheOptionsInForce) {
  Report report = Healthy();
  report.avalanche = {.peaks_in_ms = 1'500'000, .share = 0.4, .rule = {"p\n:", 3'600'000}};
  const Advice advice = OnlyAdvice(report);
  EXPECT_EQ(advice.finding,
            "40% of the keys expire in the same minute, about 25 minutes from now.");
  EXPECT_EQ(advice.command, R"(RULE SET "p\n:" ttl 1h jitter 20)");

  report.avalanche->rule.jitter_percent = 20;
  EXPECT_EQ(OnlyAdvice(report).command, "");
  report.avalanche->rule = {.feed = "timers"};  // Jitter would make them ring early.
  EXPECT_EQ(OnlyAdvice(report).command, "");
  report.avalanche->rule = {.ttl_ms = 1'500'000, .sliding = true};
  EXPECT_EQ(OnlyAdvice(report).level, Advice::Level::kNote);
  EXPECT_EQ(OnlyAdvice(report).command, "");
}

TEST(Advice, FullMemoryMattersOnlyIfTooLittleMayBeEvicted) {
  Report report = Healthy();
  report.figures.used_memory = 95;
  EXPECT_EQ(OnlyAdvice(report).finding, "Memory is at 95% of its limit.");
  report.figures.policy = EvictionPolicy::kVolatileLru;
  EXPECT_TRUE(Advise(report).empty());
  report.figures.dbs.front().expiring_keys = 2000;
  EXPECT_TRUE(OnlyAdvice(report).remedy.starts_with("80% of the keys have no TTL"));
  report.lately.counts.refused_for_memory = 1200;
  EXPECT_EQ(OnlyAdvice(report).finding, "In the last minute, lack of memory stopped 1,200 writes.");
}

TEST(Advice, MissesAreLaidToWhatRemovedTheKeys) {
  Report report = Healthy();
  report.figures.policy = EvictionPolicy::kAllKeysLru;
  report.lately.counts = {.hits = 600, .misses = 400};
  EXPECT_EQ(OnlyAdvice(report).finding, "40% of the reads in the last minute missed.");
  EXPECT_TRUE(OnlyAdvice(report).remedy.starts_with("Few keys expired or were evicted"));
  report.lately.counts.expired_keys = 150;
  EXPECT_TRUE(OnlyAdvice(report).remedy.starts_with("150 keys expired"));
  report.lately.counts.evicted_keys = 250;
  EXPECT_EQ(OnlyAdvice(report).command, "CONFIG SET maxmemory-policy allkeys-adaptive");
}

TEST(Advice, AFeedNeedsMaxLenOrMaxmemory) {
  Report report = Healthy();
  report.rules = {{.rule = {.prefix = "order:", .feed = "timeouts"}}};
  EXPECT_TRUE(Advise(report).empty());
  report.figures.maxmemory = 0;
  EXPECT_EQ(OnlyAdvice(report).finding, "Nothing bounds the feed of rule \"order:\".");
}

TEST(Advice, TheMostPressingComesFirst) {
  Report report = Healthy();
  report.figures.log_failed = report.figures.is_cut_off = true;
  report.lately = {.counts = {.hits = 1, .misses = 999, .unfed = 1},
                   .worst_latency = 80ms,
                   .worst_expiry_lag = 3s};
  std::vector<std::string> findings;
  for (const Advice& advice : Advise(report)) findings.push_back(advice.finding);
  EXPECT_EQ(findings, (std::vector<std::string>{
                          "The append-only log cannot be written.",
                          "This replica is not in touch with its primary.",
                          "In the last minute, a feed lost 1 death.",
                          "In the last minute, a command ran for 80 ms.",
                          "100% of the reads in the last minute missed.",
                          "Some keys were removed 3 seconds after their deadline.",
                      }));
}

TEST(Trend, HoldsWhatEachIntervalAddedEvenAcrossAReset) {
  Trend trend;
  Figures figures;
  const auto pass = [&](Nanos time, uint64_t hits, uint64_t latency) {
    figures.uptime += time;
    figures.counters.hits += hits;
    figures.command_nanos.Record(latency);
    trend.Record(figures);
    return trend.intervals().back();
  };
  trend.Record(figures);
  pass(1s, 100, 60);
  const Interval second = pass(2min, 7, 30);
  EXPECT_EQ(second.counts.hits, 7);
  EXPECT_EQ(second.latency->p99, 30ns);
  EXPECT_FALSE(second.expiry_lag);

  figures = {.uptime = figures.uptime};
  EXPECT_EQ(pass(1s, 5, 20).latency->p99, 20ns);
  EXPECT_EQ(trend.LastMinute().counts.hits, 12);
  EXPECT_EQ(trend.LastMinute().worst_latency, 30ns);
  pass(4min, 0, 1);
  EXPECT_EQ(trend.intervals().size(), 3);
}

}  // namespace
}  // namespace ebb::metrics
