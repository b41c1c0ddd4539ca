#include "keyspace/rule_book.h"

#include <algorithm>
#include <utility>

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

void RuleBook::Adopt(std::span<const Rule> rules) {
  const std::vector<ActiveRule> former = std::exchange(rules_, {});
  for (const Rule& rule : rules) {
    const auto old = std::ranges::lower_bound(former, rule.prefix, {}, &Rule::prefix);
    const bool stays = old != former.end() && old->prefix == rule.prefix;
    rules_.push_back({rule, stays ? old->tally : ActiveRule::Tally(), {}});
  }

  std::vector<std::string_view> prefixes;
  feeds_.clear();
  for (const Rule& rule : rules_) {
    prefixes.push_back(rule.prefix);
    if (rule.feed) feeds_.push_back(*rule.feed);
  }
  index_ = PrefixIndex(std::move(prefixes));
  std::ranges::sort(feeds_);
  for (const std::string_view feed : feeds_) {
    if (ActiveRule* rule = Match(feed)) rule->feeds_within.push_back(feed);
  }
  ++edition_;
}

bool RuleBook::Protects(std::string_view key) {
  const ActiveRule* rule = Match(key);
  return rule != nullptr ? rule->protect : std::ranges::binary_search(feeds_, key);
}

ActiveRule* RuleBook::Search(std::string_view key) {
  const uint32_t found = index_.Find(key);
  if (found == PrefixIndex::kNone) return nullptr;
  ActiveRule& rule = rules_[found];
  return std::ranges::binary_search(rule.feeds_within, key) ? nullptr : &rule;
}

}  // namespace ebb
