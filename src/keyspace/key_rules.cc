#include "keyspace/key_rules.h"

#include <algorithm>

namespace ebb {

Deadline ActiveRule::Jittered(Deadline deadline, Instant now, Random& random) const {
  if (jitter_percent == 0 || deadline == kNever || deadline.unix_ms() <= now) return deadline;
  const int64_t life = deadline.unix_ms() - now;
  const int64_t most = (life / 100 * jitter_percent) + (life % 100 * jitter_percent / 100);
  const auto cut = static_cast<int64_t>(random.Below(std::min(most, life - 1) + 1));
  return Deadline::At(deadline.unix_ms() - cut);
}

Deadline ActiveRule::Bounded(Deadline wanted, bool persisting, Instant now, Random& random) const {
  if (wanted == kNever && ttl_ms != 0 && !persisting)
    return Jittered(Deadline::At(now + ttl_ms), now, random);
  const Deadline latest = max_ttl_ms == 0 ? kNever : Deadline::At(now + max_ttl_ms);
  return wanted > latest ? Jittered(latest, now, random) : wanted;
}

Deadline ActiveRule::Renewed(Deadline current, Instant now, Random& random) const {
  if (!sliding) return current;
  const Deadline renewed = Jittered(Deadline::At(now + ttl_ms), now, random);
  // Otherwise each read of a busy key would be a record in the journal.
  const bool worthwhile =
      renewed > current && renewed.unix_ms() - current.unix_ms() >= ttl_ms / 100;
  return worthwhile ? renewed : current;
}

bool KeyRules::Protects(std::string_view key) const {
  if (empty()) return false;
  const auto [rule, is_feed] = Search(key);
  return is_feed || (rule != nullptr && rule->protect);
}

}  // namespace ebb
