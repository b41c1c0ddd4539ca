// Passes what happens in the keyspace to each part that must know.
#include <array>
#include <vector>

#include "engine/engine.h"
#include "engine/notifier.h"
#include "engine/tracking.h"
#include "engine/watches.h"

namespace ebb {
namespace {

std::string_view MemberRemovalCommand(Type type) {
  if (type == Type::kHash) return "HDEL";
  return type == Type::kSet ? "SREM" : "ZREM";
}

}  // namespace

void Engine::OnChange(Db& db, const Key& key, const Event& event, MemberNames members) {
  blocking.KeyChanged(db.index(), key.name);
  leases.Drop(db.index(), key);
  if (&event != &events::kExpire && &event != &events::kPersist) lock_tokens.Drop(db.index(), key);
  watches->KeyChanged(db, key, event);
  tracking->KeyChanged(key, current_client_);
  if (config.notify_keyspace_events.HasAny(event.kind)) OnNotice(db, key, event, members);
}

void Engine::OnNotice(Db& db, const Key& key, const Event& event, MemberNames members) {
  notifier->Notify(db.index(), key.name, event, members);
}

void Engine::OnDeath(Db& db, const Key& key, const Entry& /*entry*/, Death cause) {
  tracking->KeyChanged(key, nullptr);  // Not the doing of the client that came upon it.
  const bool lazy =
      cause == Death::kExpired ? config.lazyfree_lazy_expire : config.lazyfree_lazy_eviction;
  JournalRemoval(db, std::array<std::string_view, 2>{lazy ? "UNLINK" : "DEL", key.name});
}

void Engine::OnMemberDeaths(Db& db, const Key& key, Type type, MemberNames members) {
  tracking->KeyChanged(key, nullptr);
  std::vector<std::string_view> words = {MemberRemovalCommand(type), key.name};
  words.insert(words.end(), members.begin(), members.end());
  JournalRemoval(db, Args(words));
}

// A removal and its entries in a feed are one unit: this one, or that of the command that is
// running.
void Engine::JournalRemoval(const Db& db, Args words) {
  const Journal::Unit atomic(journal);
  journal.Append(db.index(), words);
  if (has_rule_work_ && current_client_ == nullptr) FinishRuleWork();
}

void Engine::OnKeyToFeed(Db& db, ActiveRule& rule, const Entry& entry, Death cause) {
  feed_.NoteKey(db, rule, entry, cause);
  has_rule_work_ = true;
}

void Engine::OnMemberToFeed(Db& db, ActiveRule& rule, const Entry& collection,
                            const DyingMember& member) {
  feed_.NoteMember(db, rule, collection, member);
  has_rule_work_ = true;
}

// At once, since the command may go on to copy the deadline.
void Engine::OnRenewal(Db& db, const Key& key, Deadline deadline) {
  JournalDeadline(db.index(), key.name, deadline);
  has_rule_work_ = true;
}

void Engine::OnRuledWrite(Db& db, const Key& key, Deadline deadline) {
  if (journal.has_readers()) ruled_writes_.push_back({db.index(), std::string(key.name), deadline});
  has_rule_work_ = true;
}

void Engine::JournalDeadline(size_t db, std::string_view key, Deadline deadline) {
  if (!journal.has_readers()) return;
  const NumberText when(deadline.unix_ms());
  journal.Append(db, std::array<std::string_view, 3>{"PEXPIREAT", key, when});
}

void Engine::FinishRuleWork() {
  has_rule_work_ = false;
  for (const auto& [db, key, deadline] : ruled_writes_) JournalDeadline(db, key, deadline);
  ruled_writes_.clear();
  const uint64_t changes_before = keyspace.changes();
  // Not sooner, or a command that changed nothing itself would be journalled.
  keyspace.CountChange();
  feed_.Deliver();
  changes_by_rules_ += keyspace.changes() - changes_before;
}

void Engine::OnContentsLeaving(Db& db, const Db* incoming) {
  blocking.DbChanged(db.index());
  leases.DropAll(db.index());
  lock_tokens.DropAll(db.index());
  watches->ContentsLeaving(db, incoming);
  tracking->AllKeysChanged();
}

}  // namespace ebb
