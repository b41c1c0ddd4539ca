#include "keyspace/db.h"

#include <string>
#include <vector>

#include "keyspace/keyspace.h"
#include "types/members/member_edits.h"

namespace ebb {
namespace {

const Event& MemberExpiryEvent(Type type) {
  static constexpr Event kOfHash = {"hexpired", EventClass::kHash};
  static constexpr Event kOfSet = {"sexpired", EventClass::kSet};
  static constexpr Event kOfSortedSet = {"zexpired", EventClass::kSortedSet};
  if (type == Type::kHash) return kOfHash;
  return type == Type::kSet ? kOfSet : kOfSortedSet;
}

}  // namespace

Db::Db(Keyspace& keyspace, size_t index)
    : keyspace_(keyspace), index_(index), table_(keyspace.NewTable()) {}

const Entry* Db::Read(const Key& key) {
  Entry* entry = Find(key);
  if (entry != nullptr) keyspace_.usage().OnUse(*entry);
  return FinishRead(key, entry);
}

const Entry* Db::ReadWithDueMembers(const Key& key, Type type) {
  if (keyspace_.due_keys() != DueKeys::kHidden && !AwaitsFeed(key)) return Read(key);
  Slot slot = table_->Find(key);
  if (!slot.exists() || slot.entry().type() != type || IsDead(slot.entry())) return Read(key);
  keyspace_.usage().OnUse(slot.entry());
  return FinishRead(key, &slot.entry());
}

const Entry* Db::Inspect(const Key& key) {
  const Entry* entry = Find(key);
  CountRead(key, entry != nullptr);
  return entry;
}

const Entry* Db::Touch(const Key& key) {
  Entry* entry = Find(key);
  if (entry != nullptr) keyspace_.usage().RecordUse(*entry);
  keyspace_.set_command_uses_keys(true);
  return FinishRead(key, entry);
}

const Entry* Db::Peek(const Key& key) { return Find(key); }

void Db::PrepareWrite(Slot& slot) {
  // Even where due keys and members are only hidden, a write must not build on one.
  if (!keyspace_.hiding_.empty() && slot.exists() && slot.entry().holds_object()) [[unlikely]]
    slot.entry().object().RevealMembers();
  if (IsDue(slot) && keyspace_.due_keys() != DueKeys::kLive) [[unlikely]] {
    Budget unlimited = Budget::Unlimited();
    ReapRegardless(slot, unlimited);
  }
  if (slot.exists()) keyspace_.usage().OnUse(slot.entry());
}

bool Db::IsDead(const Entry& entry) const {
  return entry.deadline().PassedAt(keyspace_.now()) && keyspace_.due_keys() != DueKeys::kLive;
}

void Db::Notice(const Key& key, const Event& event, MemberNames members) {
  if (keyspace_.config().notify_keyspace_events.HasAny(event.kind)) [[unlikely]] {
    keyspace_.observer_.OnNotice(*this, key, event, members);
  }
}

bool Db::Reap(Slot& slot, Budget& budget) {
  if (AwaitsFeed(slot.key())) return false;
  ReapRegardless(slot, budget);
  return true;
}

bool Db::AwaitsFeed(const Key& key) const {
  if (keyspace_.rules().feeds().empty() || !keyspace_.rules_act()) [[likely]]
    return false;
  const ActiveRule* rule = keyspace_.rules().Match(key.name);
  return rule != nullptr && rule->feed && !keyspace_.observer_.FeedsHaveRoom(Death::kExpired);
}

void Db::ReapRegardless(Slot& slot, Budget& budget) {
  if (slot.deadline().PassedAt(keyspace_.now())) Bury(slot, Death::kExpired);
  else ReapMembers(slot, budget);
}

void Db::ReapBeforeRefill(const Key& key, Type type) {
  Slot slot = table_->Find(key);
  if (!IsDue(slot) || keyspace_.due_keys() == DueKeys::kLive) return;
  // A key's own deadline goes with its last member, and observers must hear of that.
  if (slot.entry().type() != type || slot.deadline() != kNever) return;
  Budget unlimited = Budget::Unlimited();
  ReapMembers(slot, unlimited, true);
}

void Db::Bury(Slot& slot, Death cause) {
  KeyspaceStats& stats = keyspace_.stats();
  if (cause == Death::kExpired) {
    ++stats.expired_keys;
    const uint64_t lag = keyspace_.MicrosSince(slot.deadline());
    stats.expiry_lag_us.Record(lag);
    stats.total_expiry_lag_us += lag;
  } else {
    ++stats.evicted_keys;
  }
  KeyspaceObserver& observer = keyspace_.observer_;
  if (ActiveRule* rule = keyspace_.rules().Match(slot.key().name)) {
    ++(cause == Death::kExpired ? rule->tally.expiries : rule->tally.evictions);
    if (rule->feed && keyspace_.rules_act())
      observer.OnKeyToFeed(*this, *rule, slot.entry(), cause);
  }
  keyspace_.usage().OnDeath(slot.entry(), slot.key().hash);
  observer.OnDeath(*this, slot.key(), cause);
  observer.OnChange(*this, slot.key(),
                    cause == Death::kExpired ? events::kExpired : events::kEvicted, {});
  Erase(slot);
}

// The slot's name may view the entry, so that goes last.
void Db::Erase(Slot& slot) {
  blessings_.Remove(slot.key());
  slot.Erase();
}

bool Db::IsDue(const Slot& slot) const {
  return slot.exists() && slot.entry().EarliestDeadline().PassedAt(keyspace_.now());
}

Entry* Db::Find(const Key& key) {
  Slot slot = table_->Find(key);
  if (IsDue(slot)) [[unlikely]]
    return FindDue(slot);
  return slot.exists() ? &slot.entry() : nullptr;
}

Entry* Db::FindDue(Slot& slot) {
  if (keyspace_.due_keys() == DueKeys::kLive) return &slot.entry();
  // Members that feed go in portions, between which the room may run out.
  const int64_t portion = keyspace_.rules().feeds().empty() ? INT64_MAX : 1024;
  while (keyspace_.due_keys() == DueKeys::kReaped) {
    Budget budget = Budget::OfSteps(portion);
    if (!Reap(slot, budget)) break;
    if (!slot.exists()) return nullptr;
    if (!budget.exhausted()) return &slot.entry();
  }
  if (IsDead(slot.entry())) return nullptr;
  if (HideMembers(slot, keyspace_.now())) keyspace_.hiding_.emplace_back(this, slot.key().name);
  return IsSpent(slot.entry()) ? nullptr : &slot.entry();
}

void Db::ReapMembers(Slot& slot, Budget& budget, bool will_refill) {
  const std::string name(slot.key().name);  // The slot's may view the entry, which may move.
  const Key key = {name, slot.key().hash};
  const Type type = slot.entry().type();
  std::vector<std::string> names;
  KeyspaceObserver& observer = keyspace_.observer_;
  ActiveRule* rule = keyspace_.rules().Match(name);
  const bool feeds = rule != nullptr && rule->feed && keyspace_.rules_act();
  ebb::ReapMembers(slot, keyspace_.now(), budget, [&](const DyingMember& member) {
    names.emplace_back(member.name);
    if (feeds) observer.OnMemberToFeed(*this, *rule, slot.entry(), member);
  });
  if (names.empty()) return;
  slot.CoverMembers();

  const std::vector<std::string_view> members(names.begin(), names.end());
  keyspace_.stats().expired_members += members.size();
  observer.OnMemberDeaths(*this, key, type, members);
  observer.OnChange(*this, key, MemberExpiryEvent(type), members);
  if (IsSpent(slot.entry())) {
    if (!will_refill) observer.OnChange(*this, key, events::kDel, {});
    Erase(slot);
  }
}

const ActiveRule* Db::CountRead(const Key& key, bool hit) {
  if (hit) {
    ++keyspace_.stats().hits;
  } else {
    ++keyspace_.stats().misses;
    Notice(key, events::kKeyMiss);
  }
  ActiveRule* rule = keyspace_.rules().Match(key.name);
  if (rule != nullptr) ++(hit ? rule->tally.hits : rule->tally.misses);
  return rule;
}

const Entry* Db::FinishRead(const Key& key, const Entry* entry) {
  const ActiveRule* rule = CountRead(key, entry != nullptr);
  return rule != nullptr && rule->sliding && entry != nullptr ? Renew(key, *entry, *rule) : entry;
}

// Only a deadline that is there, and near, is renewed; so the entry does not move.
const Entry* Db::Renew(const Key& key, const Entry& entry, const ActiveRule& rule) {
  // Only its owner may renew a lock.
  if (entry.pinned() || !keyspace_.rules_act() || !keyspace_.command_uses_keys_) return &entry;
  const Deadline renewed =
      rule.Renewed(entry.deadline(), keyspace_.now(), keyspace_.storage().random);
  if (renewed == entry.deadline()) return &entry;
  Slot slot = table_->Find(key);
  slot.SetDeadline(renewed);
  keyspace_.observer_.OnRenewal(*this, key, renewed);
  return &slot.entry();
}

}  // namespace ebb
