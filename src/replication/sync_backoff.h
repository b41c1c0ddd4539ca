#pragma once

#include <map>

#include "base/clock.h"
#include "config/config.h"

namespace ebb {

// How long a replica must wait for its next full sync. One that cannot load the data asks again
// each second, and every snapshot costs a fork. Replicas are known by where they listen. Times are
// steady.
class SyncBackoff {
 public:
  // A snapshot has been started for it. That counts as a failure, unless it is said to have worked.
  void NoteAttempt(const HostAndPort& replica, Nanos now);
  // The last word on an attempt stands.
  void NoteOutcome(const HostAndPort& replica, bool worked);
  // None after one failure. Then it doubles, from 2 seconds to a minute.
  Nanos DelayFor(const HostAndPort& replica, Nanos now) const;

 private:
  struct Attempts {
    int count = 0;
    bool last_worked = false;
    Nanos last_at{};
  };

  std::map<HostAndPort, Attempts> by_replica_;
};

}  // namespace ebb
