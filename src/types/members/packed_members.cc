#include "types/members/packed_members.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cstring>

namespace ebb {
namespace {

using Iterator = Packed::Iterator;

EncodedElement Encode(Deadline deadline) { return EncodedElement(deadline.unix_ms()); }

std::string_view BytesBetween(Iterator first, Iterator last) { return {first.at(), last.at()}; }

void StoreEarliest(EntryRef& ref, Deadline earliest) {
  StoreAt(ref.mutable_value() + ref.entry().value().size() - sizeof(earliest), earliest);
}

// Keeps the earliest deadline exact, now that one has gone from `before` to `after`.
void NoteDeadline(EntryRef& ref, Deadline before, Deadline after) {
  const Deadline old = ref.entry().EarliestMemberDeadline();
  if (after < old) {
    StoreEarliest(ref, after);
    ref.CoverMembers();
  } else if (before == old && after != before) {
    const PackedMembers members(ref.entry());
    Deadline earliest;
    for (Iterator at = members.begin(); at != members.end() && earliest != old;) {
      earliest = std::min(earliest, members.Take(at).deadline);
    }
    StoreEarliest(ref, earliest);
  }
}

// Gives each member a deadline of kNever. Returns where `position`, which may be the end, is now.
Iterator MakeTimed(EntryRef& ref, Iterator position) {
  const PackedMembers members(ref.entry());
  const EncodedElement never = Encode(kNever);
  absl::InlinedVector<char, 1024> bytes(std::max(members.bytes().size(), Packed::kHeaderSize) +
                                        (members.size() * never.size()) + sizeof(Deadline));
  StoreAt<uint16_t>(bytes.data(), members.size() * (members.stride() + 1));
  char* end = bytes.data() + Packed::kHeaderSize;
  size_t offset = Packed::kHeaderSize;
  for (Iterator at = members.begin(); at != members.end();) {
    const Iterator next = members.Next(at);
    end = never.WriteTo(CopyBytes(end, BytesBetween(at, next)));
    if (next == position) offset = end - bytes.data();
    at = next;
  }
  StoreAt(end, kNever);

  char* value = ref.Splice(0, members.bytes().size(), bytes.size());
  std::ranges::copy(bytes, value);
  ref.SetTimed(true);
  return Iterator(value + offset);
}

void Clear(EntryRef& ref) {
  ref.Splice(0, ref.entry().value().size(), 0);
  ref.SetTimed(false);
}

}  // namespace

void InsertPacked(EntryRef& ref, Iterator at, const EncodedElement& name,
                  const EncodedElement& value, Deadline deadline) {
  if (deadline != kNever && !ref.entry().timed()) at = MakeTimed(ref, at);
  const PackedMembers members(ref.entry());
  const EncodedElement time = Encode(deadline);
  const std::array elements = {name, members.has_values() ? value : time, time};
  SplicePacked(ref, at, 0, std::span(elements).first(members.stride()));
  if (deadline != kNever) NoteDeadline(ref, kNever, deadline);
}

void ErasePacked(EntryRef& ref, Iterator at, size_t count) {
  const PackedMembers members(ref.entry());
  if (count == members.size()) return Clear(ref);
  Deadline earliest_erased;
  Iterator erased = at;
  for (size_t i = 0; members.timed() && i < count; ++i) {
    earliest_erased = std::min(earliest_erased, members.Take(erased).deadline);
  }
  SplicePacked(ref, at, count * members.stride());
  if (earliest_erased != kNever) NoteDeadline(ref, earliest_erased, kNever);
}

Iterator SetPackedDeadline(EntryRef& ref, Iterator at, Deadline deadline) {
  assert(at != PackedMembers(ref.entry()).end());
  const Deadline before = PackedMembers(ref.entry()).DeadlineAt(at);
  if (deadline == before) return at;
  if (!ref.entry().timed()) at = MakeTimed(ref, at);
  const PackedMembers members(ref.entry());
  const size_t offset = at.at() - members.bytes().data();
  SplicePacked(ref, members.PastValue(at), 1, {Encode(deadline)});
  NoteDeadline(ref, before, deadline);
  return Iterator(ref.entry().value().data() + offset);
}

// The living close ranks in one pass, however many die.
void ReapPacked(EntryRef& ref, Instant now, absl::FunctionRef<void(const Member&)> sink) {
  assert(ref.entry().timed());
  const PackedMembers members(ref.entry());
  char* value = ref.mutable_value();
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
  if (kept == 0) return Clear(ref);
  StoreAt<uint16_t>(value, kept * members.stride());
  ref.Splice(kept_bytes, members.bytes().size() - kept_bytes, 0);
  StoreEarliest(ref, earliest);
}

}  // namespace ebb
