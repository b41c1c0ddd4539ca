#include "metrics/figures.h"

#include <algorithm>

#include "admin/context.h"

namespace ebb::metrics {
namespace {

void ReadCommands(const AdminContext& admin, Figures& figures) {
  const Stats& stats = admin.env.stats;
  figures.counters.commands = stats.commands_processed;
  figures.error_replies = stats.error_replies;
  if (const auto oom = stats.errors_by_code.find("OOM"); oom != stats.errors_by_code.end())
    figures.counters.refused_for_memory = oom->second;

  for (const Command& command : admin.env.commands.rows()) {
    const CommandStats& tally = stats.commands[command.id];
    if (tally.calls == 0 && tally.rejected == 0) continue;
    figures.commands.push_back(
        {command.name, tally.calls, tally.failed, tally.rejected, tally.time});
    if (tally.nanos == nullptr) continue;
    figures.command_nanos.Add(*tally.nanos);
    figures.command_time += tally.time;
  }
}

void ReadKeys(AdminContext& admin, Figures& figures) {
  const KeyspaceStats& stats = admin.store.partition.keyspace.stats();
  figures.counters.hits = stats.hits;
  figures.counters.misses = stats.misses;
  figures.counters.expired_keys = stats.expired_keys;
  figures.counters.evicted_keys = stats.evicted_keys;
  figures.counters.unfed = stats.unfed;
  figures.expired_members = stats.expired_members;
  figures.expiry_lag_us = stats.expiry_lag_us;
  figures.total_expiry_lag_us = stats.total_expiry_lag_us;
  for (const Db& db : admin.store.partition.keyspace.open_dbs()) {
    const Table& table = db.table();
    if (!table.empty()) figures.dbs.push_back({db.index(), table.size(), table.deadline_count()});
  }
}

}  // namespace

size_t Figures::keys() const {
  size_t total = 0;
  for (const DbFigures& db : dbs) total += db.keys;
  return total;
}

size_t Figures::expiring_keys() const {
  size_t total = 0;
  for (const DbFigures& db : dbs) total += db.expiring_keys;
  return total;
}

Figures ReadFigures(AdminContext& admin) {
  const Snapshots& snapshots = admin.persistence.snapshots;
  const Replication& replication = admin.replication;
  const auto is_connected = [](const auto& numbered) { return numbered.second->connected(); };
  Figures figures = {
      .uptime = admin.env.steady_now - admin.state.started_at,
      .now = admin.store.partition.keyspace.now(),
      .port = admin.env.config.port,
      .loading = admin.state.loading,
      .expiry_strategy = admin.env.config.expiry_strategy,
      .used_memory = admin.store.partition.storage.used_bytes(),
      .maxmemory = static_cast<size_t>(admin.env.config.maxmemory),
      .policy = admin.env.config.maxmemory_policy,
      .policy_name = admin.env.settings.TextOf("maxmemory-policy"),
      .clients = static_cast<size_t>(std::ranges::count_if(admin.sessions.clients(), is_connected)),
      .blocked_clients = admin.store.partition.waiters.client_count(),
      .connections = admin.env.stats.connections_received,
      .rejected_connections = admin.env.stats.connections_rejected,
      .bytes_received = admin.env.stats.bytes_received,
      .bytes_sent = admin.env.stats.bytes_sent,
      .unsaved_changes = snapshots.unsaved_changes(),
      .last_saved = snapshots.last_saved(),
      .snapshot_failed = snapshots.record().failures_in_a_row != 0,
      .log_failed = !admin.sessions.durability.failure().empty(),
      .is_replica = admin.state.role.is_replica,
      .is_cut_off = admin.state.role.is_cut_off,
      .replicas = replication.replicas.count(),
      .replication_offset = replication.history.offset(),
  };
  ReadCommands(admin, figures);
  ReadKeys(admin, figures);
  return figures;
}

std::vector<RuleFigures> ReadRules(AdminContext& admin) {
  std::vector<RuleFigures> rules;
  for (const ActiveRule& rule : admin.store.rules.all())
    rules.push_back({static_cast<const Rule&>(rule), rule.tally});
  return rules;
}

}  // namespace ebb::metrics
