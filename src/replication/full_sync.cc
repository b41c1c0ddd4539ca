// Gives one snapshot to all the replicas that are waiting for one.

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "base/text/format.h"
#include "persist/persistence.h"
#include "replication/replicas.h"
#include "replication/transfer.h"

namespace ebb {
namespace {

using namespace std::chrono_literals;
using enum Replica::Stage;

// A replica that is waiting for a snapshot logs this, and tries again.
void Refuse(Client& client, std::string_view why) {
  log::Warning("Replica {} cannot sync: {}", client.address, why);
  client.reply.Error(Format("ERR {}", why));
  client.flags.Set(ClientFlag::kCloseAfterReply);
  client.Wake();
}

}  // namespace

void Replicas::SyncInFull(Client& client, bool speaks_psync) {
  log::Notice("Replica {} needs a full sync", client.address);
  if (!history_.recording) {
    ForgetHistory();
    history_.recording = true;
    ChooseSource();
  }
  client.flags.Set(ClientFlag::kReplica | ClientFlag::kRepliesOff);
  Replica& replica = Of(client);
  replica.speaks_psync = speaks_psync;
  Enter(replica, kWaiting);
  if (const Nanos delay = DelayFor(replica); delay > 0s) {
    log::Warning("The last full syncs of replica {} failed, so this one waits {} seconds",
                 client.address, delay / 1s);
  }
  WakeWithin(0ms);
}

Nanos Replicas::DelayFor(const Replica& replica) const {
  return replica.acknowledges() ? backoff_.DelayFor(replica.address, env_.steady_now) : 0s;
}

void Replicas::StartTransferIfDue() {
  const Config& config = env_.config;
  auto replicas = all();
  const auto first = std::ranges::find_if(replicas, [this](const Replica& replica) {
    return replica.stage == kWaiting && LagOf(replica) * 1s >= DelayFor(replica);
  });
  if (first == replicas.end()) return;
  // Those that want another scope wait for a later snapshot. Those that are delayed share this one.
  const rdb::Scope scope = (*first).scope;
  int64_t waiting = 0;
  int64_t longest_wait = 0;
  bool diskless = config.repl_diskless_sync;
  for (const Replica& replica : replicas) {
    if (replica.stage != kWaiting || replica.scope != scope) continue;
    ++waiting;
    longest_wait = std::max(longest_wait, LagOf(replica));
    diskless &= replica.takes_end_mark;
  }
  const int64_t enough = config.repl_diskless_sync_max_replicas;
  const bool more_may_come =
      longest_wait < config.repl_diskless_sync_delay && (enough == 0 || waiting < enough);
  if (diskless && more_may_come) return;
  Child& child = persistence_.child;
  if (child.running()) return WakeWithin(10ms);

  store_.journal.Cut();
  auto transfer = std::make_unique<Transfer>(child, env_.files);
  const Outcome<> started = transfer->Start(env_, store_, persistence_, diskless, scope);
  ForEach([&](Replica& replica, Client& client) {
    if (replica.stage != kWaiting || replica.scope != scope) return;
    if (replica.acknowledges()) backoff_.NoteAttempt(replica.address, env_.steady_now);
    if (!started) return Refuse(client, started.error());
    if (replica.speaks_psync)
      client.reply.Simple(Format("FULLRESYNC {} {}", history_.id, history_.offset()));
    client.Wake();
    replica.sent = history_.offset();
    Enter(replica, kReceiving);
  });
  if (started) transfer_ = std::move(transfer);
}

// It goes at the pace of the slowest, until repl-timeout drops that one.
void Replicas::AdvanceTransfer() {
  std::optional<size_t> most_unsent;
  ForEach([&](const Replica& replica, const Client& client) {
    if (replica.stage == kReceiving)
      most_unsent = std::max(most_unsent.value_or(0), client.output.size() + client.unsent_bytes);
  });
  if (!most_unsent) return transfer_.reset();
  if (*most_unsent >= kWindow) return WakeWithin(1ms);

  const bool is_first = !transfer_->has_begun();
  const Outcome<std::string_view> bytes = transfer_->Next(kWindow);
  if (bytes && bytes->empty() && !transfer_->has_ended()) return WakeWithin(1ms);
  ForEach([&](Replica& replica, Client& client) {
    if (replica.stage != kReceiving) return;
    if (!bytes) return is_first ? Refuse(client, bytes.error()) : Drop(client, bytes.error());
    // A backup tool takes any snapshot.
    if (is_first && !replica.wants_only_snapshot && !CanLoad(replica.kind, transfer_->version())) {
      return Refuse(client, Format("the primary holds data that {} cannot load (format {})",
                                   NameOf(replica.kind), rdb::SignatureOf(transfer_->version())));
    }
    Deliver(replica, client, *bytes);
  });
  if (!bytes || transfer_->has_ended()) transfer_.reset();
  WakeWithin(0ms);
}

void Replicas::Deliver(Replica& replica, Client& client, std::string_view bytes) {
  client.output.Append(bytes);
  client.Wake();
  if (!transfer_->has_ended()) return;
  log::Notice("Replica {} has been sent its snapshot", client.address);
  client.flags.Set(ClientFlag::kCloseAfterReply, replica.wants_only_snapshot);
  Enter(replica, transfer_->is_diskless() ? kInstalling : kStreaming);
}

}  // namespace ebb
