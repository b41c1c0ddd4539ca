#pragma once

#include <cstddef>

#include "base/budget.h"
#include "keyspace/eviction/victim_picker.h"
#include "keyspace/expirer.h"
#include "keyspace/keyspace.h"

namespace ebb {

// Holds the data within maxmemory. Garbage goes first, then what is spare, then keys that are due,
// then live ones. Each write makes room for itself; what is over the limit beyond that goes in
// slices.
//
// Evicting a key into a feed frees nothing, so it would go on until the feeds had their whole
// share. Such keys are therefore taken only a few for each write, and the excess is tolerated
// meanwhile.
class Evictor {
 public:
  Evictor(Keyspace& keyspace, Expirer& expirer, UpkeepHost& host)
      : keyspace_(keyspace), expirer_(expirer), host_(host), picker_(keyspace) {}

  // Call before each command, with about the bytes that it will add. Requires: maxmemory is set.
  void MakeRoom(size_t incoming);
  // Whether the last MakeRoom() left the data over the limit, with nothing more to free. It stays
  // the same through a transaction or script, so neither is stopped midway.
  bool is_full() const { return is_full_ && IsActive(); }
  // Whether a value of this size is large, and would pass the limit even alone.
  bool CanNeverFit(size_t bytes) const;

  // Call when the limit, the policy or the rules have changed.
  void Reconsider() {
    is_full_ = false;
    used_before_ = tolerated_ = 0;
    keyspace_.shortlist().Close();
  }
  bool HasWork() const { return !is_full_ && IsActive() && used() > ceiling(); }
  void Run(Budget& budget);
  // What the data may take at present.
  size_t ceiling() const { return limit() + tolerated_; }

 private:
  size_t used() const { return keyspace_.storage().used_bytes(); }
  size_t limit() const { return keyspace_.config().maxmemory; }
  bool IsActive() const { return limit() != 0 && keyspace_.may_evict(); }
  void FreeFor(size_t incoming, size_t owed);
  // Each is one small step, and false if it found nothing to free.
  bool FreeWhatIsDead(Budget& budget);
  bool Evict(Budget& budget);

  Keyspace& keyspace_;
  Expirer& expirer_;
  UpkeepHost& host_;
  VictimPicker picker_;
  size_t used_before_ = 0;  // After the last eviction, or before the last command.
  size_t tolerated_ = 0;
  bool is_full_ = false;
};

}  // namespace ebb
