#include "persist/rdb/collection_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "types/hash.h"
#include "types/list.h"
#include "types/member_edits.h"
#include "types/set.h"

namespace ebb::rdb {
namespace {

constexpr size_t kMostGathered = 1024;
constexpr size_t kMostBytesGathered = 256 << 10;
constexpr const char* kRepeated = "a member appears twice";

}  // namespace

void CollectionBuilder::Begin(Slot& slot, Type type, size_t expected) {
  slot.Assign(type, std::string_view(), kNever);
  slot_ = &slot;
  type_ = type;
  expected_ = expected;
  batch_.clear();
  texts_.Truncate(0);
  if (type == Type::kHash) ExpectFields(slot, expected, limits_);
  if (type == Type::kSortedSet) SortedSetEditor(slot, limits_).Expect(expected);
}

void CollectionBuilder::SetName(std::string_view name) {
  batch_.push_back({.offset = texts_.size(), .name_size = name.size()});
  texts_.Append(name);
}

void CollectionBuilder::SetValue(std::string_view value) {
  batch_.back().value_size = value.size();
  texts_.Append(value);
}

Status CollectionBuilder::EndMember(Deadline deadline) {
  if (std::isnan(batch_.back().score)) return Fail("a score is not a number");
  batch_.back().deadline = deadline;
  if (batch_.size() < kMostGathered && texts_.size() < kMostBytesGathered) return {};
  return AddBatch();
}

Status CollectionBuilder::Finish() {
  if (batch_.empty()) return {};
  return FitsPacked() ? Pack() : AddBatch();
}

// Whether the batch is the whole of a hash or sorted set that belongs in its packed form.
bool CollectionBuilder::FitsPacked() const {
  if (type_ != Type::kHash && type_ != Type::kSortedSet) return false;
  if (slot_->entry().holds_object() || !slot_->entry().value().empty()) return false;
  return std::cmp_less_equal(batch_.size(), limits_.hash_max_listpack_entries) &&
         std::ranges::all_of(batch_, [&](const Gathered& member) {
           const size_t longest = std::max(member.name_size, member.value_size);
           return member.deadline == kNever &&
                  std::cmp_less_equal(longest, limits_.hash_max_listpack_value);
         });
}

Status CollectionBuilder::Pack() {
  names_.clear();
  encoded_.clear();
  scored_.clear();
  for (const Gathered& member : batch_) {
    if (!names_.insert(NameOf(member)).second) return Fail(kRepeated);
    if (type_ == Type::kHash) encoded_.insert(encoded_.end(), {NameOf(member), ValueOf(member)});
    else scored_.push_back({NameOf(member), member.score});
  }
  if (type_ == Type::kHash) {
    SplicePacked(*slot_, Packed(slot_->entry().value()).end(), 0, encoded_);
  } else {
    std::sort(scored_.begin(), scored_.end());  // NOLINT(modernize-use-ranges): it has only <.
    AssignSortedSet(*slot_, scored_, limits_);
  }
  return {};
}

Status CollectionBuilder::AddBatch() {
  constexpr size_t kAhead = 8;
  if (type_ == Type::kList) {
    AddToList();
  } else {
    for (size_t i = 0; i < batch_.size(); ++i) {
      if (i + kAhead < batch_.size()) PrefetchFor(batch_[i + kAhead]);
      if (!Add(batch_[i])) return Fail(kRepeated);
    }
  }
  batch_.clear();
  texts_.Truncate(0);
  return {};
}

void CollectionBuilder::AddToList() {
  views_.clear();
  for (const Gathered& member : batch_) views_.push_back(NameOf(member));
  ListEditor(*slot_, limits_.list_max_listpack_size).Push(ListEnd::kRight, views_);
}

void CollectionBuilder::PrefetchFor(const Gathered& member) const {
  if (!slot_->entry().holds_object()) return;
  slot_->entry().object().Prefetch(NameOf(member), Object::PrefetchStep::kIndex);
}

// False if it was there already.
bool CollectionBuilder::Add(const Gathered& member) {
  const std::string_view name = NameOf(member);
  if (type_ == Type::kSet) {
    return SetAdder(*slot_, limits_, expected_).AddUntil(name, member.deadline);
  }
  if (type_ == Type::kHash) {
    FieldSlot field(*slot_, name);
    if (field.exists()) return false;
    field.Assign(ValueOf(member), member.deadline, limits_);
    return true;
  }
  const ScoreChange change = SortedSetEditor(*slot_, limits_).Put(name, member.score);
  if (member.deadline != kNever) SetMemberDeadline(*slot_, name, member.deadline);
  return change.kind == ScoreChange::Kind::kAdded;
}

}  // namespace ebb::rdb
