#include "types/members/member_edits.h"

#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "base/text/numbers.h"
#include "types/members/int_set.h"
#include "types/members/members.h"
#include "types/members/packed_members.h"
#include "types/members/set.h"
#include "types/zset/sorted_set.h"

namespace ebb {
namespace {

// A hash or set, which needs no index but its table.
class PlainMemberTable final : public MemberTable {
 public:
  PlainMemberTable(Storage& storage, Type type) : MemberTable(storage), type_(type) {}

  std::string_view encoding() const override {
    if (!small()) return "hashtable";
    return type_ == Type::kHash ? "listpackex" : "listpack";
  }

  Owned<Object> Clone() const override {
    Owned<PlainMemberTable> copy = storage().heap.New<PlainMemberTable>(storage(), type_);
    copy->CopyMembersOf(*this);
    return copy;
  }

 private:
  Type type_;
};

MemberTable& UnpackAny(EntryRef& collection) {
  const bool is_sorted = collection.entry().type() == Type::kSortedSet;
  return is_sorted ? UnpackSortedSet(collection) : Unpack(collection);
}

bool EraseInteger(EntryRef& set, std::string_view name) {
  const std::optional<int64_t> integer = ParseInt(name);
  if (!integer) return false;
  const IntSet::Place place = IntSet(set.entry().value()).Find(*integer);
  if (place.found) EraseFromIntSet(set, place.index);
  return place.found;
}

}  // namespace

bool EraseMember(EntryRef& collection, std::string_view name) {
  const Entry& entry = collection.entry();
  if (entry.holds_object()) {
    auto& table = entry.object<MemberTable>();
    EntryRef member = table.Find(name);
    if (!member.exists()) return false;
    table.Erase(member);
    return true;
  }
  if (Members(&entry).is_int_set()) return EraseInteger(collection, name);
  const PackedMembers members(entry);
  const Packed::Iterator at = members.Find(name);
  if (at == members.end()) return false;
  ErasePacked(collection, at);
  return true;
}

void SetMemberDeadline(EntryRef& collection, std::string_view name, Deadline deadline) {
  const Members members(&collection.entry());
  if (deadline == kNever && !members.has_deadlines()) return;
  if (members.table() == nullptr && members.size() <= PackedMembers::kMostTimed) {
    if (members.is_int_set()) PackIntegers(collection);
    SetPackedDeadline(collection, PackedMembers(collection.entry()).Find(name), deadline);
    return;
  }
  MemberTable& table = UnpackAny(collection);
  EntryRef member = table.Find(name);
  table.SetDeadline(member, deadline);
  collection.CoverMembers();
}

void ReapMembers(EntryRef& collection, Instant now, Budget& budget, Object::MemberSink sink) {
  const Entry& entry = collection.entry();
  if (entry.holds_object()) return entry.object().ReapMembers(now, budget, sink);
  budget.Spend(static_cast<int64_t>(1 + (entry.value().size() / kCacheLine)));
  ReapPacked(collection, now, [&](const Member& dead) {
    if (entry.type() != Type::kSortedSet) {
      return sink({dead.name.text(), dead.value.text(), dead.deadline});
    }
    const auto score = std::bit_cast<std::array<char, sizeof(double)>>(ScoreOf(dead));
    sink({dead.name.text(), {score.data(), score.size()}, dead.deadline});
  });
}

// Only a table can set members aside.
bool HideMembers(EntryRef& collection, Instant now) {
  if (!collection.entry().holds_object()) UnpackAny(collection);
  return collection.entry().object().HideMembers(now);
}

MemberTable& Unpack(EntryRef& collection) {
  if (!collection.entry().holds_object()) {
    const Type type = collection.entry().type();
    const Members packed(&collection.entry());
    Storage& storage = collection.storage();
    Owned<PlainMemberTable> table = storage.heap.New<PlainMemberTable>(storage, type);
    table->set_small(true);
    table->table().Reserve(packed.size());
    packed.ForEach([&](const Member& member) {
      table->Find(member.name.text()).Assign(Type::kString, member.value.text(), member.deadline);
    });
    collection.Assign(type, std::move(table), collection.deadline());
  }
  return collection.entry().object<MemberTable>();
}

MemberTable& Outgrow(EntryRef& collection, size_t expected) {
  MemberTable& table = Unpack(collection);
  table.set_small(false);
  table.table().Reserve(expected);
  return table;
}

}  // namespace ebb
