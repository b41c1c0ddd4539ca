#pragma once

#include <cstddef>

#include "base/budget.h"
#include "base/clock.h"
#include "keyspace/keyspace.h"

namespace ebb {

// Removes due keys that nobody looks up, as `expiry-strategy` says.
class Expirer {
 public:
  Expirer(Keyspace& keyspace, const Clock& clock, UpkeepHost& host)
      : keyspace_(keyspace), clock_(clock), host_(host) {}

  // How long until Run() has work: zero if it has some now, Nanos::max() if none is in sight.
  Nanos TimeUntilDue(Nanos steady_now) const;
  // Requires: TimeUntilDue() is zero.
  void Run(Budget& budget, Nanos steady_now);

  // Whatever the strategy. False if it came upon a key that must wait for room in its feed.
  bool ReapDue(Budget& budget);
  bool MayHaveDue() const { return TimeUntilEarliestDeadline() == Nanos::zero(); }

  // Off, it is as if the strategy were lazy.
  void set_enabled(bool enabled) { enabled_ = enabled; }

 private:
  Nanos TimeUntilEarliestDeadline() const;
  bool Reap(Db& db, EntryRef& ref, Budget& budget);
  bool IsHeldUp() const;
  Db& NextDb();
  void RunSamplingCycle();
  bool SampleOnce(Db& db, Budget& budget);

  Keyspace& keyspace_;
  const Clock& clock_;
  UpkeepHost& host_;
  bool enabled_ = true;
  size_t next_db_ = 0;  // Slices start at each database in turn, so that none starves.
  Nanos last_run_{};
  bool met_waiting_key_ = false;  // In the last run.
};

}  // namespace ebb
