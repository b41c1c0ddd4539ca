#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "sessions/client.h"
#include "sessions/client_limits.h"
#include "sessions/durability_gate.h"
#include "sessions/pubsub.h"
#include "state/env.h"

namespace ebb {

// The clients, and the ways in which replies and messages reach them. It knows no key. Guarded by
// the engine lock.
class Sessions {
 public:
  explicit Sessions(Env& env) : limits(env, clients_), env_(env) {}

  const Clients& clients() const { return clients_; }
  void Add(Client& client);
  void Remove(Client& client);
  // The client whose command is running still gets its reply.
  void Disconnect(Client& client) const;

  // The client runs nothing until WakePostponed().
  void Postpone(Client& client);
  void WakePostponed();

  Reply& ReplyFor(Client& client) {
    using enum ClientFlag;
    if (client.Is(kRepliesOff | kSkipThisReply | kReplaying)) [[unlikely]]
      return discarded_reply_;
    return client.reply;
  }
  // Writes an error reply, and counts it.
  void SendError(Reply& reply, std::string_view message);
  // The error lasts until the next call.
  std::unexpected<Error> FailWith(std::string message);
  void CountCall(Client& client, const Command& command) {
    ++env_.stats.commands[command.id].calls;
    ++env_.stats.commands_processed;
    ++client.commands_run;
  }

  Client* current = nullptr;  // The one whose command is running.
  PubSub pubsub;
  ClientLimits limits;
  DurabilityGate durability;

 private:
  Env& env_;
  Clients clients_;
  uint64_t last_id_ = 0;
  std::vector<Client*> postponed_;
  DiscardedReply discarded_reply_;
  std::string error_text_;
};

}  // namespace ebb
