// INFO replication. Sentinel steers by these fields.
#include <chrono>
#include <optional>
#include <string>

#include "admin/context.h"
#include "base/text/format.h"
#include "commands/admin/info.h"

namespace ebb::info {
namespace {

void DescribeLink(const AdminContext& admin, const PrimaryLink* link, InfoText& out) {
  const auto seconds_since = [&](std::optional<Nanos> then) -> int64_t {
    return then ? (admin.env.steady_now - *then) / std::chrono::seconds(1) : -1;
  };
  const bool is_syncing = link != nullptr && link->stage() == PrimaryLink::Stage::kSyncing;
  out.Add("master_link_status", admin.state.role.is_cut_off ? "down" : "up");
  out.Add("master_last_io_seconds_ago",
          seconds_since(link != nullptr ? link->heard_at() : std::nullopt));
  out.Add("master_sync_in_progress", is_syncing);
  if (is_syncing) out.Add("master_sync_read_bytes", link->snapshot_bytes());
  if (!admin.state.role.is_cut_off) return;
  out.Add("master_link_down_since_seconds",
          seconds_since(link != nullptr ? link->down_since() : std::nullopt));
  if (link != nullptr && !link->last_problem().empty())
    out.Add("master_link_down_reason", link->last_problem());
}

std::string_view StateOf(const Replica& replica) {
  if (replica.online()) return "online";
  return replica.stage == Replica::Stage::kWaiting ? "wait_bgsave" : "send_bulk";
}

void DescribeReplicas(const Config& config, const Replicas& replicas, InfoText& out) {
  out.Add("connected_slaves", replicas.count());
  if (config.min_replicas_to_write != 0) out.Add("min_slaves_good_slaves", replicas.CountGood());
  for (size_t index = 0; const Replica& replica : replicas.all()) {
    out.Add(Format("slave{}", index++),
            Format("ip={},port={},state={},offset={},lag={}", replica.address.host,
                   replica.address.port, StateOf(replica), replica.acknowledged,
                   replicas.LagOf(replica)));
  }
}

// Redis numbers a stream's bytes from 1.
void DescribeHistory(const Config& config, const History& history, InfoText& out) {
  const std::optional<History::Ancestor>& ancestor = history.ancestor;
  out.Add("master_replid", history.id);
  out.Add("master_replid2", ancestor ? ancestor->id : std::string(kReplicationIdSize, '0'));
  out.Add("master_repl_offset", history.offset());
  out.Add("second_repl_offset", ancestor ? static_cast<int64_t>(ancestor->until) + 1 : -1);
  out.Add("repl_backlog_active", history.recording);
  out.Add("repl_backlog_size", config.repl_backlog_size);
  out.Add("repl_backlog_first_byte_offset", history.recording ? history.backlog.begin() + 1 : 0);
  out.Add("repl_backlog_histlen", history.backlog.size());
}

}  // namespace

void Replication(AdminContext& admin, InfoText& out) {
  admin.store.journal.Flush();
  const Config& config = admin.env.config;
  const ebb::Replication& replication = admin.replication;
  out.Add("role", config.replicaof ? "slave" : "master");
  if (config.replicaof) {
    out.Add("master_host", config.replicaof->host);
    out.Add("master_port", config.replicaof->port);
    DescribeLink(admin, replication.link(), out);
    out.Add("slave_repl_offset", replication.history.offset());
    out.Add("slave_priority", config.replica_priority);
    out.Add("slave_read_only", config.replica_read_only);
    out.Add("replica_announced", config.replica_announced);
  }
  DescribeReplicas(config, replication.replicas, out);
  const char* under_way = config.replicaof ? "failover-in-progress" : "waiting-for-sync";
  out.Add("master_failover_state", replication.failing_over() ? under_way : "no-failover");
  DescribeHistory(config, replication.history, out);
}

}  // namespace ebb::info
