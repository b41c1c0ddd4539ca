#include "replication/sync_backoff.h"

#include <algorithm>
#include <chrono>

namespace ebb {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kForgottenAfter = 10min;

}  // namespace

void SyncBackoff::NoteAttempt(const HostAndPort& replica, Nanos now) {
  std::erase_if(by_replica_,
                [now](const auto& item) { return now - item.second.last_at > kForgottenAfter; });
  Attempts& attempts = by_replica_[replica];
  attempts = {.count = attempts.last_worked ? 1 : attempts.count + 1, .last_at = now};
}

void SyncBackoff::NoteOutcome(const HostAndPort& replica, bool worked) {
  if (const auto found = by_replica_.find(replica); found != by_replica_.end())
    found->second.last_worked = worked;
}

Nanos SyncBackoff::DelayFor(const HostAndPort& replica, Nanos now) const {
  const auto found = by_replica_.find(replica);
  if (found == by_replica_.end()) return 0s;
  const auto& [count, last_worked, last_at] = found->second;
  if (last_worked || count < 2 || now - last_at > kForgottenAfter) return 0s;
  return std::min(1s * (1 << std::min(count - 1, 6)), 60s);
}

}  // namespace ebb
