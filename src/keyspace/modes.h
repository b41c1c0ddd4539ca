#pragma once

namespace ebb {

// What the keyspace may do that no command asked for.
struct Modes {
  // If not, keys and members that are due are kept but hidden: on a replica, and in a pause.
  bool may_expire = true;
  // If not, no write is refused for memory either.
  bool may_evict = true;
  // If not, rules only count.
  bool applies_rules = true;
};

}  // namespace ebb
