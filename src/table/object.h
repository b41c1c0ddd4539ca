#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/budget.h"
#include "base/deadline.h"
#include "memory/freer.h"
#include "memory/heap.h"

namespace ebb {

// A member as it expires. In a sorted set, the value is the bytes of a double.
struct DyingMember {
  std::string_view name;
  std::string_view value;
  Deadline deadline;
};

// A value that is more than bytes: a collection too large to pack, a stream or a filter. This is
// all that the keyspace needs to know of one. It takes all of its memory from a Storage.
class Object : public Disposable {
 public:
  // A command's member is fetched in two steps, well apart.
  enum class PrefetchStep : uint8_t { kIndex, kMember };
  using MemberSink = absl::FunctionRef<void(const DyingMember& member)>;

  // As OBJECT ENCODING names it.
  virtual std::string_view encoding() const = 0;
  // Whether its key should go. A stream outlives its last entry, so it never says so.
  virtual bool spent() const = 0;
  virtual Owned<Object> Clone() const = 0;
  // Estimated from about `samples` members, or counted from all of them if that is 0.
  virtual size_t MemoryUsage(size_t samples) const = 0;

  // A hint only; `member` is empty if the command names none.
  virtual void Prefetch(std::string_view /*member*/, PrefetchStep /*step*/) const {}

  // Passes every arena handle that it holds through Arena::Relocate(). The cursor starts at 0, and
  // the object may change between calls. True when done.
  virtual bool Compact(uint64_t& /*cursor*/, Budget& /*budget*/) { return true; }

  // Never later than any member's deadline, but it may be earlier.
  virtual Deadline EarliestMemberDeadline() const { return kNever; }
  virtual bool HasTimedMembers() const { return false; }
  // Removes members that are dead at `now`, showing each to `sink` first. Unless the budget runs
  // out, EarliestMemberDeadline() has not passed afterwards.
  virtual void ReapMembers(Instant /*now*/, Budget& /*budget*/, MemberSink /*sink*/) {}
  // Where dead members may not be reaped, sets them aside until RevealMembers() or ReapMembers().
  // False if there were none.
  virtual bool HideMembers(Instant /*now*/) { return false; }
  virtual void RevealMembers() {}
};

}  // namespace ebb
