#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/deadline.h"
#include "table/entry_ref.h"
#include "types/packed.h"

namespace ebb {

struct EncodingLimits;

// Adds to a set, changing its form where Redis would. Members reads one, and member_edits.h has
// the changes that it shares with hashes.
class SetAdder {
 public:
  // `set` holds a set, which may be empty. The caller must have reason to trust `expected`, the
  // number of members to come.
  SetAdder(EntryRef& set, const EncodingLimits& limits, size_t expected = 1)
      : set_(set), limits_(limits), expected_(expected) {}

  // False if it was there already, and then it keeps its deadline.
  bool Add(const Element& member);
  bool Add(std::string_view member) { return Add(Element(member)); }
  // Gives the member this deadline, whether it is new (true) or not.
  bool AddUntil(std::string_view member, Deadline deadline);

 private:
  bool AddInteger(int64_t integer);
  bool AddPacked(std::string_view member);
  bool AddToTable(std::string_view member, Deadline deadline);
  bool IsSmallWith(size_t count, size_t member_size) const;

  EntryRef& set_;
  const EncodingLimits& limits_;
  size_t expected_;
};

// Turns an IntSet into PackedMembers.
void PackIntegers(EntryRef& set);

}  // namespace ebb
