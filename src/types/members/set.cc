#include "types/members/set.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/text/numbers.h"
#include "config/config.h"
#include "types/members/int_set.h"
#include "types/members/member_edits.h"
#include "types/members/members.h"

namespace ebb {
namespace {

size_t LongestText(IntSet integers) {
  return std::max(NumberText(integers[0]).view().size(),
                  NumberText(integers[integers.size() - 1]).view().size());
}

}  // namespace

bool SetAdder::Add(const Element& member) {
  const Entry& entry = set_.entry();
  if (entry.holds_object()) return AddToTable(member.text(), kNever);

  const std::optional<int64_t> integer = member.AsInteger();
  const bool few_integers = std::cmp_less_equal(expected_, limits_.set_max_intset_entries);
  if (entry.value().empty()) set_.SetVariant(integer && few_integers);

  if (!entry.variant()) {
    if (IsSmallWith(expected_, 0)) return AddPacked(member.text());
  } else if (few_integers) {
    if (integer) return AddInteger(*integer);
    const IntSet integers(entry.value());
    if (IsSmallWith(integers.size() + 1, LongestText(integers))) {
      PackIntegers(set_);
      expected_ = 1;
      return AddPacked(member.text());
    }
  }
  Outgrow(set_, expected_);
  return AddToTable(member.text(), kNever);
}

bool SetAdder::AddUntil(std::string_view member, Deadline deadline) {
  const bool is_table = set_.entry().holds_object();
  const bool added = is_table ? AddToTable(member, deadline) : Add(member);
  if (added && (is_table || deadline == kNever)) set_.CoverMembers();
  else SetMemberDeadline(set_, member, deadline);
  return added;
}

bool SetAdder::AddInteger(int64_t integer) {
  const IntSet integers(set_.entry().value());
  const IntSet::Place place = integers.Find(integer);
  if (place.found) return false;
  const size_t count = integers.size() + 1;
  InsertIntoIntSet(set_, place.index, integer);
  const bool fits = count * sizeof(integer) <= Packed::kMostBytes;
  if (!fits || std::cmp_greater(count, limits_.set_max_intset_entries)) Outgrow(set_);
  return true;
}

bool SetAdder::AddPacked(std::string_view member) {
  const PackedMembers members(set_.entry());
  const EncodedElement encoded(member);
  if (members.Find(encoded) != members.end()) return false;
  if (!IsSmallWith(members.size() + 1, member.size()) || !members.HasRoomFor(member.size())) {
    Outgrow(set_);
    return AddToTable(member, kNever);
  }
  InsertPacked(set_, members.end(), encoded, encoded, kNever);
  return true;
}

bool SetAdder::AddToTable(std::string_view member, Deadline deadline) {
  auto& table = set_.entry().object<MemberTable>();
  EntryRef place = table.Find(member);
  if (place.exists()) return false;
  place.Assign(Type::kString, "", deadline);
  if (table.small()) table.set_small(IsSmallWith(table.size(), member.size()));
  return true;
}

bool SetAdder::IsSmallWith(size_t count, size_t member_size) const {
  return std::cmp_less_equal(count, limits_.set_max_listpack_entries) &&
         std::cmp_less_equal(member_size, limits_.set_max_listpack_value) &&
         count <= Packed::kMostElements;
}

void PackIntegers(EntryRef& set) {
  std::vector<EncodedElement> elements;
  Members(&set.entry()).ForEach([&](const Member& member) {
    elements.emplace_back(member.name.integer());
  });
  set.Splice(0, set.entry().value().size(), 0);
  set.SetVariant(false);
  SplicePacked(set, Packed(set.entry().value()).end(), 0, elements);
}

}  // namespace ebb
