#include "types/members/hash.h"

#include <algorithm>
#include <utility>

#include "config/config.h"
#include "types/members/member_edits.h"
#include "types/members/members.h"

namespace ebb {

FieldSlot::FieldSlot(EntryRef& hash, std::string_view name) : hash_(hash), name_(name) {
  if (hash.entry().holds_object()) entry_ = hash.entry().object<MemberTable>().Find(name);
  else position_ = packed().Find(name);
}

void FieldSlot::Assign(std::string_view value, Deadline deadline, const EncodingLimits& limits) {
  const bool is_new = !exists();
  const size_t count = Members(&hash_.entry()).size() + (is_new ? 1 : 0);
  const bool is_small =
      std::cmp_less_equal(count, limits.hash_max_listpack_entries) &&
      std::cmp_less_equal(std::max(name_.size(), value.size()), limits.hash_max_listpack_value);

  if (!entry_) {
    if (is_small && packed().HasRoomFor(name_.size() + value.size(), deadline)) {
      if (is_new) InsertPacked(hash_, position_, name_, value, deadline);
      else SplicePacked(hash_, SetPackedDeadline(hash_, position_, deadline).next(), 1, {value});
      return;
    }
    entry_ = Unpack(hash_).Find(name_);
  }
  if (!is_small) hash_.entry().object<MemberTable>().set_small(false);
  entry_->Assign(Type::kString, value, deadline);
  if (deadline != kNever) hash_.CoverMembers();
}

void ExpectFields(EntryRef& hash, size_t count, const EncodingLimits& limits) {
  if (std::cmp_greater(count, limits.hash_max_listpack_entries)) Outgrow(hash, count);
}

}  // namespace ebb
