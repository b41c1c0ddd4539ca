// The sections of INFO. A field has Redis's name where Redis has the figure, and is left out where
// Ebb has nothing to measure.
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <system_error>

#include "admin/context.h"
#include "base/text/format.h"
#include "commands/admin/info.h"
#include "config/version.h"
#include "metrics/footprint.h"

namespace ebb::info {
namespace {

using namespace std::chrono_literals;

double Ratio(size_t part, size_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

double Millis(Nanos time) { return std::chrono::duration<double, std::milli>(time).count(); }

std::string Describe(const SlowTally& slow) {
  if (slow.count == 0) return "";
  return Format(",slowlog_count={},slowlog_time_ms_sum={:.2f},slowlog_time_ms_max={:.2f}",
                slow.count, Millis(slow.total), Millis(slow.longest));
}

std::string OperatingSystem() {
  utsname system{};
  uname(&system);
  return Format("{} {} {}", system.sysname, system.release, system.machine);
}

struct ClientTotals {
  size_t connected = 0;
  size_t postponed = 0;
  size_t largest_input = 0;
  size_t largest_output = 0;
};

ClientTotals SumClients(const AdminContext& admin) {
  ClientTotals totals;
  for (const auto& [id, client] : admin.sessions.clients()) {
    if (!client->connected()) continue;
    ++totals.connected;
    if (client->Is(ClientFlag::kPostponed)) ++totals.postponed;
    totals.largest_input = std::max(totals.largest_input, client->unread_bytes);
    totals.largest_output = std::max(totals.largest_output, client->pending_output());
  }
  return totals;
}

void AddPause(const AdminContext& admin, InfoText& out) {
  constexpr const char* kActions[] = {"none", "write", "all"};
  const Pause& pause = admin.state.pause;
  const ebb::Replication& replication = admin.replication;
  std::string_view reason = pause.active() ? "client_pause" : "none";
  if (replication.failing_over()) reason = "failover_in_progress";
  if (replication.shutdown.waiting()) reason = "shutdown_in_progress";
  out.Add("paused_reason", reason);
  out.Add("paused_actions", kActions[static_cast<size_t>(pause.scope())]);
  out.Add("paused_timeout_milliseconds",
          pause.active() ? std::max(0ns, pause.ends_at() - admin.env.steady_now) / 1ms : 0);
}

void AddSeconds(std::string_view name, timeval time, InfoText& out) {
  out.Add(name, Format("{}.{:06}", time.tv_sec, time.tv_usec));
}

rusage UsageOf(int whose) {
  rusage usage{};
  getrusage(whose, &usage);
  return usage;
}

void AddScriptMemory(const Scripting& scripting, InfoText& out) {
  const ScriptCache& scripts = scripting.scripts;
  const FunctionLibraries& libraries = scripting.libraries;
  out.AddBytes("used_memory_lua", scripts.lua_bytes());
  out.Add("used_memory_vm_eval", scripts.lua_bytes());
  out.Add("used_memory_scripts_eval", scripts.text_bytes());
  out.Add("number_of_cached_scripts", scripts.size());
  out.Add("number_of_functions", libraries.function_count());
  out.Add("number_of_libraries", libraries.all().size());
  out.Add("used_memory_vm_functions", libraries.lua_bytes());
  out.AddBytes("used_memory_vm_total", scripts.lua_bytes() + libraries.lua_bytes());
  out.Add("used_memory_functions", libraries.code_bytes());
  out.AddBytes("used_memory_scripts", scripts.text_bytes() + libraries.code_bytes());
}

}  // namespace

void Server(AdminContext& admin, InfoText& out) {
  const Nanos uptime = admin.env.steady_now - admin.state.started_at;
  std::error_code unknown;
  static const std::string kSystem = OperatingSystem();
  static const std::string kExecutable = std::filesystem::read_symlink("/proc/self/exe", unknown);
  out.Add("redis_version", kRedisVersion);
  // What Redis gives for a build that is not from a checkout of its own.
  out.Add("redis_git_sha1", "00000000");
  out.Add("redis_git_dirty", false);
  out.Add("ebb_version", EbbVersion());
  out.Add("redis_mode", "standalone");
  out.Add("os", kSystem);
  out.Add("arch_bits", sizeof(void*) * 8);
  out.Add("multiplexing_api", "epoll");
  out.Add("gcc_version", Format("{}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__));
  out.Add("process_id", getpid());
  out.Add("run_id", admin.state.run_id);
  out.Add("tcp_port",
          admin.env.config.port != 0 ? admin.env.config.port : admin.env.config.tls.port);
  out.Add("server_time_usec", admin.store.partition.keyspace.wall_time() / 1us);
  out.Add("uptime_in_seconds", uptime / 1s);
  out.Add("uptime_in_days", uptime / 24h);
  out.Add("hz", admin.env.config.hz);
  out.Add("configured_hz", admin.env.config.hz);
  out.Add("expiry_strategy", admin.env.settings.TextOf("expiry-strategy"));
  out.Add("executable", kExecutable);
  out.Add("config_file", admin.env.settings.file_path());
  out.Add("io_threads_active", admin.env.config.io_threads > 1);
  if (const Shutdown& shutdown = admin.replication.shutdown; shutdown.waiting())
    out.Add("shutdown_in_milliseconds", shutdown.time_left() / 1ms);
}

void Clients(AdminContext& admin, InfoText& out) {
  const ClientTotals totals = SumClients(admin);
  out.Add("connected_clients", totals.connected);
  out.Add("cluster_connections", 0);
  out.Add("maxclients", admin.env.config.maxclients);
  out.Add("client_recent_max_input_buffer", totals.largest_input);
  out.Add("client_recent_max_output_buffer", totals.largest_output);
  out.Add("blocked_clients", admin.store.partition.waiters.client_count() + totals.postponed);
  out.Add("tracking_clients", admin.store.partition.tracking.client_count());
  out.Add("pubsub_clients", admin.sessions.pubsub.client_count());
  out.Add("watching_clients", admin.store.partition.watches.client_count());
  out.Add("total_watched_keys", admin.store.partition.watches.key_count());
  out.Add("clients_in_timeout_table", admin.store.partition.waiters.timeout_count());
  out.Add("total_blocking_keys", admin.store.partition.waiters.key_count());
  out.Add("total_blocking_keys_on_nokey",
          admin.store.partition.waiters.count_of_keys_awaited_for_any_change());
  AddPause(admin, out);
}

void Memory(AdminContext& admin, InfoText& out) {
  const metrics::Footprint footprint = metrics::ReadFootprint(admin);
  const size_t used = footprint.data;
  const size_t peak = footprint.peak_data;
  const size_t resident = footprint.resident;
  size_t overhead = 0;
  for (const Db& db : admin.store.partition.keyspace.open_dbs())
    overhead += db.table().overhead_bytes();

  out.AddBytes("used_memory", used);
  out.AddBytes("used_memory_rss", resident);
  out.AddBytes("used_memory_peak", peak);
  out.Add("used_memory_peak_perc", Format("{:.2f}%", 100 * Ratio(used, peak)));
  out.Add("used_memory_overhead", overhead);
  const size_t dataset = used - std::min(used, overhead);
  out.Add("used_memory_dataset", dataset);
  out.Add("used_memory_dataset_perc", Format("{:.2f}%", 100 * Ratio(dataset, used)));
  const Storage& storage = admin.store.partition.storage;
  const size_t active =
      storage.heap.used_bytes() + storage.entries.held_bytes() + storage.overflow.held_bytes();
  out.Add("allocator_allocated", used);
  out.Add("allocator_active", active);
  out.Add("allocator_frag_ratio", Ratio(active, used));
  out.Add("allocator_frag_bytes", static_cast<int64_t>(active - used));
  out.Add("rss_overhead_ratio", Ratio(resident, active));
  out.Add("rss_overhead_bytes", static_cast<int64_t>(resident - active));
  static const size_t kSystemMemory = PhysicalMemoryBytes();
  out.AddBytes("total_system_memory", kSystemMemory);
  AddScriptMemory(admin.scripting, out);
  out.AddBytes("maxmemory", admin.env.config.maxmemory);
  out.Add("maxmemory_policy", admin.env.settings.TextOf("maxmemory-policy"));
  out.Add("mem_fragmentation_ratio", Ratio(resident, used));
  out.Add("mem_fragmentation_bytes", static_cast<int64_t>(resident - used));
  out.Add("mem_not_counted_for_evict", 0);  // All of used_memory counts.
  out.Add("mem_replication_backlog", footprint.backlog);
  out.Add("mem_total_replication_buffers", footprint.backlog + footprint.replicas);
  out.Add("mem_clients_slaves", footprint.replicas);
  out.Add("mem_clients_normal", footprint.clients);
  out.Add("mem_cluster_links", 0);
  out.Add("mem_aof_buffer", admin.persistence.log.appender.unwritten_bytes());
  out.Add("mem_allocator", "ebb-slab");
  out.Add("active_defrag_running", admin.store.partition.compactor.running());
  out.Add("compaction_rounds", admin.store.partition.compactor.rounds());
  out.Add("lazyfree_pending_objects", admin.store.partition.storage.freer.pending());
  out.Add("lazyfreed_objects", admin.store.partition.storage.freer.freed_in_slices() -
                                   admin.env.stats.freed_in_slices_at_reset);
}

void Stats(AdminContext& admin, InfoText& out) {
  const ebb::Stats& stats = admin.env.stats;
  out.Add("total_connections_received", stats.connections_received);
  out.Add("total_commands_processed", stats.commands_processed);
  out.Add("instantaneous_ops_per_sec", static_cast<int64_t>(stats.command_rate.PerSecond()));
  out.Add("total_net_input_bytes", stats.bytes_received);
  out.Add("total_net_output_bytes", stats.bytes_sent);
  out.Add("instantaneous_input_kbps", stats.input_rate.PerSecond() / 1024);
  out.Add("instantaneous_output_kbps", stats.output_rate.PerSecond() / 1024);
  const Child& child = admin.persistence.child;
  out.Add("total_forks", child.forks());
  out.Add("latest_fork_usec", child.last_fork_took() / std::chrono::microseconds(1));
  out.Add("migrate_cached_sockets", 0);  // MIGRATE closes its connection.
  out.Add("rejected_connections", stats.connections_rejected);
  out.Add("sync_full", stats.full_syncs);
  out.Add("sync_partial_ok", stats.partial_syncs);
  out.Add("sync_partial_err", stats.refused_partial_syncs);

  const KeyspaceStats& keys = admin.store.partition.keyspace.stats();
  out.Add("expired_subkeys", keys.expired_members);
  out.Add("expired_subkeys_active", keys.expired_members_unread);
  out.Add("expired_keys", keys.expired_keys);
  out.Add("expired_keys_active", keys.expired_keys_unread);
  out.Add("expiry_lag_p50_usec", keys.expiry_lag_us.Percentile(50));
  out.Add("expiry_lag_p99_usec", keys.expiry_lag_us.Percentile(99));
  out.Add("expiry_lag_p999_usec", keys.expiry_lag_us.Percentile(99.9));
  out.Add("expiry_lag_max_usec", keys.expiry_lag_us.max());
  out.Add("evicted_keys", keys.evicted_keys);
  out.Add("blessed_keys", admin.store.partition.keyspace.blessed_count());
  out.Add("unfed_deaths", keys.unfed);
  out.Add("evicted_scripts", stats.evicted_scripts);
  out.Add("keyspace_hits", keys.hits);
  out.Add("keyspace_misses", keys.misses);

  out.Add("slowlog_commands_count", stats.slow.count);
  out.Add("slowlog_commands_time_ms_max", Millis(stats.slow.longest));
  out.Add("slowlog_commands_time_ms_sum", Millis(stats.slow.total));
  out.Add("total_error_replies", stats.error_replies);
  out.Add("unexpected_error_replies", stats.replay_errors);
  out.Add("client_query_buffer_limit_disconnections", stats.query_buffer_disconnections);
  out.Add("client_output_buffer_limit_disconnections", stats.output_buffer_disconnections);
  out.Add("evicted_clients", stats.evicted_clients);
  const auto& [command, key, channel, login, certificate] = stats.denials;
  out.Add("acl_access_denied_auth", login);
  out.Add("acl_access_denied_cmd", command);
  out.Add("acl_access_denied_key", key);
  out.Add("acl_access_denied_channel", channel);
  out.Add("acl_access_denied_tls_cert", certificate);
  out.Add("pubsub_channels", admin.sessions.pubsub.directory(Topic::kChannel).size());
  out.Add("pubsub_patterns", admin.sessions.pubsub.directory(Topic::kPattern).size());
  out.Add("pubsubshard_channels", admin.sessions.pubsub.directory(Topic::kShardChannel).size());
  out.Add("tracking_total_keys", admin.store.partition.tracking.key_count());
  out.Add("tracking_total_items", admin.store.partition.tracking.item_count());
  out.Add("tracking_total_prefixes", admin.store.partition.tracking.prefix_count());
}

void Cpu(AdminContext& admin, InfoText& out) {
  const rusage own = UsageOf(RUSAGE_SELF);
  const rusage children = UsageOf(RUSAGE_CHILDREN);
  const Nanos locked = admin.env.stats.time_locked;
  AddSeconds("used_cpu_sys", own.ru_stime, out);
  AddSeconds("used_cpu_user", own.ru_utime, out);
  AddSeconds("used_cpu_sys_children", children.ru_stime, out);
  AddSeconds("used_cpu_user_children", children.ru_utime, out);
  // With more reactors, any of their threads may be the one that runs this.
  if (admin.env.config.io_threads == 1) {
    const rusage thread = UsageOf(RUSAGE_THREAD);
    AddSeconds("used_cpu_sys_main_thread", thread.ru_stime, out);
    AddSeconds("used_cpu_user_main_thread", thread.ru_utime, out);
  }
  AddSeconds("used_engine_sec", {locked / 1s, locked % 1s / 1us}, out);
}

void CommandStats(AdminContext& admin, InfoText& out) {
  for (const Command& command : admin.env.commands.rows()) {
    const auto& tally = admin.env.stats.commands[command.id];
    if (tally.calls == 0 && tally.rejected == 0 && tally.failed == 0) continue;
    out.Add(Format("cmdstat_{}", command.name),
            Format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}{}",
                   tally.calls, tally.time / 1us, Ratio(tally.time.count(), tally.calls * 1000),
                   tally.rejected, tally.failed, Describe(tally.slow)));
  }
}

void ErrorStats(AdminContext& admin, InfoText& out) {
  for (const auto& [code, count] : admin.env.stats.errors_by_code) {
    std::string name = "errorstat_" + code;  // Scripts choose their own codes.
    std::ranges::replace_if(name, [](char letter) { return letter == ':' || letter == '#'; }, '_');
    out.Add(name, Format("count={}", count));
  }
}

void LatencyStats(AdminContext& admin, InfoText& out) {
  if (!admin.env.config.latency_tracking) return;
  for (const Command& command : admin.env.commands.rows()) {
    const Histogram* nanos = admin.env.stats.commands[command.id].nanos.get();
    if (nanos == nullptr) continue;
    std::vector<std::string> figures;
    for (const double percent : admin.env.config.latency_tracking_info_percentiles) {
      figures.push_back(Format("p{}={:.3f}", percent, Ratio(nanos->Percentile(percent), 1000)));
    }
    out.Add(Format("latency_percentiles_usec_{}", command.name), Join(figures, ","));
  }
}

void Keyspace(AdminContext& admin, InfoText& out) {
  for (const Db& db : admin.store.partition.keyspace.open_dbs()) {
    const Table& table = db.table();
    if (table.empty()) continue;
    const int64_t mean_ttl = table.deadline_count() == 0 ? 0
                                                         : table.mean_deadline().unix_ms() -
                                                               admin.store.partition.keyspace.now();
    out.Add(
        Format("db{}", db.index()),
        Format("keys={},expires={},avg_ttl={},subexpiry={}", table.size(), table.deadline_count(),
               std::max<int64_t>(mean_ttl, 0), table.timed_hash_count()));
  }
}

}  // namespace ebb::info
