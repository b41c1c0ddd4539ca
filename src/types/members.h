#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/deadline.h"
#include "base/random.h"
#include "table/entry.h"
#include "types/int_set.h"
#include "types/member_table.h"
#include "types/packed.h"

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

// Reads a hash, set or sorted set in any of its forms:
//  - a MemberTable, if the entry holds an object;
//  - an IntSet, if it is a set with the variant bit;
//  - otherwise Packed: names for a set, and each name followed by its value for the others.
class Members {
 public:
  // It must not change the collection.
  using Visitor = absl::FunctionRef<void(const Member&)>;

  // A null entry is an empty collection.
  explicit Members(const Entry* entry) {
    if (entry == nullptr) return;
    if (entry->holds_object()) {
      table_ = &entry->object<MemberTable>();
      return;
    }
    bytes_ = entry->value();
    has_values_ = entry->type() != Type::kSet;
    is_int_set_ = !has_values_ && entry->variant();
  }

  size_t size() const {
    if (table_ != nullptr) return table_->size();
    return is_int_set_ ? IntSet(bytes_).size() : Packed(bytes_).size() >> (has_values_ ? 1 : 0);
  }
  bool empty() const { return size() == 0; }
  // Null unless it has that form.
  const MemberTable* table() const { return table_; }
  bool is_int_set() const { return is_int_set_; }
  bool has_deadlines() const { return table_ != nullptr && table_->table().deadline_count() > 0; }

  std::optional<Member> Find(std::string_view name) const;
  bool Contains(const Element& name) const;
  bool Contains(std::string_view name) const { return Contains(Element(name)); }

  // As OBJECT ENCODING names it.
  std::string_view encoding() const {
    if (table_ != nullptr) return table_->encoding();
    return is_int_set_ ? "intset" : "listpack";
  }

  // `visit` is as a Visitor. A packed collection is visited in its order.
  template <class Visit>
  void ForEach(Visit visit) const {
    if (table_ != nullptr) {
      table_->table().ForEach([&](const Entry& entry) { visit(Member::Of(entry)); });
    } else if (is_int_set_) {
      const IntSet integers(bytes_);
      for (size_t i = 0, count = integers.size(); i < count; ++i) visit(IntegerMember(integers[i]));
    } else {
      const Packed elements(bytes_);
      for (Packed::Iterator at = elements.begin(); at != elements.end();) visit(TakePacked(at));
    }
  }

  // Visits about `count` members, or all of a small collection. Cursors are as for Table::Scan().
  uint64_t Scan(uint64_t cursor, size_t count, Visitor visit) const;

  // Visits `count` members at random, each drawn afresh. Requires: !empty().
  void Draw(size_t count, Random& random, Visitor visit) const;
  // Visits `count` different members at random, or all if there are no more.
  void Sample(size_t count, Random& random, Visitor visit) const;

 private:
  static Member IntegerMember(int64_t integer) { return {Element(integer), Element(), kNever}; }
  Packed::Iterator FindPacked(const EncodedElement& name) const {
    return has_values_ ? Packed(bytes_).Find<2>(name) : Packed(bytes_).Find<1>(name);
  }
  // Reads a member and steps past it.
  Member TakePacked(Packed::Iterator& at) const {
    return {*at++, has_values_ ? *at++ : Element(), kNever};
  }

  const MemberTable* table_ = nullptr;
  std::string_view bytes_;
  bool has_values_ = false;
  bool is_int_set_ = false;
};

}  // namespace ebb
