#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/flags.h"
#include "config/config.h"
#include "resp/resp_writer.h"

namespace ebb {

class ClientLimits;
struct Command;
class Fieldsets;
class Transaction;
class User;

// What the server needs of a client's connection. Called under the engine lock.
class Link {
 public:
  virtual ~Link() = default;
  // The client has output, may run commands again, or must be closed.
  virtual void Wake() = 0;
};

enum class ClientFlag : uint32_t {
  kAuthenticated = 1 << 0,
  kBlocked = 1 << 1,    // Its last command waits for something.
  kPostponed = 1 << 2,  // Its next command must wait.
  kCloseAfterReply = 1 << 3,
  kCloseNow = 1 << 4,
  kRepliesOff = 1 << 5,
  kSkipThisReply = 1 << 6,
  kSkipNextReply = 1 << 7,
  // Its commands have already happened, on a primary or before a restart. They are never refused,
  // and see due keys as live.
  kReplaying = 1 << 8,
  kNoTouch = 1 << 9,
  kNoEvict = 1 << 10,
  kUnixSocket = 1 << 11,
  kLocal = 1 << 12,         // Loopback or a Unix socket.
  kUnrestricted = 1 << 13,  // Logged in as a user who may do anything.
  kMonitor = 1 << 14,
  kInMulti = 1 << 15,
  kSubscribed = 1 << 16,
  kTracking = 1 << 17,
  kCachingChosen = 1 << 18,  // CLIENT CACHING applies to its next command.
  kReplica = 1 << 23,
  kAwaitingDisk = 1 << 24,  // Its output is held: see DurabilityGate.
};
EBB_FLAGS(ClientFlag)

// One user of the engine: a connection, or something that acts like one. Guarded by the engine
// lock.
class Client final : private GrowthGuard {
 public:
  explicit Client(Link* connection = nullptr);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override;

  bool Is(Flags<ClientFlag> any) const { return flags.HasAny(any); }
  bool MayRunCommands() const {
    using enum ClientFlag;
    return !Is(kBlocked | kPostponed | kAwaitingDisk | kCloseAfterReply | kCloseNow);
  }

  bool IsIn(Audience audience) const {
    return audience == Audience::kEverybody ||
           (audience == Audience::kLocal && Is(ClientFlag::kLocal));
  }
  // Whether operators see it: not one that is being dropped, nor the reader of a file.
  bool connected() const {
    return !Is(ClientFlag::kCloseNow) && (link != nullptr || !Is(ClientFlag::kReplaying));
  }

  // RESP2 has no way to tell a message from a reply, so such a client may only manage its
  // subscriptions.
  bool IsOnlyListening() const { return Is(ClientFlag::kSubscribed) && !reply.resp3(); }
  ClientClass output_class() const {
    if (Is(ClientFlag::kReplica)) return ClientClass::kReplica;
    return Is(ClientFlag::kSubscribed) ? ClientClass::kPubSub : ClientClass::kNormal;
  }

  void BeginTransaction();

  void Wake() const {
    if (link != nullptr) link->Wake();
  }
  // Drops the connection soon, with whatever it has not been sent.
  void Close() {
    flags.Set(ClientFlag::kCloseNow);
    Wake();
  }

  // For a message that answers no command. It never lands inside a reply that is being written.
  RespWriter& Interject() {
    Wake();
    if (!executing) return reply;
    interjections_writer_.set_protocol(reply.protocol());
    return interjections_writer_;
  }
  void ReleaseInterjections() {
    if (!interjections_.empty()) [[unlikely]]
      output.Absorb(interjections_);
  }

  size_t pending_output() const {
    return output.size() + interjections_.size() + unsent_bytes + withheld_bytes;
  }
  size_t queued_bytes() const;
  size_t memory() const;

  Link* const link;
  Flags<ClientFlag> flags;
  bool executing = false;  // Not a flag: writing one byte of those would stall the next read.
  size_t db = 0;
  Outbox output;  // Its connection takes this at the end of each turn.
  RespWriter reply{output, *this};
  std::unique_ptr<Transaction> transaction;  // From its first MULTI on.
  std::unique_ptr<Fieldsets> fieldsets;      // From its first HIMPORT on.
  size_t registered_bytes = 0;               // What its subscriptions, watches and prefixes take.
  std::shared_ptr<const User> user;          // Set by AccessControl.
  size_t withheld_bytes = 0;  // What the backlog keeps only because this replica is behind.

  // These three are for ClientLimits.
  ClientLimits* limits = nullptr;
  size_t counted_bytes = 0;
  std::optional<Nanos> over_soft_limit_since;

  // What its connection held at its last turn.
  size_t unread_bytes = 0;
  size_t unsent_bytes = 0;
  size_t buffer_capacity = 0;

  const Command* last_command = nullptr;
  uint64_t commands_run = 0;
  uint64_t reads = 0;
  uint64_t batches = 0;  // Turns in which it had requests, and how many those were.
  uint64_t batched_requests = 0;
  uint64_t bytes_received = 0;
  uint64_t bytes_sent = 0;
  Nanos connected_at{};  // Steady time.
  Nanos active_at{};
  Nanos work_before_blocking{};

  uint64_t id = 0;
  int descriptor = -1;
  size_t reactor = 0;
  std::string address;
  std::string local_address;
  std::string name;
  std::string library_name;
  std::string library_version;

 private:
  bool MayGrow(size_t more) override;

  Outbox interjections_;
  RespWriter interjections_writer_{interjections_, *this};
};

// By id.
using Clients = std::map<uint64_t, Client*>;

}  // namespace ebb
