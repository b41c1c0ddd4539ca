#include "types/members/member_table.h"

#include <cassert>

#include <absl/container/inlined_vector.h>

namespace ebb {

size_t MemberTable::MemoryUsage(size_t samples) const {
  return Heap::SizeOf(dynamic_cast<const void*>(this)) + table_.MemoryUsage(samples);
}

void MemberTable::Prefetch(std::string_view member, PrefetchStep step) const {
  if (member.empty()) return;
  const uint64_t hash = storage().hash(member).hash;
  if (step == PrefetchStep::kIndex) table_.PrefetchBucket(hash);
  else table_.PrefetchEntry(hash);
}

void MemberTable::PrefetchAll(std::span<const Element> members) const {
  constexpr size_t kLikelyCached = 4096;
  if (size() <= kLikelyCached) return;
  absl::InlinedVector<uint64_t, 64> hashes;
  for (const Element& member : members) {
    table_.PrefetchBucket(hashes.emplace_back(storage().hash(member.text()).hash));
  }
  for (const uint64_t hash : hashes) table_.PrefetchEntry(hash);
}

void MemberTable::ReapMembers(Instant now, Budget& budget, MemberSink sink) {
  RevealMembers();
  table_.ReapDue(now, budget, [&](EntryRef& member) {
    sink({member.key().name, member.entry().value(), member.deadline()});
    Erase(member);
  });
}

bool MemberTable::HideMembers(Instant now) {
  const size_t shown = size();
  Budget unlimited = Budget::Unlimited();
  table_.ReapDue(now, unlimited, [&](EntryRef& member) {
    if (!hidden_) hidden_ = storage().heap.New<Table>(storage(), Table::Role::kMembers);
    hidden_->Find(member.key()).AssignCopy(member.entry());
    Erase(member);
  });
  return size() != shown;
}

void MemberTable::RevealMembers() {
  if (!hidden_) return;
  hidden_->ForEach([&](const Entry& member) { AddCopyOf(member); });
  hidden_.reset();
}

void MemberTable::CopyMembersOf(const MemberTable& original) {
  assert(table_.empty());
  small_ = original.small_;
  table_.Reserve(original.size());
  original.table_.ForEach([&](const Entry& member) { AddCopyOf(member); });
}

}  // namespace ebb
