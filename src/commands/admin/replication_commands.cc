// Roles, both ends of the replication handshake, and waiting for replicas.

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "admin/context.h"

namespace ebb {
namespace replication_commands {
namespace {

Replication& ReplicationOf(const AdminCall& call) { return call.admin.replication; }

Status ReplicaOf(AdminCall& call) {
  Replication& replication = ReplicationOf(call);
  if (replication.failing_over()) return Fail("ERR REPLICAOF not allowed while failing over.");
  if (call.client.Is(ClientFlag::kReplica | ClientFlag::kReplaying))
    return Fail("ERR Command is not valid when client is a replica.");
  if (Args args = call.args.From(1); args.Eat("NO") && args.Eat("ONE")) {
    replication.Lead();
    return call.reply.Ok();
  }
  const HostAndPort primary = {
      std::string(call.args[1]),
      EBB_TRY(ToIntegerIn(call.args[2], 0, UINT16_MAX, "ERR Invalid master port"))};
  if (primary == call.config.replicaof)
    return call.reply.Simple("OK Already connected to specified master");
  replication.Follow(primary);
  return call.reply.Ok();
}

Status Acknowledge(AdminCall& call, Args args) {
  const std::optional<uint64_t> offset = ParseUnsigned(args.Take());
  if (!offset || !call.client.Is(ClientFlag::kReplica)) return {};
  const uint64_t durable = args.Eat("FACK", 1) ? ParseUnsigned(args.front()).value_or(0) : 0;
  ReplicationOf(call).replicas.NoteAcknowledgement(call.client, *offset, durable);
  ReplicationOf(call).ReviewProgress();
  return {};
}

Status TakeOption(Args& args, Replica& replica) {
  constexpr size_t kLongestHost = 255;
  if (args.Eat("listening-port")) {
    replica.address.port = EBB_TRY(ToIntegerIn(args.Take(), 0, UINT16_MAX, errors::kNotInteger));
  } else if (args.Eat("ip-address")) {
    // It goes into a list of fields in INFO.
    if (args.front().size() > kLongestHost || args.front().find_first_of(", ") != std::string::npos)
      return Fail("ERR REPLCONF ip-address provided by replica instance is not a host name");
    replica.address.host = args.Take();
  } else if (args.Eat("capa")) {
    if (args.Eat("eof")) replica.takes_end_mark = true;
    else if (args.Eat("psync2")) replica.takes_new_id = true;
    else if (args.Eat("ebb")) replica.kind = PeerKind::kEbb;
    else args.Take();
  } else if (args.Eat("version")) {
    if (replica.kind != PeerKind::kEbb)
      replica.kind = PeerKind::kValkey;  // Redis does not send it.
    args.Take();
  } else if (args.Eat("rdb-only")) {
    replica.wants_only_snapshot = EBB_TRY(ToIntegerIn(args.Take(), 0, 1, errors::kNotInteger)) == 1;
  } else if (args.Eat("rdb-filter-only")) {
    if (args.Eat("functions")) replica.scope = rdb::Scope::kLibraries;
    else if (args.Eat("")) replica.scope = rdb::Scope::kNothing;
    else return Fail("ERR Unsupported rdb-filter-only option: {}", args.front());
  } else {
    return Fail("ERR Unrecognized REPLCONF option: {}", args.front());
  }
  return {};
}

// ACK and GETACK have no reply. A replica's link answers GETACK itself.
Status ReplConf(AdminCall& call) {
  Args args = call.args.From(1);
  if (args.size() % 2 != 0) return Fail(errors::kSyntax);
  if (args.Eat("ACK")) return Acknowledge(call, args);
  if (args.Eat("GETACK")) {
    if (!call.replaying()) return {};
    if (PrimaryLink* link = ReplicationOf(call).link()) link->AcknowledgeSoon();
    return {};
  }
  if (call.client.Is(ClientFlag::kReplica)) return {};
  while (!args.empty()) EBB_TRY(TakeOption(args, ReplicationOf(call).replicas.Of(call.client)));
  return call.reply.Ok();
}

Status TakeOver(const AdminCall& call) {
  if (!call.admin.state.role.is_replica)
    return Fail("ERR PSYNC FAILOVER can't be sent to a master.");
  if (call.args[1] != ReplicationOf(call).history.id)
    return Fail("ERR PSYNC FAILOVER replid must match my replid.");
  ReplicationOf(call).Lead();
  return {};
}

template <bool kMayContinue>
Status Sync(AdminCall& call) {
  if (call.client.Is(ClientFlag::kReplica | ClientFlag::kReplaying)) return {};
  // The offset is that of the first byte wanted, counting from 1.
  const int64_t wanted = kMayContinue ? EBB_TRY(ToInteger(call.args[2])) : 0;
  if (call.args.size() > 3 && EqualsIgnoringCase(call.args[3], "FAILOVER")) EBB_TRY(TakeOver(call));
  Replication& replication = ReplicationOf(call);
  if (replication.failing_over()) return Fail("NOMASTERLINK Can't SYNC while failing over");
  if (call.admin.state.role.is_cut_off)
    return Fail("NOMASTERLINK Can't SYNC while not connected with my master");

  Stats& stats = call.admin.env.stats;
  if (wanted > 0 && replication.replicas.Continue(call.client, call.args[1], wanted - 1)) {
    ++stats.partial_syncs;
    return {};
  }
  if (kMayContinue && call.args[1] != "?") ++stats.refused_partial_syncs;
  ++stats.full_syncs;
  replication.replicas.SyncInFull(call.client, kMayContinue);
  return {};
}

Status Role(AdminCall& call) {
  const Replication& replication = ReplicationOf(call);
  Reply& reply = call.reply;
  const auto offset = static_cast<int64_t>(replication.history.offset());
  if (const std::optional<HostAndPort>& primary = call.config.replicaof) {
    constexpr std::array kStages = {"connect", "connecting", "sync", "connected"};
    const PrimaryLink* link = replication.link();
    reply.Array(5);
    reply.Bulk("slave");
    reply.Bulk(primary->host);
    reply.Integer(primary->port);
    reply.Bulk(kStages[link == nullptr ? 0 : static_cast<size_t>(link->stage())]);
    return reply.Integer(call.admin.state.role.is_cut_off ? -1 : offset);
  }
  reply.Array(3);
  reply.Bulk("master");
  reply.Integer(offset);
  auto replicas = replication.replicas.all();
  reply.Array(std::ranges::count_if(replicas, &Replica::online));
  for (const Replica& replica : replicas) {
    if (!replica.online()) continue;
    reply.BulkArray(std::array{replica.address.host, std::to_string(replica.address.port),
                               std::to_string(replica.acknowledged)});
  }
  return {};
}

// Counts the replicas whose `progress` covers every write so far.
auto CounterOf(const AdminCall& call, uint64_t Replica::* progress) {
  call.admin.store.journal.Flush();
  const Replication& replication = ReplicationOf(call);
  return [&replication, progress, target = replication.replicas.written_offset()]() -> int64_t {
    return std::ranges::count_if(replication.replicas.all(), [&](const Replica& replica) {
      return replica.stage == Replica::Stage::kStreaming && replica.speaks_psync &&
             replica.*progress >= target;
    });
  };
}

// The answer is the same whether the wait is over or has timed out.
Status Await(AdminCall& call, Nanos timeout, const Replication::Condition& over,
             const std::function<void(Reply&)>& answer) {
  if (over() || !call.may_block()) {
    answer(call.reply);
    return {};
  }
  // The wait holds the only strong reference, so a client that has gone is never released.
  const auto owned = std::make_shared<Replication::Condition>(over);
  ReplicationOf(call).ReleaseWhen(call.client, owned);
  if (!call.admin.state.pause.active()) ReplicationOf(call).replicas.AskForAcknowledgements();
  return call.Block(
      {.timeout = timeout, .on_timeout = [owned, answer](Reply& reply) { answer(reply); }});
}

Status WaitForReplicas(AdminCall& call) {
  if (call.admin.state.role.is_replica) {
    return Fail(
        "ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if "
        "a replica is configured to be writable (which is not the default) writes to replicas are "
        "just local and are not propagated.");
  }
  const int64_t wanted = EBB_TRY(ToInteger(call.args[1]));
  const Nanos timeout = EBB_TRY(ParseTimeoutMillis(call.args[2]));
  const auto count = CounterOf(call, &Replica::acknowledged);
  return Await(
      call, timeout, [=] { return count() >= wanted; },
      [=](Reply& reply) { reply.Integer(count()); });
}

Status WaitForLogs(AdminCall& call) {
  EBB_TRY(ToInteger(call.args[1]));
  const int64_t wanted_here = EBB_TRY(
      ToIntegerIn(call.args[1], 0, 1, "ERR value is out of range, value must between 0 and 1"));
  const int64_t wanted = EBB_TRY(
      ToIntegerIn(call.args[2], 0, INT64_MAX, "ERR value is out of range, must be positive"));
  const Nanos timeout = EBB_TRY(ParseTimeoutMillis(call.args[3]));
  if (call.admin.state.role.is_replica) {
    return Fail(
        "ERR WAITAOF cannot be used with replica instances. Please also note that writes to "
        "replicas are just local and are not propagated.");
  }
  constexpr const char* kNoLog =
      "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.";
  // The log may also be turned off during the wait.
  const auto lacks_log = [wanted_here, &config = call.config] {
    return wanted_here > 0 && !config.appendonly;
  };
  if (lacks_log()) return Fail(kNoLog);

  const auto count = CounterOf(call, &Replica::durable);
  Appender& appender = call.admin.persistence.log.appender;
  const auto count_here = [&appender, target = appender.offset()]() -> int64_t {
    return appender.IsOnDisk(target) ? 1 : 0;
  };
  if (wanted_here > count_here() && call.config.appendfsync != FsyncPolicy::kNever)
    appender.RequestSync();
  const auto over = [=] {
    return lacks_log() || (count_here() >= wanted_here && count() >= wanted);
  };
  const auto answer = [=, &admin = call.admin](Reply& reply) {
    if (lacks_log()) return admin.sessions.SendError(reply, kNoLog);
    reply.Array(2);
    reply.Integer(count_here());
    reply.Integer(count());
  };
  return Await(call, timeout, over, answer);
}

Result<Replication::Failover> ParseFailover(Args args) {
  Replication::Failover failover;
  while (!args.empty()) {
    if (failover.timeout == Nanos::zero() && args.Eat("TIMEOUT", 1)) {
      if (EBB_TRY(ToInteger(args.front())) <= 0)
        return Fail("ERR FAILOVER timeout must be greater than 0");
      failover.timeout = EBB_TRY(ParseTimeoutMillis(args.Take()));
    } else if (!failover.target && args.Eat("TO", 2)) {
      const std::string host(args.Take());
      failover.target = HostAndPort{host, EBB_TRY(ToInteger(args.Take()))};
    } else if (!failover.force && args.Eat("FORCE")) {
      failover.force = true;
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return failover;
}

Status Failover(AdminCall& call) {
  Replication& replication = ReplicationOf(call);
  if (call.args.size() == 2 && EqualsIgnoringCase(call.args[1], "ABORT")) {
    if (!replication.failing_over()) return Fail("ERR No failover in progress.");
    replication.AbortFailover("a client asked");
    return call.reply.Ok();
  }
  const Replication::Failover failover = EBB_TRY(ParseFailover(call.args.From(1)));
  if (replication.failing_over()) return Fail("ERR FAILOVER already in progress.");
  if (call.admin.state.role.is_replica)
    return Fail("ERR FAILOVER is not valid when server is a replica.");
  if (replication.replicas.count() == 0) return Fail("ERR FAILOVER requires connected replicas.");
  if (failover.force && (!failover.target || failover.timeout == Nanos::zero()))
    return Fail("ERR FAILOVER with force option requires both a timeout and target HOST and IP.");
  if (failover.target) {
    auto replicas = replication.replicas.all();
    const auto target = std::ranges::find(replicas, *failover.target, &Replica::address);
    if (target == replicas.end())
      return Fail("ERR FAILOVER target HOST and PORT is not a replica.");
    if (!(*target).online()) return Fail("ERR FAILOVER target replica is not online.");
  }
  replication.BeginFailover(failover);
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kChangesRole = kAdmin | kNoScript | kStale | kNoAsyncLoading;
constexpr Flags<CommandFlag> kSyncs = kAdmin | kNoScript | kNoAsyncLoading | kNoMulti;

// clang-format off
constexpr Command kRows[] = {
    {.name = "replicaof", .run = ReplicaOf, .arity = 3, .flags = kChangesRole,
     .syntax = "<host port | NO ONE>",
     .summary = "Makes the server a replica of another, or a primary again."},
    {.name = "slaveof", .run = ReplicaOf, .arity = 3, .flags = kChangesRole,
     .syntax = "<host port | NO ONE>", .summary = "The old name of REPLICAOF."},
    {.name = "failover", .run = Failover, .arity = AtLeast(1), .flags = kAdmin | kNoScript | kStale,
     .syntax = "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]",
     .summary = "Trades places with a replica, and loses no write."},
    {.name = "role", .run = Role, .arity = 1, .flags = kNoScript | kLoading | kStale | kFast,
     .acl = Acl::kAdmin | Acl::kDangerous,
     .summary = "Gives the server's role and offset, and its primary or its replicas."},
    {.name = "wait", .run = WaitForReplicas, .arity = 3, .flags = kBlocking,
     .acl = Acl::kConnection, .syntax = "numreplicas timeout",
     .summary = "Waits until that many replicas have every write so far."},
    {.name = "waitaof", .run = WaitForLogs, .arity = 4, .flags = kBlocking,
     .acl = Acl::kConnection, .syntax = "numlocal numreplicas timeout",
     .summary = "Waits until every write so far is on disk, here and on that many replicas."},
    {.name = "replconf", .run = ReplConf, .arity = AtLeast(1),
     .flags = kAdmin | kNoScript | kLoading | kStale | kAllowBusy | kPeersApply,
     .syntax = "[option value [option value ...]]",
     .summary = "For a replica to describe itself, and say how far it has come."},
    {.name = "psync", .run = Sync<true>, .arity = AtLeast(3), .flags = kSyncs,
     .syntax = "replicationid offset [FAILOVER]",
     .summary = "For a replica to ask for what it lacks, and for every write from then on."},
    {.name = "sync", .run = Sync<false>, .arity = 1, .flags = kSyncs,
     .summary = "Gives a snapshot, and every write from then on."},
};
// clang-format on

}  // namespace
}  // namespace replication_commands

std::span<const Command> ReplicationCommands() { return replication_commands::kRows; }

}  // namespace ebb
