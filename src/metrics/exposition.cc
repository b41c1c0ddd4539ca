#include "metrics/exposition.h"

#include <absl/strings/str_replace.h>

#include <boost/locale/utf.hpp>
#include <chrono>
#include <iterator>
#include <numeric>
#include <utility>

#include "base/text/format.h"
#include "base/text/numbers.h"
#include "base/text/words.h"
#include "config/version.h"
#include "memory/region.h"

namespace ebb::metrics {
namespace {

std::string Label(std::string_view name, std::string_view value) {
  return Format(
      "{}=\"{}\"", name,
      absl::StrReplaceAll(std::string(value), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
}

// Whether a label can carry it: UTF-8, with no NUL.
bool IsText(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (auto at = bytes.begin(); at != bytes.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(at, bytes.end());
    if (point == 0 || point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

// The second label keeps a quoted prefix apart from one that only looks so.
std::string RuleLabels(const RuleFigures& figures) {
  const std::string& prefix = figures.rule.prefix;
  if (IsText(prefix)) return Label("prefix", prefix);
  return Label("prefix", Quote(prefix)) + ",quoted=\"true\"";
}

// A name that ends in _total is a counter's. Each gets the prefix ebb_.
class Writer {
 public:
  void Family(std::string_view name, std::string_view help, std::string_view type = {}) {
    if (type.empty()) type = name.ends_with("_total") ? "counter" : "gauge";
    name_ = name;
    text_ += Format("# HELP ebb_{0} {1}\n# TYPE ebb_{0} {2}\n", name, help, type);
  }
  void Sample(std::string_view labels, auto value, std::string_view suffix = {}) {
    text_ +=
        Format("ebb_{}{}{} {}\n", name_, suffix, labels.empty() ? "" : Format("{{{}}}", labels),
               NumberText(static_cast<double>(value)).view());
  }

  void One(std::string_view name, auto value, std::string_view help) {
    Family(name, help);
    Sample({}, value);
  }
  void Each(std::string_view name, const auto& items, auto labels_of, auto value_of,
            std::string_view help) {
    Family(name, help);
    for (const auto& item : items) Sample(labels_of(item), std::invoke(value_of, item));
  }

  // The bounds are powers of two, where the histogram is exact: every other one from `least`.
  void Distribution(std::string_view name, const Histogram& histogram, double units_a_second,
                    uint64_t least, double total_seconds, std::string_view help) {
    constexpr int kBounds = 12;
    Family(name, help, "histogram");
    for (int i = 0; i < kBounds; ++i) {
      const uint64_t bound = least << (2 * i);
      Sample(Label("le", Format("{}", static_cast<double>(bound) / units_a_second)),
             histogram.CountBelow(bound), "_bucket");
    }
    Sample(Label("le", "+Inf"), histogram.count(), "_bucket");
    Sample({}, total_seconds, "_sum");
    Sample({}, histogram.count(), "_count");
  }

  std::string Take() { return std::move(text_); }

 private:
  std::string text_;
  std::string_view name_;
};

void WriteServer(const Figures& figures, Writer& out) {
  out.Family("build_info", "The server's version.");
  out.Sample(Label("version", EbbVersion()), 1);
  out.One("uptime_seconds", InSeconds(figures.uptime), "Time since the server started.");
  out.One("loading", figures.loading, "1 while data is being loaded.");
  out.One("memory_used_bytes", figures.used_memory, "Memory that counts toward maxmemory.");
  out.One("memory_max_bytes", figures.maxmemory, "The maxmemory setting; 0 for no limit.");
  out.One("memory_resident_bytes", ResidentBytes(), "Resident memory of the process.");

  out.One("connected_clients", figures.clients, "Open client connections.");
  out.One("blocked_clients", figures.blocked_clients, "Clients that wait in a blocking command.");
  out.One("connections_total", figures.connections, "Connections accepted.");
  out.One("rejected_connections_total", figures.rejected_connections, "Connections refused.");
  out.One("received_bytes_total", figures.bytes_received, "Bytes read from clients.");
  out.One("sent_bytes_total", figures.bytes_sent, "Bytes written to clients.");

  out.One("unsaved_changes", figures.unsaved_changes, "Changes since the last snapshot.");
  out.One("last_snapshot_timestamp_seconds", figures.last_saved / 1000,
          "When the last snapshot was saved, or else when the server started.");
  out.One("snapshot_failed", figures.snapshot_failed, "1 if the last snapshot failed.");
  out.One("log_failed", figures.log_failed, "1 while the append-only log cannot be written.");

  out.One("replica", figures.is_replica, "1 on a replica.");
  out.One("primary_link_down", figures.is_cut_off, "1 on a replica that is not in touch.");
  out.One("connected_replicas", figures.replicas, "Replicas of this server.");
  out.One("replication_offset_bytes", figures.replication_offset,
          "The position in the replication stream.");
}

void WriteCommands(const Figures& figures, Writer& out) {
  const auto each = [&](std::string_view name, auto value_of, std::string_view help) {
    const auto labels = [](const CommandFigures& row) { return Label("command", row.name); };
    out.Each(name, figures.commands, labels, value_of, help);
  };
  each("commands_total", &CommandFigures::calls, "Commands run.");
  each("commands_failed_total", &CommandFigures::failed, "Commands that ran and gave an error.");
  each("commands_rejected_total", &CommandFigures::rejected, "Commands refused before they ran.");
  each(
      "command_seconds_total", [](const CommandFigures& row) { return InSeconds(row.time); },
      "Time spent running commands.");
  out.Distribution("command_duration_seconds", figures.command_nanos, 1e9, 256,
                   InSeconds(figures.command_time),
                   "How long commands ran, under latency-tracking.");
  out.One("error_replies_total", figures.error_replies, "Errors sent to clients.");
  out.One("out_of_memory_replies_total", figures.counters.refused_for_memory,
          "Commands refused at maxmemory.");
}

void WriteKeys(const Figures& figures, std::span<const int64_t> expiring_soon, Writer& out) {
  const auto labels = [](const DbFigures& db) { return Label("db", NumberText(db.index)); };
  out.Each("keys", figures.dbs, labels, &DbFigures::keys, "Keys in a database.");
  out.Each("keys_with_ttl", figures.dbs, labels, &DbFigures::expiring_keys,
           "Those of them that have a deadline.");
  out.Family("forecast_expiring_keys", "Keys that will expire within a time, from a sample.");
  for (const int minutes : {1, 5, 15, 60}) {
    const std::span<const int64_t> within = expiring_soon.first(minutes);
    out.Sample(Label("within", Format("{}m", minutes)), std::reduce(within.begin(), within.end()));
  }

  const Counters& counters = figures.counters;
  out.One("keyspace_hits_total", counters.hits, "Reads that found their key.");
  out.One("keyspace_misses_total", counters.misses, "Reads that did not.");
  out.One("expired_keys_total", counters.expired_keys, "Keys removed at their deadline.");
  out.One("expired_members_total", figures.expired_members, "Members removed at their deadline.");
  out.One("evicted_keys_total", counters.evicted_keys, "Keys removed to make room.");
  out.One("unfed_deaths_total", counters.unfed, "Deaths that a feed's stream could not take.");
  out.Distribution("expiry_lag_seconds", figures.expiry_lag_us, 1e6, 2048,
                   static_cast<double>(figures.total_expiry_lag_us) / 1e6,
                   "Time from a key's deadline to its removal.");
}

void WriteRules(std::span<const RuleFigures> rules, Writer& out) {
  using Tally = ActiveRule::Tally;
  const auto each = [&](std::string_view name, uint64_t Tally::* count, std::string_view help) {
    out.Each(
        name, rules, RuleLabels, [count](const RuleFigures& rule) { return rule.tally.*count; },
        help);
  };
  each("rule_hits_total", &Tally::hits, "Reads under a rule that found their key.");
  each("rule_misses_total", &Tally::misses, "Reads under a rule that did not.");
  each("rule_expired_keys_total", &Tally::expiries, "Keys under a rule that expired.");
  each("rule_evicted_keys_total", &Tally::evictions, "Keys under a rule that were evicted.");
  each("rule_unfed_deaths_total", &Tally::unfed, "Deaths that a rule's feed could not take.");
}

}  // namespace

std::string Exposition(const Figures& figures, std::span<const RuleFigures> rules,
                       std::span<const int64_t> expiring_soon) {
  Writer out;
  WriteServer(figures, out);
  WriteCommands(figures, out);
  WriteKeys(figures, expiring_soon, out);
  WriteRules(rules, out);
  return out.Take();
}

}  // namespace ebb::metrics
