#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "config/config.h"
#include "keyspace/journal.h"
#include "persist/persistence.h"
#include "persist/rdb/scope.h"
#include "replication/history.h"
#include "replication/replica_filter.h"
#include "replication/sync_backoff.h"
#include "sessions/sessions.h"
#include "state/env.h"
#include "state/server_state.h"
#include "state/timers.h"
#include "store/store.h"

namespace ebb {

class Client;
class Transfer;

// A client that has said something of itself with REPLCONF, or asked to be a replica.
struct Replica {
  enum class Stage : uint8_t {
    kIntroduced,
    kWaiting,     // For a snapshot to be started.
    kReceiving,   // The snapshot.
    kInstalling,  // Sent nothing until it acknowledges: Redis finds the end mark only if it is
                  // last.
    kStreaming,
  };

  bool online() const { return stage >= Stage::kInstalling; }
  // A tool that only copies the data or the stream, such as `redis-cli --rdb`, never does.
  bool acknowledges() const { return speaks_psync && !wants_only_snapshot; }

  Stage stage = Stage::kIntroduced;
  HostAndPort address;  // Where it listens.
  PeerKind kind = PeerKind::kRedis;
  bool takes_end_mark = false;
  bool takes_new_id = false;
  bool wants_only_snapshot = false;
  rdb::Scope scope = rdb::Scope::kEverything;
  bool speaks_psync = false;  // One that sent SYNC gets no id or offset, and acknowledges nothing.

  uint64_t sent = 0;  // These three are offsets.
  uint64_t acknowledged = 0;
  uint64_t durable = 0;
  Nanos heard_at{};  // Steady time: its last acknowledgement, or its last change of stage.
  uint64_t bytes_received = 0;  // When it was last seen to have sent anything, and that time.
  Nanos spoke_at{};
  std::optional<ReplicaFilter> filter;
};

// The primary's end of every link. Each replica is a place in the shared backlog, from which its
// client is given a little at a time. It knows no socket. Guarded by the engine lock.
class Replicas final : private JournalReader {
 public:
  Replicas(Env& env, ServerState& state, Sessions& sessions, Store& store, Persistence& persistence,
           History& history);
  Replicas(const Replicas&) = delete;
  Replicas& operator=(const Replicas&) = delete;
  ~Replicas() override;

  // Those that have asked to sync, and are still connected.
  auto all() const {
    return by_client_ |
           std::views::filter([this](const auto& item) { return IsAttached(item.first); }) |
           std::views::values;
  }
  size_t count() const { return std::ranges::distance(all()); }
  // Those that count toward min-replicas-to-write.
  size_t CountGood() const;
  int64_t LagOf(const Replica& replica) const;

  Replica& Of(const Client& client);
  // These answer PSYNC and SYNC. The first does nothing unless the backlog reaches that far back.
  bool Continue(Client& client, std::string_view id, uint64_t offset);
  void SyncInFull(Client& client, bool speaks_psync);
  void NoteAcknowledgement(const Client& client, uint64_t offset, uint64_t durable);

  // Adds whole transactions to the stream: the journal's on a primary, else its primary's bytes.
  void Consume(std::string_view records) override;
  // The end of the last write. Redis and Valkey acknowledge a request for that with the offset
  // before it, so no wait may be for more than this.
  uint64_t written_offset() const { return history_.offset() - bytes_since_write_; }
  // Has each replica acknowledge all that is journalled so far. Requires: this is a primary.
  void AskForAcknowledgements();

  // To be called after a change of role, or of whether the history records.
  void ChooseSource();
  // No server can continue from the present data, nor this one from another's.
  void ForgetHistory();
  void DisconnectAll();
  void Tick();

 private:
  bool wants_messages() const override { return true; }

  Client* ClientOf(uint64_t id) const;
  bool IsAttached(uint64_t id) const;
  // Also forgets those that have gone.
  template <class Visit>
  void ForEach(Visit visit);
  void Enter(Replica& replica, Replica::Stage stage) const;
  void Drop(Client& client, std::string_view why);

  // The stream (replicas.cc).
  void AppendControl(std::string_view command);
  void Pump(size_t fresh_bytes = 0);
  void Feed(Replica& replica, Client& client, size_t fresh_bytes);
  void WakeWithin(Nanos delay);
  void EverySecond();
  void CheckPulse(Replica& replica, Client& client);

  // Full syncs (full_sync.cc).
  Nanos DelayFor(const Replica& replica) const;
  void StartTransferIfDue();
  void AdvanceTransfer();
  void Deliver(Replica& replica, Client& client, std::string_view bytes);

  static constexpr size_t kWindow = 256 << 10;  // A client with this much unsent is given no more.

  Env& env_;
  ServerState& state_;
  Sessions& sessions_;
  Store& store_;
  Persistence& persistence_;
  unsigned ticks_ = 0;
  History& history_;
  std::map<uint64_t, Replica> by_client_;
  std::unique_ptr<Transfer> transfer_;
  // By make: it cannot apply something before this offset, and so must not continue from there.
  std::map<PeerKind, uint64_t> barriers_;
  SyncBackoff backoff_;
  bool reads_journal_ = false;
  uint64_t bytes_since_write_ = 0;
  uint64_t asked_at_ = 0;  // The offset after the last request for acknowledgements.
  Nanos pinged_at_{};
  Nanos last_attached_at_{};
  Timers::Id wake_;
};

template <class Visit>
void Replicas::ForEach(Visit visit) {
  for (auto item = by_client_.begin(); item != by_client_.end();) {
    if (Client* client = ClientOf(item->first)) visit((item++)->second, *client);
    else item = by_client_.erase(item);
  }
}

}  // namespace ebb
