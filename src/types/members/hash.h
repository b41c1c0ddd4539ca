#pragma once

#include <cassert>
#include <cstddef>
#include <optional>
#include <string_view>

#include "base/deadline.h"
#include "table/entry_ref.h"
#include "types/members/packed_members.h"

// Changing a hash. Members reads one, and member_edits.h has the changes that it shares with sets.
namespace ebb {

struct EncodingLimits;

// A field's place in a hash, taken or not, so that reading and then writing it is one search. It
// lasts until the hash changes.
class FieldSlot {
 public:
  // `hash` holds a hash, which may be empty.
  FieldSlot(EntryRef& hash, std::string_view name);

  bool exists() const { return entry_ ? entry_->exists() : position_ != packed().end(); }
  // Requires: exists().
  Element value() const {
    assert(exists());
    return entry_ ? Element(entry_->entry().value()) : *position_.next();
  }
  Deadline deadline() const {
    if (entry_) return entry_->deadline();
    return exists() ? packed().DeadlineAt(position_) : kNever;
  }

  void Assign(std::string_view value, Deadline deadline, const EncodingLimits& limits);

 private:
  PackedMembers packed() const { return PackedMembers(hash_.entry()); }

  EntryRef& hash_;
  std::string_view name_;
  std::optional<EntryRef> entry_;  // If the hash is a table.
  Packed::Iterator position_;      // If it is packed.
};

// Readies a hash for `count` assignments. The caller must have reason to trust the count.
void ExpectFields(EntryRef& hash, size_t count, const EncodingLimits& limits);

}  // namespace ebb
