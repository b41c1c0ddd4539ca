#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/deadline.h"
#include "base/random.h"
#include "table/entry.h"
#include "types/members/int_set.h"
#include "types/members/member_table.h"
#include "types/members/packed_members.h"

namespace ebb {

// Reads a hash, set or sorted set in any of its forms:
//  - a MemberTable, if the entry holds an object;
//  - an IntSet, if it is a set with the variant bit;
//  - otherwise PackedMembers.
class Members {
 public:
  // It must not change the collection.
  using Visitor = absl::FunctionRef<void(const Member&)>;

  // A null entry is an empty collection.
  explicit Members(const Entry* entry) : entry_(entry) {
    if (entry == nullptr) return;
    if (entry->holds_object()) {
      table_ = &entry->object<MemberTable>();
      return;
    }
    packed_ = PackedMembers(*entry);
    is_int_set_ = entry->type() == Type::kSet && entry->variant();
  }

  size_t size() const {
    if (table_ != nullptr) return table_->size();
    return is_int_set_ ? integers().size() : packed_.size();
  }
  bool empty() const { return size() == 0; }
  // Null unless it has that form.
  const MemberTable* table() const { return table_; }
  bool is_int_set() const { return is_int_set_; }
  bool has_deadlines() const;

  std::optional<Member> Find(std::string_view name) const;
  bool Contains(const Element& name) const;
  bool Contains(std::string_view name) const { return Contains(Element(name)); }

  // As OBJECT ENCODING names it.
  std::string_view encoding() const;

  // `visit` is as a Visitor. A packed collection is visited in its order.
  template <class Visit>
  void ForEach(Visit visit) const {
    if (table_ != nullptr) {
      table_->table().ForEach([&](const Entry& entry) { visit(Member::Of(entry)); });
    } else if (is_int_set_) {
      const IntSet held = integers();
      for (size_t i = 0, count = held.size(); i < count; ++i) visit(IntegerMember(held[i]));
    } else {
      const PackedMembers held = packed_;
      for (Packed::Iterator at = held.begin(); at != held.end();) visit(held.Take(at));
    }
  }

  // Visits about `count` members, or all of a small collection. Cursors are as for Table::Scan().
  uint64_t Scan(uint64_t cursor, size_t count, Visitor visit) const;

  // Visits `count` members at random, each drawn afresh. Requires: !empty().
  void Draw(size_t count, Random& random, Visitor visit) const;
  // Visits `count` different members at random, or all if there are no more.
  void Sample(size_t count, Random& random, Visitor visit) const;

 protected:
  const PackedMembers& packed() const { return packed_; }

 private:
  static Member IntegerMember(int64_t integer) { return {Element(integer), Element(), kNever}; }
  IntSet integers() const { return IntSet(packed_.bytes()); }

  const Entry* entry_;
  const MemberTable* table_ = nullptr;
  PackedMembers packed_;
  bool is_int_set_ = false;
};

}  // namespace ebb
