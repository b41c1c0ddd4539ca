#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "table/object.h"
#include "table/table.h"
#include "types/packed.h"

namespace ebb {

// The unpacked form of a hash, set or sorted set: an entry for each member, which holds its value
// and its deadline. The table's tree, planted at the first deadline, finds those that are due.
//
// A type that keeps a second index overrides AddCopyOf(), Erase(), SetDeadline() and Compact(),
// which are the only ways in which shared code adds, removes or moves an entry.
class MemberTable : public Object {
 public:
  explicit MemberTable(Storage& storage) : table_(storage, Table::Role::kMembers) {}

  size_t size() const { return table_.size(); }
  Storage& storage() const { return table_.storage(); }
  auto& table(this auto& self) { return self.table_; }

  const Entry* Get(std::string_view member) const { return table_.Get(storage().hash(member)); }
  EntryRef Find(std::string_view member) { return table_.Find(storage().hash(member)); }

  // Overlaps the cache misses of looking up a few dozen members.
  void PrefetchAll(std::span<const Element> members) const;

  // These require: member.exists(). After setting a deadline, call CoverMembers() on the key's
  // EntryRef.
  virtual void Erase(EntryRef& member) { member.Erase(); }
  virtual void SetDeadline(EntryRef& member, Deadline deadline) { member.SetDeadline(deadline); }

  // Whether it is within its type's limits for packing, and is here only because of deadlines.
  // Clients then see what they would of a packed collection: that encoding's name, and a scan in
  // one step.
  bool small() const { return small_; }
  void set_small(bool small) { small_ = small; }

  bool spent() const override { return table_.empty(); }
  size_t MemoryUsage(size_t samples) const override;
  void Prefetch(std::string_view member, PrefetchStep step) const override;
  bool Compact(uint64_t& cursor, Budget& budget) override { return table_.Compact(cursor, budget); }
  bool Dispose(Budget& budget) override {
    return (!hidden_ || hidden_->Dispose(budget)) && table_.Dispose(budget);
  }
  Deadline EarliestMemberDeadline() const override {
    return (hidden_ ? *hidden_ : table_).earliest_bound();
  }
  bool HasTimedMembers() const override { return table_.deadline_count() > 0 || hidden_; }
  void ReapMembers(Instant now, Budget& budget, MemberSink sink) override;
  bool HideMembers(Instant now) override;
  void RevealMembers() override;

 protected:
  // Requires: there is no member of that name.
  virtual void AddCopyOf(const Entry& member) { Find(member.key()).AssignCopy(member); }
  // For Clone(). Requires: this is empty.
  void CopyMembersOf(const MemberTable& original);

 private:
  Table table_;
  Owned<Table> hidden_;  // Null, or members that are all due.
  bool small_ = false;
};

}  // namespace ebb
