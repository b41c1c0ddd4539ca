#include "store/partition.h"

#include <array>
#include <vector>

#include "engine/engine.h"
#include "store/notifier.h"
#include "store/tracking.h"
#include "store/watches.h"

namespace ebb {
namespace {

std::string_view MemberRemovalCommand(Type type) {
  if (type == Type::kHash) return "HDEL";
  return type == Type::kSet ? "SREM" : "ZREM";
}

}  // namespace

void ChangeRelay::OnChange(Db& db, const Key& key, const Event& event, MemberNames members) {
  engine_.waiters.KeyChanged(db.index(), key.name);
  engine_.leases.Drop(db.index(), key);
  if (!KeepsValue(event)) engine_.lock_tokens.Drop(db.index(), key);
  engine_.watches->KeyChanged(db, key, event);
  engine_.tracking->KeyChanged(key, engine_.current_client());
  if (engine_.config.notify_keyspace_events.HasAny(event.kind)) OnNotice(db, key, event, members);
}

void ChangeRelay::OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) {
  engine_.notifier->Notify(db.index(), key.name, event, members);
}

void ChangeRelay::OnDeath(Db& db, const Key& key, Death cause) {
  engine_.tracking->KeyChanged(key, nullptr);  // Not the doing of the client that came upon it.
  const bool lazy = cause == Death::kExpired ? engine_.config.lazyfree_lazy_expire
                                             : engine_.config.lazyfree_lazy_eviction;
  JournalRemoval(db, std::array<std::string_view, 2>{lazy ? "UNLINK" : "DEL", key.name});
}

void ChangeRelay::OnMemberDeaths(Db& db, const Key& key, Type type, MemberNames members) {
  engine_.tracking->KeyChanged(key, nullptr);
  std::vector<std::string_view> words = {MemberRemovalCommand(type), key.name};
  words.insert(words.end(), members.begin(), members.end());
  JournalRemoval(db, Args(words));
}

// A removal and its entries in a feed are one unit: this one, or that of the command that is
// running.
void ChangeRelay::JournalRemoval(const Db& db, Args words) {
  const Journal::Unit atomic(engine_.journal);
  engine_.journal.Append(db.index(), words);
  if (engine_.current_client() == nullptr) EndCommand();
}

void ChangeRelay::OnKeyToFeed(Db& db, ActiveRule& rule, const Entry& entry, Death cause) {
  feed_.NoteKey(db, rule, entry, cause);
  has_rule_work_ = true;
}

void ChangeRelay::OnMemberToFeed(Db& db, ActiveRule& rule, const Entry& collection,
                                 const DyingMember& member) {
  feed_.NoteMember(db, rule, collection, member);
  has_rule_work_ = true;
}

bool ChangeRelay::FreeSpare() { return engine_.leases.FreeLapsed() || feed_.FreeAcknowledged(); }

// At once, since the command may go on to copy the deadline.
void ChangeRelay::OnRenewal(Db& db, const Key& key, Deadline deadline) {
  JournalDeadline(db.index(), key.name, deadline);
  has_rule_work_ = true;
}

void ChangeRelay::OnRuledWrite(Db& db, const Key& key, Deadline deadline) {
  if (engine_.journal.has_readers())
    ruled_writes_.push_back({db.index(), std::string(key.name), deadline});
  has_rule_work_ = true;
}

void ChangeRelay::JournalDeadline(size_t db, std::string_view key, Deadline deadline) {
  if (!engine_.journal.has_readers()) return;
  const NumberText when(deadline.unix_ms());
  engine_.journal.Append(db, std::array<std::string_view, 3>{"PEXPIREAT", key, when});
}

void ChangeRelay::FinishRuleWork() {
  has_rule_work_ = false;
  for (const auto& [db, key, deadline] : ruled_writes_) JournalDeadline(db, key, deadline);
  ruled_writes_.clear();
  const uint64_t changes_before = engine_.keyspace.changes();
  // Not sooner, or a command that changed nothing itself would be journalled.
  engine_.keyspace.CountChange();
  feed_.Deliver();
  changes_by_rules_ += engine_.keyspace.changes() - changes_before;
}

void ChangeRelay::OnContentsLeaving(Db& db, const Db* incoming) {
  engine_.waiters.DbChanged(db.index());
  engine_.leases.DropAll(db.index());
  engine_.lock_tokens.DropAll(db.index());
  engine_.watches->ContentsLeaving(db, incoming);
  engine_.tracking->AllKeysChanged();
}

}  // namespace ebb
