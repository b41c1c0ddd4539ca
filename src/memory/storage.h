#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/deadline.h"
#include "base/hash.h"
#include "base/random.h"
#include "memory/arena.h"
#include "memory/freer.h"
#include "memory/heap.h"
#include "memory/region.h"

namespace ebb {

// All the memory that users' data lives in, with the seeds that its containers share. Guarded by
// the engine lock, except for `hash`.
struct Storage {
  // Buckets link to their overflow in 32 bits of cache lines.
  static constexpr size_t kLargestOverflow = size_t{64} << 32;

  explicit Storage(uint64_t seed)
      : random(seed),
        hash(random()),
        entries(std::min(4 * PhysicalMemoryBytes(), Arena::kLargestCapacity)),
        overflow(std::min(PhysicalMemoryBytes(), kLargestOverflow)) {}

  size_t used_bytes() const {
    return heap.used_bytes() + entries.used_bytes() + overflow.used_bytes();
  }

  void NoteKeyDeadline(Deadline deadline) {
    earliest_key_deadline = std::min(earliest_key_deadline, deadline);
  }

  // Never later than a deadline in any database, so that finding none due takes no loop over them.
  Deadline earliest_key_deadline;
  Random random;
  const Hasher hash;
  Heap heap;
  Arena entries;   // Keys and members, with their small values.
  Arena overflow;  // Tables' overflow buckets.
  Freer freer;     // Last, since its garbage lives in the others.
};

}  // namespace ebb
