#include "keyspace/db.h"

#include <array>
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

std::string_view MemberRemovalCommand(Type type) {
  if (type == Type::kHash) return "HDEL";
  return type == Type::kSet ? "SREM" : "ZREM";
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
  if ((keyspace_.may_expire() || keyspace_.replaying()) && !AwaitsFeed(key)) return Read(key);
  EntryRef ref = table_->Find(key);
  if (!ref.exists() || ref.entry().type() != type || IsDead(ref.entry())) return Read(key);
  keyspace_.usage().OnUse(ref.entry());
  return FinishRead(key, &ref.entry());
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

inline void Db::RevealMembers(EntryRef& ref) {
  if (!keyspace_.hiding_.empty() && ref.exists() && ref.entry().holds_object()) [[unlikely]]
    ref.entry().object().RevealMembers();
}

void Db::PrepareWrite(EntryRef& ref) {
  // Even where due keys and members are only hidden, a write must not build on one.
  RevealMembers(ref);
  if (IsDue(ref) && !keyspace_.replaying()) [[unlikely]] {
    Budget unlimited = Budget::Unlimited();
    ReapRegardless(ref, unlimited);
  }
  if (ref.exists()) keyspace_.usage().OnUse(ref.entry());
}

bool Db::IsDead(const Entry& entry) const {
  return entry.deadline().PassedAt(keyspace_.now()) && !keyspace_.replaying();
}

void Db::Notice(const Key& key, const Event& event, MemberNames members) {
  if (keyspace_.config().notify_keyspace_events.HasAny(event.kind)) [[unlikely]] {
    keyspace_.observer_.OnNotice(*this, key, event, members);
  }
}

bool Db::Reap(EntryRef& ref, Budget& budget) {
  if (AwaitsFeed(ref.key())) return false;
  ReapRegardless(ref, budget);
  return true;
}

bool Db::AwaitsFeed(const Key& key) const {
  if (!keyspace_.rules().any_feeds() || !keyspace_.applies_rules()) [[likely]]
    return false;
  const ActiveRule* rule = keyspace_.rules().Match(key.name);
  return rule != nullptr && rule->feed && !keyspace_.feed().HasRoomFor(Death::kExpired);
}

void Db::ReapRegardless(EntryRef& ref, Budget& budget) {
  if (ref.deadline().PassedAt(keyspace_.now())) Bury(ref, Death::kExpired);
  else ReapMembers(ref, budget);
}

void Db::ReapBeforeRefill(const Key& key, Type type) {
  EntryRef ref = table_->Find(key);
  if (!IsDue(ref) || keyspace_.replaying()) return;
  // A key's own deadline goes with its last member, and observers must hear of that.
  if (ref.entry().type() != type || ref.deadline() != kNever) return;
  Budget unlimited = Budget::Unlimited();
  ReapMembers(ref, unlimited, true);
}

void Db::Bury(EntryRef& ref, Death cause) {
  RevealMembers(ref);
  KeyspaceStats& stats = keyspace_.stats();
  if (cause == Death::kExpired) {
    ++stats.expired_keys;
    const uint64_t lag = keyspace_.MicrosSince(ref.deadline());
    stats.expiry_lag_us.Record(lag);
    stats.total_expiry_lag_us += lag;
  } else {
    ++stats.evicted_keys;
  }
  KeyspaceObserver& observer = keyspace_.observer_;
  if (ActiveRule* rule = keyspace_.rules().Match(ref.key().name)) {
    ++(cause == Death::kExpired ? rule->tally.expiries : rule->tally.evictions);
    if (rule->feed && keyspace_.applies_rules())
      keyspace_.feed_.NoteKey(*this, *rule, ref.entry(), cause);
  }
  keyspace_.usage().OnDeath(ref.entry(), ref.key().hash);
  const Config& config = keyspace_.config();
  const bool lazy =
      cause == Death::kExpired ? config.lazyfree_lazy_expire : config.lazyfree_lazy_eviction;
  keyspace_.effects_.RecordUnasked(
      index_, std::array<std::string_view, 2>{lazy ? "UNLINK" : "DEL", ref.key().name});
  observer.OnDeath(ref.key());
  observer.OnChange(*this, ref.key(),
                    cause == Death::kExpired ? events::kExpired : events::kEvicted, {});
  Erase(ref);
}

// The ref's own name may view where the entry was before its members were reaped.
void Db::Erase(EntryRef& ref) {
  blessings_.Remove({ref.entry().key(), ref.key().hash});
  ref.Erase();
}

bool Db::IsDue(const EntryRef& ref) const {
  return ref.exists() && ref.entry().EarliestDeadline().PassedAt(keyspace_.now());
}

Entry* Db::Find(const Key& key) {
  EntryRef ref = table_->Find(key);
  if (IsDue(ref)) [[unlikely]]
    return FindDue(ref);
  return ref.exists() ? &ref.entry() : nullptr;
}

Entry* Db::FindDue(EntryRef& ref) {
  if (keyspace_.replaying()) {
    RevealMembers(ref);
    return &ref.entry();
  }
  // Members that feed go in portions, between which the room may run out.
  const int64_t portion = keyspace_.rules().any_feeds() ? 1024 : INT64_MAX;
  while (keyspace_.may_expire()) {
    Budget budget = Budget::OfSteps(portion);
    if (!Reap(ref, budget)) break;
    if (!ref.exists()) return nullptr;
    if (!budget.exhausted()) return &ref.entry();
  }
  if (IsDead(ref.entry())) return nullptr;
  if (HideMembers(ref, keyspace_.now())) keyspace_.hiding_.emplace_back(this, ref.key().name);
  return IsSpent(ref.entry()) ? nullptr : &ref.entry();
}

void Db::ReapMembers(EntryRef& ref, Budget& budget, bool will_refill) {
  const std::string name(ref.key().name);  // The ref's may view the entry, which may move.
  const Key key = {name, ref.key().hash};
  const Type type = ref.entry().type();
  std::vector<std::string> names;
  KeyspaceObserver& observer = keyspace_.observer_;
  ActiveRule* rule = keyspace_.rules().Match(name);
  const bool feeds = rule != nullptr && rule->feed && keyspace_.applies_rules();
  ebb::ReapMembers(ref, keyspace_.now(), budget, [&](const DyingMember& member) {
    names.emplace_back(member.name);
    if (feeds) keyspace_.feed_.NoteMember(*this, *rule, ref.entry(), member);
  });
  if (names.empty()) return;
  ref.CoverMembers();

  std::vector<std::string_view> record = {MemberRemovalCommand(type), name};
  record.insert(record.end(), names.begin(), names.end());
  keyspace_.effects_.RecordUnasked(index_, Args(record));
  const MemberNames members = std::span(record).subspan(2);
  keyspace_.stats().expired_members += members.size();
  observer.OnDeath(key);
  observer.OnChange(*this, key, MemberExpiryEvent(type), members);
  if (IsSpent(ref.entry())) {
    if (!will_refill) observer.OnChange(*this, key, events::kDel, {});
    Erase(ref);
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
  if (entry.pinned() || !keyspace_.applies_rules() || !keyspace_.command_uses_keys_) return &entry;
  const Deadline renewed =
      rule.Renewed(entry.deadline(), keyspace_.now(), keyspace_.storage().random);
  if (renewed == entry.deadline()) return &entry;
  EntryRef ref = table_->Find(key);
  ref.SetDeadline(renewed);
  // At once, since the command may go on to copy the deadline.
  const NumberText when(renewed.unix_ms());
  keyspace_.effects_.Record(index_, std::array<std::string_view, 3>{"PEXPIREAT", key.name, when});
  keyspace_.effects_.rare().rules_acted = true;
  return &ref.entry();
}

}  // namespace ebb
