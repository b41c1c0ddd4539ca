#pragma once

#include <cstddef>

#include "base/budget.h"
#include "base/clock.h"
#include "keyspace/keyspace.h"

namespace ebb {

// Drives Usage's clocks, and walks all keys, every few hours, before their stamps can wrap.
class UsageKeeper {
 public:
  UsageKeeper(Keyspace& keyspace, Nanos steady_now)
      : keyspace_(keyspace), counted_until_(steady_now) {}

  bool HasWork(Nanos steady_now);
  void Run(Budget& budget);

 private:
  Keyspace& keyspace_;
  Nanos counted_until_;
  bool walking_ = false;
  size_t db_ = 0;
  uint64_t cursor_ = 0;
};

}  // namespace ebb
