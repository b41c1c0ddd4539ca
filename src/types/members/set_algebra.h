#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <span>

#include "table/table.h"
#include "types/members/members.h"

namespace ebb {

struct EncodingLimits;

// Each member of a result is passed to a sink once, in batches whose views last until a set
// changes.
using ElementSink = absl::FunctionRef<void(std::span<const Element>)>;

// Stops soon after `enough` members. Reorders `sets`.
void Intersect(std::span<Members> sets, size_t enough, ElementSink sink);

// The members of the first set that are in none of the others. Stops soon after `enough`.
void Subtract(std::span<const Members> sets, size_t enough, Storage& storage,
              const EncodingLimits& limits, ElementSink sink);

// How many members are in any of the sets. Stops soon after `enough`.
size_t CountUnion(std::span<const Members> sets, size_t enough, Storage& storage,
                  const EncodingLimits& limits);

// A set that belongs to no key, in which a result is built.
class ScratchSet {
 public:
  ScratchSet(Storage& storage, const EncodingLimits& limits);

  Members members() const { return Members(&ref_.entry()); }
  // For EntryRef::AssignMoved().
  EntryRef& ref() { return ref_; }

  void Add(std::span<const Element> members);
  void Add(const Members& set);

 private:
  Table holder_;
  EntryRef ref_;
  const EncodingLimits& limits_;
};

}  // namespace ebb
