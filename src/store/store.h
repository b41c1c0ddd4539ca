#pragma once

#include <cstdint>

#include "keyspace/journal.h"
#include "rules/rule_book.h"
#include "store/partition.h"

namespace ebb {

// The data: the keys, and what all of them share. Guarded by the engine lock.
struct Store {
  Store(Env& env, Sessions& sessions, Feed::Dump dump, uint64_t seed)
      : rules(env.config.rules), partition(env, sessions, journal, rules, dump, seed) {}

  Journal journal;
  RuleBook rules;
  Partition partition;
};

}  // namespace ebb
