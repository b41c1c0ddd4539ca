#include "types/members/set_algebra.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>

#include "types/members/set.h"

namespace ebb {
namespace {

// Members are looked up a batch at a time, so that their cache misses overlap.
constexpr size_t kBatchSize = 32;
using Batch = absl::InlinedVector<Element, 2 * kBatchSize>;

// Keeps the members whose presence in `set` is as `wanted`.
void Sift(Batch& batch, const Members& set, bool wanted) {
  if (const MemberTable* table = set.table()) table->PrefetchAll(batch);
  const auto unwanted = [&](const Element& member) { return set.Contains(member) != wanted; };
  batch.erase(std::remove_if(batch.begin(), batch.end(), unwanted), batch.end());
}

// Passes on the members of the first set whose presence in each of the others is as `wanted`.
void Select(std::span<const Members> sets, bool wanted, size_t enough, ElementSink sink) {
  Batch batch;
  size_t found = 0;
  const auto pass_on = [&] {
    for (size_t i = 1; i < sets.size() && !batch.empty(); ++i) Sift(batch, sets[i], wanted);
    sink(batch);
    found += batch.size();
    batch.clear();
  };
  if (const MemberTable* members = sets.front().table()) {
    // By bucket, not in a scan's order, which would crowd a few buckets of a result as it grows.
    constexpr size_t kAhead = 3;
    const Table& table = members->table();
    for (size_t id = 0; id < table.bucket_count() && found < enough; ++id) {
      if (id + kAhead < table.bucket_count()) table.PrefetchEntriesIn(id + kAhead);
      table.ForEachIn(id, [&](const Entry& member) { batch.emplace_back(member.key()); });
      if (batch.size() >= kBatchSize) pass_on();
    }
  } else {
    sets.front().ForEach([&](const Member& member) { batch.push_back(member.name); });
  }
  pass_on();
}

}  // namespace

void Intersect(std::span<Members> sets, size_t enough, ElementSink sink) {
  std::iter_swap(sets.begin(), std::ranges::min_element(sets, {}, &Members::size));
  std::ranges::sort(sets.subspan(1), {}, &Members::size);
  Select(sets, true, enough, sink);
}

void Subtract(std::span<const Members> sets, size_t enough, Storage& storage,
              const EncodingLimits& limits, ElementSink sink) {
  constexpr size_t kLookupsPerInsertion = 4;
  const std::span<const Members> others = sets.subspan(1);
  size_t insertions = 0;
  for (const Members& other : others) insertions += other.size();
  if (others.size() <= 2 ||
      sets.front().size() * others.size() <= insertions * kLookupsPerInsertion) {
    return Select(sets, false, enough, sink);
  }
  // Many small sets are cheaper to merge than to ask one by one.
  ScratchSet merged(storage, limits);
  for (const Members& other : others) merged.Add(other);
  Select(std::array{sets.front(), merged.members()}, false, enough, sink);
}

// Only what the largest set lacks is gathered.
size_t CountUnion(std::span<const Members> sets, size_t enough, Storage& storage,
                  const EncodingLimits& limits) {
  const Members& largest = *std::ranges::max_element(sets, {}, &Members::size);
  ScratchSet rest(storage, limits);
  const auto count = [&] { return largest.size() + rest.members().size(); };
  for (const Members& set : sets) {
    if (count() >= enough) break;
    if (&set == &largest) continue;
    Select(std::array{set, largest}, false, enough - largest.size(),
           [&](std::span<const Element> batch) { rest.Add(batch); });
  }
  return count();
}

ScratchSet::ScratchSet(Storage& storage, const EncodingLimits& limits)
    : holder_(storage, Table::Role::kMembers),
      ref_(holder_.Find(storage.hash(""))),
      limits_(limits) {
  ref_.Assign(Type::kSet, "", kNever);
}

void ScratchSet::Add(std::span<const Element> members) {
  if (const MemberTable* table = this->members().table()) table->PrefetchAll(members);
  SetAdder adder(ref_, limits_);
  for (const Element& member : members) adder.Add(member);
}

void ScratchSet::Add(const Members& set) {
  Select({&set, 1}, true, SIZE_MAX, [&](std::span<const Element> batch) { Add(batch); });
}

}  // namespace ebb
