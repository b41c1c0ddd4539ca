#include "metrics/figures.h"

#include <algorithm>

#include "engine/engine.h"
#include "persist/persistence.h"
#include "replication/replication.h"

namespace ebb::metrics {
namespace {

void ReadCommands(const Engine& engine, Figures& figures) {
  const Stats& stats = engine.stats;
  figures.counters.commands = stats.commands_processed;
  figures.error_replies = stats.error_replies;
  if (const auto oom = stats.errors_by_code.find("OOM"); oom != stats.errors_by_code.end())
    figures.counters.refused_for_memory = oom->second;

  for (const Command& command : engine.commands.rows()) {
    const CommandStats& tally = stats.commands[command.id];
    if (tally.calls == 0 && tally.rejected == 0) continue;
    figures.commands.push_back(
        {command.name, tally.calls, tally.failed, tally.rejected, tally.time});
    if (tally.nanos == nullptr) continue;
    figures.command_nanos.Add(*tally.nanos);
    figures.command_time += tally.time;
  }
}

void ReadKeys(Engine& engine, Figures& figures) {
  const KeyspaceStats& stats = engine.keyspace.stats();
  figures.counters.hits = stats.hits;
  figures.counters.misses = stats.misses;
  figures.counters.expired_keys = stats.expired_keys;
  figures.counters.evicted_keys = stats.evicted_keys;
  figures.counters.unfed = stats.unfed;
  figures.expired_members = stats.expired_members;
  figures.expiry_lag_us = stats.expiry_lag_us;
  figures.total_expiry_lag_us = stats.total_expiry_lag_us;
  for (const Db& db : engine.keyspace.open_dbs()) {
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

Figures ReadFigures(Engine& engine) {
  const Snapshots& snapshots = engine.services.persistence->snapshots;
  const Replication& replication = *engine.services.replication;
  const auto is_connected = [](const auto& numbered) { return numbered.second->connected(); };
  Figures figures = {
      .uptime = engine.steady_now() - engine.started_at,
      .now = engine.keyspace.now(),
      .port = engine.config.port,
      .loading = engine.loading,
      .expiry_strategy = engine.config.expiry_strategy,
      .used_memory = engine.storage.used_bytes(),
      .maxmemory = static_cast<size_t>(engine.config.maxmemory),
      .policy = engine.config.maxmemory_policy,
      .policy_name = engine.settings.TextOf("maxmemory-policy"),
      .clients = static_cast<size_t>(std::ranges::count_if(engine.clients(), is_connected)),
      .blocked_clients = engine.waiters.client_count(),
      .connections = engine.stats.connections_received,
      .rejected_connections = engine.stats.connections_rejected,
      .bytes_received = engine.stats.bytes_received,
      .bytes_sent = engine.stats.bytes_sent,
      .unsaved_changes = snapshots.unsaved_changes(),
      .last_saved = snapshots.last_saved(),
      .snapshot_failed = snapshots.record().failures_in_a_row != 0,
      .log_failed = !engine.durability.failure().empty(),
      .is_replica = engine.role.is_replica,
      .is_cut_off = engine.role.is_cut_off,
      .replicas = replication.replicas.count(),
      .replication_offset = replication.history.offset(),
  };
  ReadCommands(engine, figures);
  ReadKeys(engine, figures);
  return figures;
}

std::vector<RuleFigures> ReadRules(Engine& engine) {
  std::vector<RuleFigures> rules;
  for (const ActiveRule& rule : engine.keyspace.rules().all())
    rules.push_back({static_cast<const Rule&>(rule), rule.tally});
  return rules;
}

}  // namespace ebb::metrics
