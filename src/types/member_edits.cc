#include "types/member_edits.h"

#include <optional>
#include <utility>

#include "base/numbers.h"
#include "types/int_set.h"
#include "types/members.h"
#include "types/packed.h"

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

template <size_t kStride>
bool ErasePacked(Slot& collection, std::string_view name) {
  const Packed elements(collection.entry().value());
  const Packed::Iterator at = elements.Find<kStride>(name);
  if (at == elements.end()) return false;
  SplicePacked(collection, at, kStride);
  return true;
}

bool EraseInteger(Slot& set, std::string_view name) {
  const std::optional<int64_t> integer = ParseInt(name);
  if (!integer) return false;
  const IntSet::Place place = IntSet(set.entry().value()).Find(*integer);
  if (place.found) EraseFromIntSet(set, place.index);
  return place.found;
}

}  // namespace

bool EraseMember(Slot& collection, std::string_view name) {
  const Entry& entry = collection.entry();
  if (entry.holds_object()) {
    auto& table = entry.object<MemberTable>();
    Slot member = table.Find(name);
    if (!member.exists()) return false;
    table.Erase(member);
    return true;
  }
  if (entry.type() != Type::kSet) return ErasePacked<2>(collection, name);
  return entry.variant() ? EraseInteger(collection, name) : ErasePacked<1>(collection, name);
}

MemberTable& Unpack(Slot& collection) {
  if (!collection.entry().holds_object()) {
    const Type type = collection.entry().type();
    const bool pinned = collection.entry().pinned();
    const Members packed(&collection.entry());
    Storage& storage = collection.storage();
    Owned<PlainMemberTable> table = storage.heap.New<PlainMemberTable>(storage, type);
    table->set_small(true);
    table->table().Reserve(packed.size());
    packed.ForEach([&](const Member& member) {
      table->Find(member.name.text()).Assign(Type::kString, member.value.text(), kNever);
    });
    collection.Assign(type, std::move(table), collection.deadline());
    collection.SetPinned(pinned);
  }
  return collection.entry().object<MemberTable>();
}

MemberTable& Outgrow(Slot& collection, size_t expected) {
  MemberTable& table = Unpack(collection);
  table.set_small(false);
  table.table().Reserve(expected);
  return table;
}

}  // namespace ebb
