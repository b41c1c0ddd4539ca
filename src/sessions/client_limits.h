#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sessions/client.h"
#include "state/env.h"

namespace ebb {

// Closes clients that hold too much memory or stay idle too long. What clients hold is counted
// here and never as data, so a slow reader costs no keys.
class ClientLimits {
 public:
  ClientLimits(Env& env, const Clients& clients) : env_(env), clients_(clients) {}

  // Whether `more` bytes may join the client's output. If not, the client has been closed.
  bool AdmitOutput(Client& client, size_t more);
  // Applies the limits on memory, after what the client holds may have changed.
  void Review(Client& client);
  // Applies those that depend on time too. Ten calls cover every client.
  void Patrol();
  void Forget(Client& client);

 private:
  size_t HardOutputLimit(const Client& client) const;
  size_t SharedLimit() const;
  bool HasOverstayedSoftLimit(Client& client) const;
  bool HasTimedOut(const Client& client) const;
  void EvictLargest();
  void Close(Client& client, std::string_view limit, uint64_t& tally);

  Env& env_;
  const Clients& clients_;
  size_t total_bytes_ = 0;  // The sum of every client's `counted_bytes`.
  uint64_t last_patrolled_id_ = 0;
};

}  // namespace ebb
