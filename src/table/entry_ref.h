#pragma once

#include <cassert>
#include <cstddef>
#include <string_view>

#include "base/deadline.h"
#include "base/hash.h"
#include "memory/storage.h"
#include "table/entry.h"

namespace ebb {

class Table;

// A key's place in a Table, taken or not: the means to make, change and erase its entry. It keeps
// the table's deadline tree right.
//
// An EntryRef stays valid while other keys come and go, but two for one key must not be used
// together. Any change may move the entry, so views into it end there and cannot be passed in.
class EntryRef {
 public:
  bool exists() const { return entry_ != nullptr; }
  // These require: exists().
  const Entry& entry() const {
    assert(exists());
    return *entry_;
  }
  Entry& entry() {
    assert(exists());
    return *entry_;
  }

  const Key& key() const { return key_; }
  Deadline deadline() const { return exists() ? entry_->deadline() : kNever; }
  Storage& storage() const;

  // Each of these creates the entry or replaces all of its value. An old Object goes to the freer.
  void Assign(Type type, std::string_view value, Deadline deadline);
  void Assign(Type type, Owned<Object> object, Deadline deadline);
  // Returns the value's bytes, for the caller to fill.
  char* AssignUninitialized(Type type, size_t size, Deadline deadline);
  // A deep copy, with the deadline.
  void AssignCopy(const Entry& original);
  // Takes the value and deadline of another key, in any table of this Storage, and erases that key.
  void AssignMoved(EntryRef& source);

  // These require: exists() and !entry().holds_object().
  char* mutable_value() {
    assert(exists() && !entry_->holds_object());
    if (entry_->form() == Form::kSpilled) [[unlikely]]
      return OwnSpill().data;
    return entry_->value_area();
  }
  // Replaces `removed` bytes at `offset` with `inserted` unfilled ones, and returns where those
  // begin. Appending takes amortised constant time.
  char* Splice(size_t offset, size_t removed, size_t inserted);

  // These require: exists().
  void SetDeadline(Deadline deadline);
  void SetVariant(bool variant);
  void SetPinned(bool pinned) { entry().pinned_ = pinned; }
  void SetTimed(bool timed) { entry().timed_ = timed; }
  // Tells the table of the members' deadlines, after any may have changed.
  void CoverMembers();
  void Erase();

 private:
  friend class Table;
  using Form = Entry::Form;
  using Spill = Entry::Spill;
  using Width = Entry::Width;

  EntryRef(Table& table, const Key& key, Handle handle, Entry* entry)
      : table_(&table), key_(key), handle_(handle), entry_(entry) {}

  char* Replace(Type type, Form form, size_t area_size, Deadline deadline);
  bool ResizeInPlace(size_t area_size);
  Handle MoveTo(Form form, size_t area_size, Width width);
  char* SpliceSpilled(size_t offset, size_t removed, size_t inserted);
  bool TakeBackSpill();
  Spill OwnSpill();
  Spill NewSpill(size_t size) const;
  void TakeFlagsOf(const Entry& other);

  Table* table_;
  Key key_;
  Handle handle_;
  Entry* entry_;
};

}  // namespace ebb
