#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>

#include <absl/strings/str_split.h>

#include "base/text/format.h"
#include "base/text/letter_case.h"
#include "config/setting.h"

namespace ebb {
namespace {

using values::ConfigWords;
using values::Value;

struct Meaningless {
  std::string_view name;
  std::string_view initial;  // Redis's default, or Valkey's.
  std::string_view alias;
};

constexpr Meaningless kMeaningless[] = {
    // Tuning for machinery that Ebb does not have, or always has on.
    {"active-defrag-cycle-max", "25"},
    {"active-defrag-cycle-min", "1"},
    {"active-defrag-cycle-us", "500"},
    {"active-defrag-ignore-bytes", "104857600"},
    {"active-defrag-max-scan-fields", "1000"},
    {"active-defrag-threshold-lower", "10"},
    {"active-defrag-threshold-upper", "100"},
    {"active-expire-effort", "1"},
    {"activedefrag", "no"},
    {"activerehashing", "yes"},
    {"disable-thp", "yes"},
    {"dynamic-hz", "yes"},
    {"hash-max-template-entries", "0"},
    {"hash-min-template-entries", "0"},
    {"hash-rdb-load-max-template-entries", "0"},
    {"hash-rdb-load-min-template-entries", "0"},
    {"hash-rdb-load-template-disassembly-threshold", "0"},
    {"hash-seed", ""},
    {"io-threads-do-reads", "no"},
    {"jemalloc-bg-thread", "yes"},
    {"lazyfree-lazy-user-del", "no"},
    {"lazyfree-lazy-user-flush", "no"},
    {"list-compress-depth", "0"},
    {"list-max-ziplist-entries", "512"},
    {"list-max-ziplist-value", "64"},
    {"lookahead", "16"},
    {"lua-replicate-commands", "yes"},
    {"max-new-connections-per-cycle", "10"},
    {"maxmemory-eviction-tenacity", "10"},
    {"prefetch-batch-max-size", "16"},
    {"rdma-bind", ""},
    {"rdma-completion-vector", "-1"},
    {"rdma-rx-size", "1048576"},
    {"sanitize-dump-payload", "no"},

    // The process and its diagnostics.
    {"always-show-logo", "no"},
    {"aof-rewrite-cpulist", "", "aof_rewrite_cpulist"},
    {"availability-zone", ""},
    {"bgsave-cpulist", "", "bgsave_cpulist"},
    {"bio-cpulist", "", "bio_cpulist"},
    {"commandlog-execution-slower-than", "10000"},
    {"commandlog-large-reply-max-len", "128"},
    {"commandlog-large-request-max-len", "128"},
    {"commandlog-reply-larger-than", "1048576"},
    {"commandlog-request-larger-than", "1048576"},
    {"commandlog-slow-execution-max-len", "128"},
    {"crash-log-enabled", "yes"},
    {"crash-memcheck-enabled", "yes"},
    {"extended-redis-compatibility", "no"},
    {"hide-user-data-from-log", "no"},
    {"ignore-warnings", ""},
    {"key-memory-histograms", "no"},
    {"locale-collate", ""},
    {"log-format", "legacy"},
    {"log-timestamp-format", "legacy"},
    {"mptcp", "no"},
    {"oom-score-adj", "no"},
    {"oom-score-adj-values", "0 200 800"},
    {"proc-title-template", "{title} {listen-addr} {server-mode}"},
    {"server-cpulist", "", "server_cpulist"},
    {"set-proc-title", "yes"},
    {"socket-mark-id", "0"},
    {"syslog-enabled", "no"},
    {"syslog-facility", "local0"},
    {"syslog-ident", "redis"},
    {"use-exit-on-panic", "no"},
    {"watchdog-period", "0"},

    // Types and modules that Ebb lacks.
    {"array-slice-size", "4096"},
    {"array-sparse-kmax", "10"},
    {"array-sparse-kmin", "5"},
    {"enable-module-command", "no"},
    {"vset-force-single-threaded-execution", "no"},

    // Persistence.
    {"aof-disable-auto-gc", "no"},
    {"aof-load-corrupt-tail-max-size", "0"},
    {"aof-rewrite-incremental-fsync", "yes"},
    {"aof-timestamp-enabled", "no"},
    {"aof-use-rdb-preamble", "yes"},
    {"rdb-del-sync-files", "no"},
    {"rdb-save-incremental-fsync", "yes"},
    {"rdb-version-check", "strict"},
    {"rdbchecksum", "yes"},

    // Replication.
    {"bind-source-addr", ""},
    {"dual-channel-replication-enabled", "no"},
    {"propagation-error-behavior", "ignore"},
    {"repl-compression", "no"},
    {"repl-disable-tcp-nodelay", "no"},
    {"repl-diskless-load", "disabled"},
    {"repl-mptcp", "no"},
    {"repl-rdb-channel", "yes"},
    {"replica-full-sync-buffer-limit", "0"},
    {"replica-ignore-disk-write-errors", "no"},
    {"replica-lazy-flush", "no", "slave-lazy-flush"},

    // Cluster mode, which is off.
    {"cluster-allow-pubsubshard-when-down", "yes"},
    {"cluster-allow-reads-when-down", "no"},
    {"cluster-allow-replica-migration", "yes"},
    {"cluster-announce-bus-port", "0"},
    {"cluster-announce-client-ipv4", ""},
    {"cluster-announce-client-ipv6", ""},
    {"cluster-announce-client-port", "0"},
    {"cluster-announce-client-tls-port", "0"},
    {"cluster-announce-hostname", ""},
    {"cluster-announce-human-nodename", ""},
    {"cluster-announce-ip", ""},
    {"cluster-announce-port", "0"},
    {"cluster-announce-tls-port", "0"},
    {"cluster-blacklist-ttl", "60"},
    {"cluster-compatibility-sample-ratio", "0"},
    {"cluster-config-file", "nodes.conf"},
    {"cluster-config-save-behavior", "sync"},
    {"cluster-databases", "1"},
    {"cluster-link-sendbuf-limit", "0"},
    {"cluster-manual-failover-timeout", "5000"},
    {"cluster-migration-barrier", "1"},
    {"cluster-node-timeout", "15000"},
    {"cluster-ping-interval", "0"},
    {"cluster-port", "0"},
    {"cluster-preferred-endpoint-type", "ip"},
    {"cluster-replica-no-failover", "no", "cluster-slave-no-failover"},
    {"cluster-replica-validity-factor", "10", "cluster-slave-validity-factor"},
    {"cluster-require-full-coverage", "yes"},
    {"cluster-slot-migration-handoff-max-lag-bytes", "1048576"},
    {"cluster-slot-migration-log-max-len", "1000"},
    {"cluster-slot-migration-max-archived-tasks", "32"},
    {"cluster-slot-migration-sync-buffer-drain-timeout", "60000"},
    {"cluster-slot-migration-write-pause-timeout", "10000"},
    {"cluster-slot-stats-enabled", "no"},
    {"slot-migration-max-failover-repl-bytes", "0"},
};

struct Unsupported {
  std::string_view name;
  const char* off;  // The one value that is accepted. Null if there is none.
  std::string_view why;
  std::string_view alias;
};

constexpr Unsupported kUnsupportedRows[] = {
    {"cluster-enabled", "no", "Ebb has no cluster mode"},
    {"sentinel", nullptr, "Ebb does not run as a Sentinel"},
    {"gopher-enabled", "no", "Ebb does not serve Gopher"},
    {"import-mode", "no", "Ebb has no import mode"},
    {"rdma-port", "0", "Ebb does not serve RDMA"},
    {"tls-auto-reload-interval", "0", "Ebb reads its certificates again only on CONFIG SET"},
    {"unixsocketgroup", "", "Ebb does not change the group of its socket"},
    {"lua-enable-deprecated-api", "no", "Ebb's scripts have no getfenv, setfenv or newproxy"},
};

// Redis lets these be set only at start-up.
constexpr std::string_view kFixedNames[] = {
    "always-show-logo",      "aof-rewrite-cpulist", "bgsave-cpulist",  "bio-cpulist",
    "cluster-config-file",   "cluster-enabled",     "cluster-port",    "disable-thp",
    "enable-module-command", "rdbchecksum",         "server-cpulist",  "set-proc-title",
    "socket-mark-id",        "syslog-enabled",      "syslog-facility", "syslog-ident"};

// Keeps any words, with a size such as 64mb as its plain number, only to read them back.
Value Stored(std::string_view initial) {
  auto text = std::make_shared<std::string>(initial);
  return {.parse = [text](const ConfigWords& words) -> Outcome<> {
            *text = Join(words, " ");
            if (const auto bytes = values::ParseBytes(*text)) *text = std::to_string(*bytes);
            return {};
          },
          .lines = [text] { return std::vector<ConfigWords>{absl::StrSplit(*text, ' ')}; },
          .has_many_words = true};
}

Value OnlyOff(const Unsupported& row) {
  return {.parse = [&row](const ConfigWords& words) -> Outcome<> {
            if (row.off != nullptr && EqualsIgnoringCase(Join(words, " "), row.off)) {
              return {};
            }
            return Problem(std::string(row.why));
          },
          .lines =
              [&row] {
                return std::vector<ConfigWords>{ConfigWords{row.off != nullptr ? row.off : ""}};
              },
          .has_many_words = true};
}

// Charts load the modules that come with Redis 8 whether or not anything uses them. To pass over
// those hides nothing, since their commands and their data are refused by name.
Setting LoadModule() {
  static constexpr std::string_view kBundled[] = {"redisbloom.so", "redisearch.so",
                                                  "redistimeseries.so", "rejson.so"};
  static constexpr std::string_view kWhy = "Ebb does not load modules";
  const auto lines = std::make_shared<std::vector<ConfigWords>>();
  Value value = values::Lines(*lines);
  value.syntax = Format("A path to `{}`, which is passed over", Join(kBundled, "`, `"));
  value.parse = [lines, add = value.parse](const ConfigWords& words) -> Outcome<> {
    if (words.empty() ||
        std::ranges::contains(kBundled, std::filesystem::path(words.front()).filename().string())) {
      return add(words);
    }
    return Problem(std::string(kWhy));
  };
  using enum SettingTrait;
  return {"loadmodule", std::move(value), kWhy, kUnsupported | kWithoutMeaning | kUnlisted};
}

}  // namespace

std::vector<Setting> ForeignSettings() {
  std::vector<Setting> settings = {LoadModule()};
  for (const auto& [name, initial, alias] : kMeaningless) {
    settings.push_back({name, Stored(initial), "", SettingTrait::kWithoutMeaning, alias});
  }
  for (const Unsupported& row : kUnsupportedRows) {
    Flags<SettingTrait> traits = SettingTrait::kUnsupported;
    traits.Set(SettingTrait::kUnlisted, row.off == nullptr);
    settings.push_back({row.name, OnlyOff(row), row.why, traits, row.alias});
  }
  for (Setting& setting : settings) {
    if (std::ranges::count(kFixedNames, setting.name) > 0) setting.traits.Set(SettingTrait::kFixed);
  }
  return settings;
}

}  // namespace ebb
