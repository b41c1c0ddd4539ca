#include "types/members/members.h"

#include <cassert>

#include <absl/container/inlined_vector.h>

#include "base/flat_hash.h"

namespace ebb {

bool Members::has_deadlines() const {
  if (table_ != nullptr) return table_->table().deadline_count() > 0;
  return packed_.timed() && entry_->EarliestMemberDeadline() != kNever;
}

std::string_view Members::encoding() const {
  if (table_ != nullptr) return table_->encoding();
  if (is_int_set_) return "intset";
  return packed_.timed() && entry_->type() == Type::kHash ? "listpackex" : "listpack";
}

std::optional<Member> Members::Find(std::string_view name) const {
  if (table_ != nullptr) {
    const Entry* entry = table_->Get(name);
    if (entry == nullptr) return std::nullopt;
    return Member::Of(*entry);
  }
  if (is_int_set_) {
    if (!Contains(name)) return std::nullopt;
    return Member{Element(name), Element(), kNever};
  }
  const Packed::Iterator at = packed_.Find(name);
  if (at == packed_.end()) return std::nullopt;
  return packed_.At(at);
}

bool Members::Contains(const Element& name) const {
  if (table_ != nullptr) return table_->Get(name.text()) != nullptr;
  if (is_int_set_) {
    const std::optional<int64_t> integer = name.AsInteger();
    return integer && integers().Find(*integer).found;
  }
  const auto encoded = name.is_integer() ? EncodedElement(name.integer()) : name.text();
  return packed_.Find(encoded) != packed_.end();
}

uint64_t Members::Scan(uint64_t cursor, size_t count, Visitor visit) const {
  if (table_ == nullptr || table_->small()) {
    ForEach(visit);
    return 0;
  }
  size_t visited = 0;
  do {
    cursor = table_->table().Scan(cursor, [&](const Entry& entry) {
      ++visited;
      visit(Member::Of(entry));
    });
  } while (cursor != 0 && visited < count);
  return cursor;
}

void Members::Draw(size_t count, Random& random, Visitor visit) const {
  assert(!empty());
  const size_t held = size();
  if (table_ != nullptr) {
    for (; count > 0; --count) visit(Member::Of(table_->table().RandomEntry()));
  } else if (is_int_set_) {
    for (; count > 0; --count) visit(IntegerMember(integers()[random.Below(held)]));
  } else {
    // Where members start, worked out only as far as a draw has reached.
    absl::InlinedVector<Packed::Iterator, 512> starts = {packed_.begin()};
    for (; count > 0; --count) {
      const size_t index = random.Below(held);
      for (Packed::Iterator at = starts.back(); starts.size() <= index; starts.push_back(at)) {
        at = packed_.Next(at);
      }
      visit(packed_.At(starts[index]));
    }
  }
}

void Members::Sample(size_t count, Random& random, Visitor visit) const {
  constexpr size_t kWalkedPerDraw = 8;  // What a draw costs, in members of a walk.
  size_t left = size();
  if (count == 1 && left > 0) return Draw(1, random, visit);
  if (table_ != nullptr && count < left / kWalkedPerDraw) {
    absl::flat_hash_set<const Entry*> taken(count);
    while (taken.size() < count) {
      const Entry& entry = table_->table().RandomEntry();
      if (taken.insert(&entry).second) visit(Member::Of(entry));
    }
    return;
  }
  // Taking each with the odds of wanted to left makes every subset equally likely.
  ForEach([&](const Member& member) {
    if (random.Below(left--) >= count) return;
    --count;
    visit(member);
  });
}

}  // namespace ebb
