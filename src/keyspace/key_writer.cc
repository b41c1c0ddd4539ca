#include "keyspace/key_writer.h"

#include <utility>

#include "keyspace/keyspace.h"

namespace ebb {

KeyWriter::KeyWriter(Db& db, const Key& key) : db_(db), ref_(db.table_->Find(key)) {
  db.PrepareWrite(ref_);
  existed_ = exists();
  if (existed_) old_type_ = entry().type();
  const ActiveRule* rule = db.keyspace_.rules().Match(key.name);
  if (rule != nullptr && db.keyspace_.applies_rules()) {
    rule_ = rule;
    old_deadline_ = deadline();
  }
}

void KeyWriter::CountAsRead() {
  db_.CountRead(ref_.key(), exists());
  was_read_ = true;
}

bool KeyWriter::SetBlessed(bool blessed) {
  Blessings& blessings = db_.blessings_;
  return blessed ? blessings.Add(ref_.storage(), ref_.key()) : blessings.Remove(ref_.key());
}

void KeyWriter::Announce(const Event& event, MemberNames members) {
  RaiseArrival();
  RaiseReplacement();
  Keyspace& keyspace = db_.keyspace_;
  if (exists()) {
    ref_.CoverMembers();
    // A lock that is copied, moved or edited is a plain string.
    if (entry().pinned() && !KeepsValue(event)) [[unlikely]]
      ref_.SetPinned(false);
    keyspace.usage().OnChange(ref_.entry());
    OfferToShortlist();
  } else {
    db_.blessings_.Remove(ref_.key());
  }
  uncommitted_ = false;
  if (!std::exchange(changed_, true)) ++keyspace.effects_.changes;
  keyspace.observer_.OnChange(db_, ref_.key(), event, members);
}

void KeyWriter::Commit(const Event& event, MemberNames members) {
  // COPY and RESTORE bring in a whole key, which is announced as in MoveTo().
  const bool supplants = overwritten_ && existed_ && event.kind == EventClass::kGeneric;
  if (supplants) [[unlikely]] {
    overwritten_ = false;
    db_.Notice(ref_.key(), events::kNew);
  }
  Announce(event, members);
  if (supplants) [[unlikely]] {
    overwritten_ = true;
    RaiseReplacement();
  }
  if (exists() && IsSpent(entry())) Erase();
}

void KeyWriter::CommitBookkeeping() {
  ref_.CoverMembers();
  uncommitted_ = false;
  changed_ = true;
  ++db_.keyspace_.effects_.changes;
}

void KeyWriter::CommitBookkeeping(const Event& event) {
  CommitBookkeeping();
  db_.Notice(ref_.key(), event);
}

void KeyWriter::CountAs(size_t count) { db_.keyspace_.effects_.changes += count - 1; }

void KeyWriter::Erase(const Event& event) {
  ref_.Erase();
  overwritten_ = false;
  Announce(event);
  existed_ = false;
}

void KeyWriter::MoveTo(KeyWriter& target, const Event& left, const Event& arrived) {
  const bool replaces = target.exists();
  target.ref_.AssignMoved(ref_);
  target.SetBlessed(db_.blessings_.Has(name()));
  // In Redis's order: the target is new even if it replaces a key, and says so last.
  target.db_.Notice(target.ref_.key(), events::kNew);
  target.existed_ = true;
  Announce(left);
  existed_ = false;
  target.Announce(arrived);
  target.CountAs(0);
  target.overwritten_ = replaces;
  target.RaiseReplacement();
}

void KeyWriter::RaiseArrival() {
  if (existed_ || !exists()) return;
  existed_ = true;
  overwritten_ = false;
  old_type_ = entry().type();
  db_.keyspace_.usage().OnInsert(ref_.entry(), ref_.key().hash);
  db_.Notice(ref_.key(), events::kNew);
}

void KeyWriter::RaiseReplacement() {
  if (!std::exchange(overwritten_, false)) return;
  db_.Notice(ref_.key(), events::kOverwritten);
  if (std::exchange(old_type_, entry().type()) != entry().type()) {
    db_.Notice(ref_.key(), events::kTypeChanged);
  }
}

void KeyWriter::OfferToShortlist() {
  Keyspace& keyspace = db_.keyspace_;
  if (keyspace.shortlist().is_open() && keyspace.MayEvict(db_, entry())) [[unlikely]]
    keyspace.shortlist().Add({ref_.key().hash, db_.index()});
}

Deadline KeyWriter::ChooseUnderRule(Deadline wanted, bool relative) {
  const Instant now = db_.keyspace_.now();
  Random& random = db_.keyspace_.storage().random;
  deadline_chosen_ = true;
  const Deadline bounded = rule_->Bounded(wanted, false, now, random);
  return relative && bounded == wanted ? rule_->Jittered(wanted, now, random) : bounded;
}

// It runs last because a first deadline moves the entry, which the handler may have been reading.
void KeyWriter::ObeyRule() {
  if (!exists() || !(changed_ || was_read_)) return;
  Keyspace& keyspace = db_.keyspace_;
  Random& random = keyspace.storage().random;
  const Deadline left = deadline();
  Deadline ruled = left;
  if (keyspace.command_uses_keys_ && !deadline_chosen_ && left == old_deadline_ &&
      !entry().pinned())
    ruled = rule_->Renewed(ruled, keyspace.now(), random);
  if (changed_) ruled = rule_->Bounded(ruled, deadline_chosen_, keyspace.now(), random);
  if (ruled == left) return;
  ref_.SetDeadline(ruled);
  OfferToShortlist();
  Effects::Rare& effects = keyspace.effects_.rare();
  effects.rules_acted = true;
  if (keyspace.effects_.journalling())
    effects.ruled_deadlines.push_back({{db_.index(), std::string(name())}, ruled});
}

// A key that was made for a change that never came.
void KeyWriter::Abandon() {
  if (exists()) ref_.Erase();
}

}  // namespace ebb
