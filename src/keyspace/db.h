#pragma once

#include <cstddef>
#include <cstdint>

#include "base/budget.h"
#include "keyspace/eviction/blessings.h"
#include "keyspace/key_writer.h"
#include "keyspace/observer.h"
#include "table/table.h"

namespace ebb {

class Keyspace;

// One numbered database. Every lookup deals with a due key, and with due members, before it
// returns, so no command ever sees one.
class Db {
 public:
  Db(Keyspace& keyspace, size_t index);

  size_t index() const { return index_; }
  Keyspace& keyspace() const { return keyspace_; }

  // For a command that reads the value: a hit or a miss, and a use of the key.
  const Entry* Read(const Key& key);
  // As Read(), but where due members are only hidden, a collection of this type is given with them
  // still in it. The caller must pass over them.
  const Entry* ReadWithDueMembers(const Key& key, Type type);
  // For one that only asks about the key: a hit or a miss, but no use.
  const Entry* Inspect(const Key& key);
  // As Read(), and a use even where uses are being ignored.
  const Entry* Touch(const Key& key);
  // Leaves no trace.
  const Entry* Peek(const Key& key);
  KeyWriter Write(const Key& key) { return {*this, key}; }

  // For walks and prefetching. It holds due keys too: see IsDead().
  const Table& table() const { return *table_; }
  // For loading and upkeep. Nothing done here passes the write gate.
  Table& raw_table() { return *table_; }
  const Blessings& blessings() const { return blessings_; }
  Blessings& raw_blessings() { return blessings_; }
  // Whether a walk must pass over the entry.
  bool IsDead(const Entry& entry) const;

  // Raises an event that changes no key's value.
  void Notice(const Key& key, const Event& event, MemberNames members = {});

  // Removes the key, or those of its members, that are due. Members go as the budget allows. False
  // if they must wait for room in their feed.
  bool Reap(EntryRef& ref, Budget& budget);
  // For a command that will add members to a collection of this type. If its last ones are due,
  // they go with no `del` event, since to observers the key never ceases to exist.
  void ReapBeforeRefill(const Key& key, Type type);
  // The one way out for a key that no command deleted.
  void Bury(EntryRef& ref, Death cause);

 private:
  friend class KeyWriter;
  friend class Keyspace;

  void RevealMembers(EntryRef& ref);
  void PrepareWrite(EntryRef& ref);
  void ReapRegardless(EntryRef& ref, Budget& budget);
  bool AwaitsFeed(const Key& key) const;
  void Erase(EntryRef& ref);
  bool IsDue(const EntryRef& ref) const;
  Entry* Find(const Key& key);
  Entry* FindDue(EntryRef& ref);
  void ReapMembers(EntryRef& ref, Budget& budget, bool will_refill = false);
  // Gives the key's rule, if it has one.
  const ActiveRule* CountRead(const Key& key, bool hit);
  const Entry* FinishRead(const Key& key, const Entry* entry);
  const Entry* Renew(const Key& key, const Entry& entry, const ActiveRule& rule);

  Keyspace& keyspace_;
  size_t index_;
  Owned<Table> table_;
  Blessings blessings_;
};

}  // namespace ebb
