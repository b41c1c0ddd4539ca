#pragma once

#include <string_view>

#include "base/errors.h"
#include "base/result.h"
#include "keyspace/observer.h"
#include "table/entry_ref.h"

namespace ebb {

// The write gate: the only way to change a key. Whatever passes through it reaches WATCH, tracking,
// notifications, blocked clients and the journal.
//
// A handler looks, changes the value through one of the EntryRefs below, and then calls Commit().
// Having changed nothing, it need call nothing. Two writers must not be open on one key, and the
// key must not be looked up again while one is. The key's rule is applied as the writer closes.
class KeyWriter {
 public:
  KeyWriter(const KeyWriter&) = delete;
  KeyWriter& operator=(const KeyWriter&) = delete;
  ~KeyWriter() {
    if (uncommitted_ && !existed_) [[unlikely]]
      Abandon();
    if (rule_ != nullptr) ObeyRule();
  }

  std::string_view name() const { return ref_.key().name; }
  bool exists() const { return ref_.exists(); }
  // Requires: exists().
  const Entry& entry() const { return ref_.entry(); }
  Deadline deadline() const { return ref_.deadline(); }

  // Passes if the key is missing. It makes the command a use of the key, even if nothing changes.
  Status Expect(Type type) {
    if (exists() && entry().type() != type) [[unlikely]]
      return Fail(errors::kWrongType);
    was_read_ = true;
    return {};
  }
  // Counts a hit or a miss, for a write that also returns the value.
  void CountAsRead();

  // To change the value and keep the deadline. A missing key is first made, with no bytes.
  // Requires: Expect(type) passed.
  EntryRef& Edit(Type type) {
    if (!exists()) ref_.Assign(type, std::string_view(), kNever);
    uncommitted_ = true;
    return ref_;
  }
  // To Assign() a whole value, of any type, and with it a deadline.
  EntryRef& Overwrite() {
    uncommitted_ = overwritten_ = true;
    return ref_;
  }
  // Overwrites with no bytes and no deadline, to build a collection in.
  EntryRef& Recreate(Type type) {
    Overwrite().Assign(type, std::string_view(), kNever);
    return ref_;
  }
  // Requires: exists().
  void SetDeadline(Deadline deadline) {
    ref_.SetDeadline(deadline);
    uncommitted_ = deadline_chosen_ = true;
  }
  // Says whether that is a change. Requires: exists().
  bool SetBlessed(bool blessed);
  // What the key's rule makes of a deadline that the command is about to give it. `relative` says
  // that it was stated as a time from now.
  Deadline ChooseDeadline(Deadline wanted, bool relative) {
    return rule_ == nullptr ? wanted : ChooseUnderRule(wanted, relative);
  }

  // Makes a change known. A command with several events announces all but the last.
  void Announce(const Event& event, MemberNames members = {});
  // Announces, then deletes the key if it is a collection with nothing left in it.
  void Commit(const Event& event, MemberNames members = {});
  // For a change to what a stream knows of its readers and writers. It is journalled and may be
  // notified, but as in Redis it passes by WATCH, tracking and blocked clients.
  void CommitBookkeeping();
  void CommitBookkeeping(const Event& event);

  // The changes made known through a writer count as one toward save points. This makes that
  // `count`: the members that came or went, or 0 for one of the two keys of a move.
  void CountAs(size_t count);

  // These two are complete in themselves. Require: exists().
  void Erase(const Event& event = events::kDel);
  // Carries the value, the deadline and any blessing to a key in any database.
  void MoveTo(KeyWriter& target, const Event& left, const Event& arrived);

 private:
  friend class Db;

  KeyWriter(Db& db, const Key& key);

  void RaiseArrival();
  void RaiseReplacement();
  void OfferToShortlist();
  void Abandon();
  Deadline ChooseUnderRule(Deadline wanted, bool relative);
  void ObeyRule();

  Db& db_;
  EntryRef ref_;
  const ActiveRule* rule_ = nullptr;
  Deadline old_deadline_;  // Known only under a rule.
  bool existed_ = false;   // As far as observers know.
  Type old_type_{};
  bool overwritten_ = false;
  bool uncommitted_ = false;
  bool changed_ = false;
  bool was_read_ = false;
  bool deadline_chosen_ = false;
};

// Whether the entry is a collection that has lost its last member.
inline bool IsSpent(const Entry& entry) {
  if (entry.type() == Type::kString) return false;
  return entry.holds_object() ? entry.object().spent() : entry.value().empty();
}

}  // namespace ebb
