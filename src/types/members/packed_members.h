#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <string_view>

#include "base/deadline.h"
#include "table/entry_ref.h"
#include "types/packed.h"

// The packed form of a hash, set or sorted set. A member is its name, then its value or score if
// the type has one, then its deadline if the entry is timed():
//
//   count | name value deadline | name value deadline | ... | earliest deadline
//
// The last is not an element but the eight bytes that Entry reads, and it is always exact.
namespace ebb {

// A member of a hash, set or sorted set. Its views end when the collection changes.
struct Member {
  static Member Of(const Entry& entry) {
    return {Element(entry.key()), Element(entry.value()), entry.deadline()};
  }

  Element name;
  Element value;  // Empty in a set. In a sorted set, the score as that form stores it.
  Deadline deadline;
};

// Reads that form. Each iterator is at a member's name.
class PackedMembers {
 public:
  using Iterator = Packed::Iterator;

  // Whatever the settings say, a timed one that has grown past this moves to a table at its next
  // change, since each death costs a pass over all members.
  static constexpr size_t kMostTimed = 512;

  PackedMembers() = default;
  // Requires: !entry.holds_object().
  explicit PackedMembers(const Entry& entry)
      : bytes_(entry.value()), has_values_(entry.type() != Type::kSet), timed_(entry.timed()) {
    if (timed_) bytes_.remove_suffix(sizeof(Deadline));
  }

  std::string_view bytes() const { return bytes_; }
  bool has_values() const { return has_values_; }
  bool timed() const { return timed_; }
  // The elements in a member.
  size_t stride() const { return 1 + (has_values_ ? 1 : 0) + (timed_ ? 1 : 0); }
  size_t size() const {
    return stride() == 3 ? elements().size() / 3 : elements().size() >> (stride() - 1);
  }
  // Whether it could take one more member, of about that many bytes.
  bool HasRoomFor(size_t bytes, Deadline deadline = kNever) const {
    const bool is_timed = timed_ || deadline != kNever;
    return elements().HasRoomFor(stride(), bytes) && (!is_timed || size() <= kMostTimed);
  }

  Iterator begin() const { return elements().begin(); }
  Iterator end() const { return elements().end(); }
  Iterator Next(Iterator at) const { return timed_ ? PastValue(at).next() : PastValue(at); }
  // Where its deadline is, or would go.
  Iterator PastValue(Iterator at) const { return has_values_ ? at.next().next() : at.next(); }
  // Gives end() if there is no such member.
  Iterator Find(const EncodedElement& name) const {
    if (stride() == 2) return elements().Find<2>(name);
    return stride() == 1 ? elements().Find<1>(name) : elements().Find<3>(name);
  }

  Deadline DeadlineAt(Iterator at) const { return timed_ ? Decode(PastValue(at)) : kNever; }
  Member At(Iterator at) const { return Take(at); }
  // Reads a member and steps past it.
  Member Take(Iterator& at) const {
    return {*at++, has_values_ ? *at++ : Element(), timed_ ? Decode(at++) : kNever};
  }

 private:
  static Deadline Decode(Iterator at) { return Deadline::FromBits((*at).integer()); }
  Packed elements() const { return Packed(bytes_); }

  std::string_view bytes_;
  bool has_values_ = false;
  bool timed_ = false;
};

// These change the packed collection in `ref`, and end its iterators as SplicePacked() does.

// `value` is ignored in a set. Requires: HasRoomFor() it.
void InsertPacked(EntryRef& ref, Packed::Iterator at, const EncodedElement& name,
                  const EncodedElement& value, Deadline deadline);
void ErasePacked(EntryRef& ref, Packed::Iterator at, size_t count = 1);
// Returns where the member is now. Requires: HasRoomFor(0, deadline).
Packed::Iterator SetPackedDeadline(EntryRef& ref, Packed::Iterator at, Deadline deadline);
// Removes every member that is dead at `now`, showing each to `sink`, which must not read the
// collection's value. Requires: timed().
void ReapPacked(EntryRef& ref, Instant now, absl::FunctionRef<void(const Member&)> sink);

}  // namespace ebb
