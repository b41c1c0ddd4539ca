#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "dispatch/dispatcher.h"
#include "net/tls.h"
#include "persist/persistence.h"
#include "persist/rdb/snapshot.h"
#include "replication/history.h"

namespace ebb {

class Channel;
class LocalExpiry;
class Replicas;

// The replica's end of the link. Its own thread looks up, connects, waits and parses without the
// engine lock, and takes the lock for a turn as a reactor does. It tries again until it is
// cancelled. All but the destructor require the engine lock.
class PrimaryLink final : private Link {
 public:
  enum class Stage : uint8_t { kDown, kConnecting, kSyncing, kUp };

  // Told, under the engine lock, whether the first attempt was accepted.
  using Handover = std::function<void(const Outcome<>&)>;

  // With a `handover`, the other server is this one's replica, and is asked to take over.
  PrimaryLink(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher,
              Persistence& persistence, const Tls& tls, History& history, Replicas& replicas,
              LocalExpiry& local_expiry, HostAndPort primary, Handover handover);
  // Waits for the thread, which needs the engine lock unless it has finished().
  ~PrimaryLink() override = default;

  // From now on it changes nothing.
  void Cancel();
  bool finished() const { return finished_; }

  // Has the offset acknowledged at the end of this turn.
  void AcknowledgeSoon() { was_asked_ = true; }

  Stage stage() const { return stage_; }
  // In steady time. Empty if it has never been up.
  std::optional<Nanos> down_since() const { return down_since_; }
  // In steady time. Empty unless it is up.
  std::optional<Nanos> heard_at() const {
    return client_ ? std::optional(client_->active_at) : std::nullopt;
  }
  uint64_t snapshot_bytes() const { return snapshot_bytes_; }
  const std::string& last_problem() const { return last_problem_; }

 private:
  using Lock = std::optional<Turn>;
  using Sentence = std::vector<std::string>;

  // Waits for a moment between commands. It fails if the link is no longer wanted, but holds the
  // lock either way. During a pause, the caller must change no data.
  Outcome<> Enter(Lock& lock);

  // Connecting (primary_link.cc).
  void Run();
  Nanos NoteFailure(const std::string& problem, Nanos last_delay);
  Outcome<> Synchronize(Channel& channel);
  Outcome<> Introduce(Channel& channel);
  Outcome<std::string> AskToContinue(Channel& channel);
  Outcome<> Continue(std::string_view id);
  Outcome<> LoadSnapshot(Channel& channel, std::string_view id, uint64_t offset);
  Outcome<> Install(rdb::Snapshot snapshot, std::string_view id, uint64_t offset);
  void SetStage(Stage stage);

  // Streaming (primary_stream.cc).
  class Stream;
  Outcome<> Follow(Channel& channel);
  void Wake() override;

  Env& env_;
  ServerState& state_;
  Store& store_;
  Dispatcher& dispatcher_;
  Persistence& persistence_;
  const Tls& tls_;
  History& history_;
  Replicas& replicas_;
  LocalExpiry& local_expiry_;
  const HostAndPort primary_;
  Handover handover_;

  Stage stage_ = Stage::kDown;
  std::optional<Client> client_;  // While it is up.
  std::optional<Nanos> down_since_;
  Nanos stage_began_{};
  uint64_t snapshot_bytes_ = 0;
  std::string last_problem_;
  bool was_asked_ = false;

  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace ebb
