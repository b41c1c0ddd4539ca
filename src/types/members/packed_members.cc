#include "types/members/packed_members.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace ebb {
namespace {

using Iterator = Packed::Iterator;

EncodedElement Encode(Deadline deadline) { return EncodedElement(deadline.unix_ms()); }

std::string_view BytesBetween(Iterator first, Iterator last) { return {first.at(), last.at()}; }

void StoreEarliest(Slot& slot, Deadline earliest) {
  Store(slot.mutable_value() + slot.entry().value().size() - sizeof(earliest), earliest);
}

// Keeps the earliest deadline exact, now that one has gone from `before` to `after`.
void NoteDeadline(Slot& slot, Deadline before, Deadline after) {
  const Deadline old = slot.entry().EarliestMemberDeadline();
  if (after < old) {
    StoreEarliest(slot, after);
    slot.CoverMembers();
  } else if (before == old && after != before) {
    const PackedMembers members(slot.entry());
    Deadline earliest;
    for (Iterator at = members.begin(); at != members.end() && earliest != old;) {
      earliest = std::min(earliest, members.Take(at).deadline);
    }
    StoreEarliest(slot, earliest);
  }
}

// Gives each member a deadline of kNever. Returns where `position`, which may be the end, is now.
Iterator MakeTimed(Slot& slot, Iterator position) {
  const PackedMembers members(slot.entry());
  const EncodedElement never = Encode(kNever);
  absl::InlinedVector<char, 1024> bytes(std::max(members.bytes().size(), Packed::kHeaderSize) +
                                        (members.size() * never.size()) + sizeof(Deadline));
  Store<uint16_t>(bytes.data(), members.size() * (members.stride() + 1));
  char* end = bytes.data() + Packed::kHeaderSize;
  size_t offset = Packed::kHeaderSize;
  for (Iterator at = members.begin(); at != members.end();) {
    const Iterator next = members.Next(at);
    end = never.WriteTo(CopyBytes(end, BytesBetween(at, next)));
    if (next == position) offset = end - bytes.data();
    at = next;
  }
  Store(end, kNever);

  char* value = slot.Splice(0, members.bytes().size(), bytes.size());
  std::ranges::copy(bytes, value);
  slot.SetTimed(true);
  return Iterator(value + offset);
}

void Clear(Slot& slot) {
  slot.Splice(0, slot.entry().value().size(), 0);
  slot.SetTimed(false);
}

}  // namespace

void InsertPacked(Slot& slot, Iterator at, const EncodedElement& name, const EncodedElement& value,
                  Deadline deadline) {
  if (deadline != kNever && !slot.entry().timed()) at = MakeTimed(slot, at);
  const PackedMembers members(slot.entry());
  const EncodedElement time = Encode(deadline);
  const std::array elements = {name, members.has_values() ? value : time, time};
  SplicePacked(slot, at, 0, std::span(elements).first(members.stride()));
  if (deadline != kNever) NoteDeadline(slot, kNever, deadline);
}

void ErasePacked(Slot& slot, Iterator at, size_t count) {
  const PackedMembers members(slot.entry());
  if (count == members.size()) return Clear(slot);
  Deadline earliest_erased;
  Iterator erased = at;
  for (size_t i = 0; members.timed() && i < count; ++i) {
    earliest_erased = std::min(earliest_erased, members.Take(erased).deadline);
  }
  SplicePacked(slot, at, count * members.stride());
  if (earliest_erased != kNever) NoteDeadline(slot, earliest_erased, kNever);
}

Iterator SetPackedDeadline(Slot& slot, Iterator at, Deadline deadline) {
  const Deadline before = PackedMembers(slot.entry()).DeadlineAt(at);
  if (deadline == before) return at;
  if (!slot.entry().timed()) at = MakeTimed(slot, at);
  const PackedMembers members(slot.entry());
  const size_t offset = at.at() - members.bytes().data();
  SplicePacked(slot, members.PastValue(at), 1, {Encode(deadline)});
  NoteDeadline(slot, before, deadline);
  return Iterator(slot.entry().value().data() + offset);
}

// The living close ranks in one pass, however many die.
void ReapPacked(Slot& slot, Instant now, absl::FunctionRef<void(const Member&)> sink) {
  const PackedMembers members(slot.entry());
  char* value = slot.mutable_value();
  size_t kept_bytes = Packed::kHeaderSize;
  size_t kept = 0;
  Deadline earliest;
  for (Iterator at = members.begin(); at != members.end();) {
    const Iterator first = at;
    const Member member = members.Take(at);
    if (member.deadline.PassedAt(now)) {
      sink(member);
      continue;
    }
    const std::string_view bytes = BytesBetween(first, at);
    if (bytes.data() != value + kept_bytes)
      std::memmove(value + kept_bytes, bytes.data(), bytes.size());
    kept_bytes += bytes.size();
    ++kept;
    earliest = std::min(earliest, member.deadline);
  }
  if (kept == 0) return Clear(slot);
  Store<uint16_t>(value, kept * members.stride());
  slot.Splice(kept_bytes, members.bytes().size() - kept_bytes, 0);
  StoreEarliest(slot, earliest);
}

}  // namespace ebb
