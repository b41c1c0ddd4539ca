#include "metrics/advice/advice.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>

#include "base/text/format.h"
#include "base/text/words.h"
#include "keyspace/eviction/eviction_policy.h"

namespace ebb::metrics {
namespace {

using namespace std::chrono_literals;
using enum Advice::Level;
using MaybeAdvice = std::optional<Advice>;

// Fewer keys or reads than this prove nothing.
constexpr uint64_t kEnough = 1000;

double Share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string Percent(double share) { return Format("{:.0f}%", 100 * share); }

std::string Count(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return Format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::string Duration(int64_t ms) {
  constexpr std::pair<int64_t, std::string_view> kUnits[] = {
      {86'400'000, "day"}, {3'600'000, "hour"}, {60'000, "minute"}, {1000, "second"}};
  for (const auto& [unit, name] : kUnits) {
    if (ms >= 2 * unit) return Count(((ms / (unit / 2)) + 1) / 2, name);
  }
  return Format("{} ms", ms);
}

std::string Megabytes(size_t bytes) {
  return Format("{:.1f} MB", static_cast<double>(bytes) / (1 << 20));
}

std::string RuleCommand(const Rule& rule) {
  std::vector<std::string> words = rule.Words();
  words.front() = Quote(rule.prefix);
  return Format("RULE SET {}", Join(words, " "));
}

double ShareWithoutTtl(const Figures& figures) {
  return Share(figures.keys() - figures.expiring_keys(), figures.keys());
}

MaybeAdvice OnDisk(const Report& report) {
  if (!report.figures.log_failed && !report.figures.snapshot_failed) return std::nullopt;
  return Advice{kUrgent,
                report.figures.log_failed ? "The append-only log cannot be written."
                                          : "The last snapshot failed.",
                "Writes may be refused until that is mended. The server's log gives the cause, "
                "which is often a full disk."};
}

MaybeAdvice OnReplication(const Report& report) {
  if (!report.figures.is_cut_off) return std::nullopt;
  return Advice{kUrgent, "This replica is not in touch with its primary.",
                "Its data grows stale, and nothing expires here until the link is up.",
                "INFO replication"};
}

// Whether the limit will stop writes, or has, because too little may be evicted.
MaybeAdvice OnMemoryLimit(const Report& report) {
  const Figures& figures = report.figures;
  const uint64_t refused = report.lately.counts.refused_for_memory;
  const double fullness = Share(figures.used_memory, figures.maxmemory);
  Advice advice = {kWarning, Format("Memory is at {} of its limit.", Percent(fullness))};
  if (refused != 0) {
    advice = {kUrgent,
              Format("In the last minute, lack of memory stopped {}.", Count(refused, "write"))};
  } else if (fullness < 0.9) {
    return std::nullopt;
  }

  if (figures.policy == EvictionPolicy::kNoEviction) {
    advice.remedy = "Under noeviction, nothing makes room.";
  } else if (IsVolatile(figures.policy) && ShareWithoutTtl(figures) >= 0.5) {
    advice.remedy = Format("{} of the keys have no TTL, and {} evicts none of those.",
                           Percent(ShareWithoutTtl(figures)), figures.policy_name);
  } else {
    advice.remedy = "What is left is protected from eviction. Raise maxmemory, or protect less.";
    return refused != 0 ? MaybeAdvice(advice) : std::nullopt;
  }
  advice.remedy += " Raise maxmemory or, if this is a cache, let any key be evicted.";
  advice.command = "CONFIG SET maxmemory-policy allkeys-adaptive";
  return advice;
}

MaybeAdvice OnEndlessGrowth(const Report& report) {
  const Figures& figures = report.figures;
  const double share = ShareWithoutTtl(figures);
  if (figures.maxmemory != 0 || figures.keys() < kEnough || share < 0.5) return std::nullopt;
  return Advice{kNote,
                Format("{} of the keys have no TTL, and memory has no limit.", Percent(share)),
                "Nothing removes them. If this is a cache, set maxmemory and an eviction policy, "
                "or give their prefix a rule with a TTL."};
}

// Enough that no more than a tenth of the keys would go in a minute, within reason.
int64_t JitterFor(const Avalanche& avalanche) {
  const double spread_ms = avalanche.share / 0.1 * 60'000;
  const double tenths =
      std::ceil(10 * spread_ms / (static_cast<double>(avalanche.peaks_in_ms) + 1));
  return 10 * static_cast<int64_t>(std::clamp(tenths, 1.0, 5.0));
}

MaybeAdvice OnAvalanche(const Report& report) {
  if (!report.avalanche) return std::nullopt;
  const Avalanche& avalanche = *report.avalanche;
  Advice advice = {kWarning, Format("{} of the keys expire in the same minute, about {} from now.",
                                    Percent(avalanche.share), Duration(avalanche.peaks_in_ms))};
  Rule rule = avalanche.rule;
  if (!rule.prefix.empty())
    advice.remedy = Format("Most of them start with {}. ", Quote(rule.prefix));

  if (rule.feed) {
    advice.remedy += "Their rule has a feed, so its readers should be ready for a burst.";
  } else if (rule.sliding) {
    advice.level = kNote;
    advice.remedy += "Their rule is SLIDING, so only those that go unused until then will expire.";
  } else if (rule.jitter_percent >= JitterFor(avalanche)) {
    advice.remedy += Format(
        "Their rule has {}% of jitter, but that moves neither absolute deadlines nor those that "
        "were set before it.",
        rule.jitter_percent);
  } else {
    rule.jitter_percent = JitterFor(avalanche);
    advice.remedy +=
        "Their misses will reach your database together. This rule spreads their TTLs from the "
        "next time that they are written.";
    advice.command = RuleCommand(rule);
  }
  return advice;
}

MaybeAdvice OnMisses(const Report& report) {
  const Counters& counts = report.lately.counts;
  const uint64_t reads = counts.hits + counts.misses;
  const double missed = Share(counts.misses, reads);
  if (reads < kEnough || missed < 0.2) return std::nullopt;
  Advice advice = {kNote, Format("{} of the reads in the last minute missed.", Percent(missed))};

  if (Share(counts.evicted_keys + counts.expired_keys, counts.misses) < 0.25) {
    advice.remedy =
        "Few keys expired or were evicted, so the cache is still filling, or these keys are never "
        "stored. If so, store their absence, or check a Bloom filter first.";
  } else if (counts.expired_keys > counts.evicted_keys) {
    advice.remedy = Format(
        "{} expired in that time. Longer TTLs, or a SLIDING rule, would keep those that are in "
        "use.",
        Count(counts.expired_keys, "key"));
  } else {
    advice.level = kWarning;
    advice.remedy = Format("Eviction removed {} in that time. Raise maxmemory",
                           Count(counts.evicted_keys, "key"));
    if (RankingOf(report.figures.policy) != Ranking::kHitDensity) {
      advice.remedy += ", or try the policy that learns which keys earn their room";
      advice.command = Format("CONFIG SET maxmemory-policy {}-adaptive",
                              IsVolatile(report.figures.policy) ? "volatile" : "allkeys");
    }
    advice.remedy += '.';
  }
  return advice;
}

MaybeAdvice OnExpiryLag(const Report& report) {
  const Nanos lag = report.lately.worst_expiry_lag;
  if (lag < 250ms) return std::nullopt;
  Advice advice = {kNote,
                   Format("Some keys were removed {} after their deadline.", Duration(lag / 1ms))};
  advice.remedy = "No client saw them, but their memory and their events came late. ";
  if (report.figures.expiry_strategy == ExpiryStrategy::kExact) {
    advice.remedy += "Either very many were due at once, or the server was held up.";
  } else {
    advice.remedy += "The exact strategy removes each at its deadline.";
    advice.command = "CONFIG SET expiry-strategy exact";
  }
  return advice;
}

MaybeAdvice OnSlowCommands(const Report& report) {
  const Nanos latency = report.lately.worst_latency;
  if (latency < 50ms) return std::nullopt;
  return Advice{
      kWarning, Format("In the last minute, a command ran for {}.", Duration(latency / 1ms)),
      "Every other client waits meanwhile. The slow log names such commands.", "SLOWLOG GET"};
}

MaybeAdvice OnLostDeaths(const Report& report) {
  const uint64_t unfed = report.lately.counts.unfed;
  if (unfed == 0) return std::nullopt;
  return Advice{
      kUrgent, Format("In the last minute, a feed lost {}.", Count(unfed, "death")),
      "Its readers are behind, so MAXLEN or the memory limit left no room; or its name holds "
      "something other than a stream. The server log says which.",
      "RULE LIST"};
}

MaybeAdvice OnEndlessFeed(const Report& report) {
  if (report.figures.maxmemory != 0) return std::nullopt;
  for (const auto& [rule, tally] : report.rules) {
    if (!rule.feed || rule.feed_max_length != 0) continue;
    return Advice{kNote, Format("Nothing bounds the feed of rule {}.", Quote(rule.prefix)),
                  "Acknowledging deletes no entry. Set maxmemory, or have its readers trim it."};
  }
  return std::nullopt;
}

// Too little to trouble anyone with, in itself or beside the data.
bool IsSlight(size_t bytes, const Footprint& footprint) {
  return bytes < std::max<size_t>(64 << 20, footprint.data / 4);
}

MaybeAdvice OnUnreachableLimit(const Report& report) {
  const size_t available = report.footprint.available;
  if (available == 0 || report.figures.maxmemory <= available) return std::nullopt;
  return Advice{kWarning,
                Format("maxmemory is {}, but the machine or container has {}.",
                       Megabytes(report.figures.maxmemory), Megabytes(available)),
                "Memory will run out before the limit acts. Lower it."};
}

MaybeAdvice OnClientBuffers(const Report& report) {
  if (IsSlight(report.footprint.clients, report.footprint)) return std::nullopt;
  return Advice{
      kWarning,
      Format("Clients' buffers hold {}, outside maxmemory.", Megabytes(report.footprint.clients)),
      "Look for a large tot-mem, such as that of a slow reader. maxmemory-clients bounds "
      "the sum.",
      "CLIENT LIST"};
}

MaybeAdvice OnScriptMemory(const Report& report) {
  if (IsSlight(report.footprint.scripts, report.footprint)) return std::nullopt;
  return Advice{kNote,
                Format("Scripts and functions hold {}, outside maxmemory.",
                       Megabytes(report.footprint.scripts)),
                "Pass values to a script as arguments, not in its text. SCRIPT FLUSH empties the "
                "cache.",
                "INFO memory"};
}

MaybeAdvice OnIdlePages(const Report& report) {
  const Footprint& footprint = report.footprint;
  // Data that was never there cannot have left pages behind.
  const size_t idle =
      std::min(footprint.resident - std::min(footprint.resident, footprint.accounted()),
               footprint.peak_data - footprint.data);
  if (IsSlight(idle, footprint)) return std::nullopt;
  return Advice{kNote,
                Format("The data has shrunk from {} to {}, and the process still holds {}.",
                       Megabytes(footprint.peak_data), Megabytes(footprint.data),
                       Megabytes(footprint.resident)),
                "Compaction gives free pages back in the background, except during a snapshot.",
                "MEMORY PURGE"};
}

using Check = MaybeAdvice (*)(const Report&);

void Consult(std::initializer_list<Check> checks, const Report& report, std::vector<Advice>& all) {
  for (const Check check : checks) {
    if (const MaybeAdvice advice = check(report))
      all.insert(std::ranges::upper_bound(all, advice->level, {}, &Advice::level), *advice);
  }
}

void ConsultOnMemory(const Report& report, std::vector<Advice>& all) {
  Consult({OnMemoryLimit, OnUnreachableLimit, OnEndlessFeed, OnClientBuffers, OnScriptMemory,
           OnIdlePages, OnEndlessGrowth},
          report, all);
}

}  // namespace

std::vector<Advice> Advise(const Report& report) {
  std::vector<Advice> all;
  Consult({OnDisk, OnReplication, OnLostDeaths, OnAvalanche, OnMisses, OnSlowCommands, OnExpiryLag},
          report, all);
  ConsultOnMemory(report, all);
  return all;
}

std::string DiagnoseMemory(const Report& report) {
  const Footprint& footprint = report.footprint;
  std::string text = Format("The data takes {}, and the process holds {}.\n",
                            Megabytes(footprint.data), Megabytes(footprint.resident));
  std::vector<Advice> all;
  ConsultOnMemory(report, all);
  for (const Advice& advice : all) {
    text += Format("\n* {} {}\n", advice.finding, advice.remedy);
    if (!advice.command.empty()) text += Format("  Try: {}\n", advice.command);
  }
  return all.empty() ? text + "No problem with memory was found.\n" : text;
}

}  // namespace ebb::metrics
