#include "table/entry_ref.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <new>
#include <utility>

#include "table/table.h"

namespace ebb {
namespace {

uint32_t CapacityOf(const char* block) { return std::min<size_t>(Heap::SizeOf(block), UINT32_MAX); }

}  // namespace

Storage& EntryRef::storage() const { return table_->storage_; }

void EntryRef::Assign(Type type, std::string_view value, Deadline deadline) {
  CopyBytes(AssignUninitialized(type, value.size(), deadline), value);
}

void EntryRef::Assign(Type type, Owned<Object> object, Deadline deadline) {
  StoreAt(Replace(type, Form::kObject, sizeof(Object*), deadline), object.release());
  CoverMembers();
}

char* EntryRef::AssignUninitialized(Type type, size_t size, Deadline deadline) {
  if (size <= Entry::kLongestInlineValue) [[likely]] {
    return Replace(type, Form::kInline, size, deadline);
  }
  Spill spill{};
  if (exists() && entry_->form() == Form::kSpilled && TakeBackSpill())
    spill = LoadAt<Spill>(entry_->value_area());
  if (size <= spill.capacity && spill.capacity - size <= size / 4) {
    entry_->form_ = static_cast<uint32_t>(Form::kInline);  // So that Replace() leaves the block.
    spill.size = size;
  } else {
    spill = NewSpill(size);
  }
  StoreAt(Replace(type, Form::kSpilled, sizeof(Spill), deadline), spill);
  return spill.data;
}

void EntryRef::AssignCopy(const Entry& original) {
  if (original.holds_object())
    Assign(original.type(), original.object().Clone(), original.deadline());
  else Assign(original.type(), original.value(), original.deadline());
  TakeFlagsOf(original);
  CoverMembers();
}

void EntryRef::AssignMoved(EntryRef& source) {
  Entry& from = source.entry();
  char* area = Replace(from.type(), from.form(), from.value_size_, from.deadline());
  std::memcpy(area, from.value_area(), from.value_size_);
  TakeFlagsOf(from);
  if (from.has_usage_ && entry_->has_usage_) entry_->set_usage(from.usage());
  CoverMembers();
  from.form_ = static_cast<uint32_t>(Form::kInline);  // It no longer owns what it points to.
  source.Erase();
}

char* EntryRef::Splice(size_t offset, size_t removed, size_t inserted) {
  assert(exists() && offset + removed <= entry_->value().size());
  const std::string_view old = entry_->value();
  const std::string_view tail = old.substr(offset + removed);
  const size_t size = offset + inserted + tail.size();
  const bool was_spilled = entry_->form() == Form::kSpilled;
  const bool spills = size > Entry::kLongestInlineValue;
  if (was_spilled && spills) return SpliceSpilled(offset, removed, inserted);

  char* value = entry_->value_area();
  if (!was_spilled && !spills && ResizeInPlace(size)) {
    std::memmove(value + offset + inserted, tail.data(), tail.size());
    return value + offset;
  }

  const Deadline deadline = entry_->deadline();
  const Handle vacated = spills ? MoveTo(Form::kSpilled, sizeof(Spill), entry_->deadline_width())
                                : MoveTo(Form::kInline, size, entry_->deadline_width());
  entry_->WriteDeadline(deadline);
  if (spills) StoreAt(entry_->value_area(), NewSpill(size));
  value = mutable_value();
  CopyBytes(CopyBytes(value, old.substr(0, offset)) + inserted, tail);
  table_->ReleaseValue(table_->EntryAt(vacated));
  storage().entries.Free(vacated);
  return value + offset;
}

char* EntryRef::SpliceSpilled(size_t offset, size_t removed, size_t inserted) {
  Spill spill = OwnSpill();
  const auto reallocate = [&](size_t capacity) {
    spill.data = static_cast<char*>(storage().heap.Reallocate(spill.data, capacity));
    spill.capacity = CapacityOf(spill.data);
  };
  const size_t tail_size = spill.size - offset - removed;
  const size_t size = offset + inserted + tail_size;
  if (size > spill.capacity) reallocate(std::max(size, size_t{spill.size} + (spill.size / 8)));
  std::memmove(spill.data + offset + inserted, spill.data + offset + removed, tail_size);
  if (size < spill.capacity / 2) reallocate(size);
  spill.size = size;
  StoreAt(entry_->value_area(), spill);
  return spill.data + offset;
}

void EntryRef::SetDeadline(Deadline deadline) {
  assert(exists());
  table_->NoteDeadline(key_.hash, entry_->deadline(), deadline);
  if (const Width width = Entry::WidthFor(deadline); width > entry_->deadline_width()) {
    const std::string_view area(entry_->value_area(), entry_->value_size_);
    const Handle vacated = MoveTo(entry_->form(), area.size(), width);
    CopyBytes(entry_->value_area(), area);
    storage().entries.Free(vacated);
  }
  entry_->WriteDeadline(deadline);
}

void EntryRef::SetVariant(bool variant) {
  assert(exists());
  if (entry_->type() == Type::kHash) table_->timed_hash_count_ += variant - entry_->variant();
  entry_->variant_ = variant;
}

void EntryRef::CoverMembers() {
  assert(exists());
  const Deadline earliest = entry_->EarliestMemberDeadline();
  if (earliest != kNever) table_->Cover(key_.hash, earliest);
  if (entry_->type() != Type::kHash) return;
  SetVariant(earliest != kNever && (!entry_->holds_object() || entry_->object().HasTimedMembers()));
}

void EntryRef::Erase() {
  assert(exists());
  SetVariant(false);
  table_->NoteDeadline(key_.hash, entry_->deadline(), kNever);
  table_->Remove(key_.hash, handle_);
  table_->Destroy(std::exchange(handle_, Handle::kNone));
  entry_ = nullptr;
}

// Readies the entry for a new value, and returns that value's area.
char* EntryRef::Replace(Type type, Form form, size_t area_size, Deadline deadline) {
  const bool is_new = !exists();
  const Width width = Entry::WidthFor(deadline);
  if (is_new) table_->MakeRoom();  // First, since a split rebuilds leaves from the entries.
  else table_->ReleaseValue(*entry_);
  table_->NoteDeadline(key_.hash, this->deadline(), deadline);
  if (is_new || width != entry_->deadline_width() || !ResizeInPlace(area_size)) {
    const Handle vacated = MoveTo(form, area_size, width);
    if (!is_new) storage().entries.Free(vacated);
  }
  SetVariant(false);
  entry_->type_ = static_cast<uint32_t>(type);
  entry_->form_ = static_cast<uint32_t>(form);
  entry_->pinned_ = 0;
  entry_->timed_ = 0;
  entry_->WriteDeadline(deadline);
  return entry_->value_area();
}

bool EntryRef::ResizeInPlace(size_t area_size) {
  const size_t size = entry_->size();
  const size_t wanted = size - entry_->value_size_ + area_size;
  if (wanted != size && size_classes::ClassOf(wanted) != size_classes::ClassOf(size)) return false;
  entry_->value_size_ = area_size;
  return true;
}

// Puts the entry in a new slot of the arena, with its deadline and value still to be written.
// Returns the old slot, if there was one, for the caller to read from and then free.
Handle EntryRef::MoveTo(Form form, size_t area_size, Width width) {
  Entry header{};
  if (exists()) {
    StoreAt(&header, LoadAt<uint32_t>(entry_));
  } else {
    header.key_size_ = std::min(key_.name.size(), Entry::kSpilledKey);
    header.has_usage_ = table_->role_ == Table::Role::kKeys;
  }
  header.form_ = static_cast<uint32_t>(form);
  header.value_size_ = area_size;
  header.deadline_width_ = static_cast<uint32_t>(width);

  const Handle handle = storage().entries.Allocate(header.size());
  auto* entry = new (storage().entries.At(handle)) Entry;
  StoreAt(entry, LoadAt<uint32_t>(&header));
  if (entry->has_usage_) entry->set_usage(exists() ? entry_->usage() : 0);

  if (exists()) {
    std::memcpy(entry->key_area(), entry_->key_area(), entry->key_area_size());
    table_->Repoint(key_.hash, handle_, handle);
  } else {
    char* name = entry->key_area();
    if (entry->key_size_ == Entry::kSpilledKey) [[unlikely]] {
      const Spill spill = NewSpill(key_.name.size());
      StoreAt(std::exchange(name, spill.data), spill);
    }
    CopyBytes(name, key_.name);
    table_->Add(key_.hash, handle);
  }
  entry_ = entry;
  return std::exchange(handle_, handle);
}

// False while the value is on loan.
bool EntryRef::TakeBackSpill() {
  auto spill = LoadAt<Spill>(entry_->value_area());
  if (spill.lent == nullptr) return true;
  if (!SharedBlock::TakeBack(spill.lent)) return false;
  spill.lent = nullptr;
  StoreAt(entry_->value_area(), spill);
  return true;
}

// Gives the value's block, after moving the value out of one that is on loan.
EntryRef::Spill EntryRef::OwnSpill() {
  if (!TakeBackSpill()) {
    const auto lent = LoadAt<Spill>(entry_->value_area());
    const Spill copy = NewSpill(lent.size);
    CopyBytes(copy.data, lent.view());
    StoreAt(entry_->value_area(), copy);
    lent.Release(storage().heap);
  }
  return LoadAt<Spill>(entry_->value_area());
}

EntryRef::Spill EntryRef::NewSpill(size_t size) const {
  char* block = static_cast<char*>(storage().heap.Allocate(size));
  return {block, static_cast<uint32_t>(size), CapacityOf(block)};
}

void EntryRef::TakeFlagsOf(const Entry& other) {
  SetVariant(other.variant());
  entry_->pinned_ = other.pinned_;
  entry_->timed_ = other.timed_;
}

}  // namespace ebb
