#include "persist/rdb/value/collection_builder.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <utility>

#include "types/list/list.h"
#include "types/members/hash.h"
#include "types/members/member_edits.h"
#include "types/members/set.h"

namespace ebb::rdb {
namespace {

constexpr size_t kMostGathered = 1024;
constexpr size_t kMostBytesGathered = 256 << 10;
constexpr const char* kRepeated = "a member appears twice";

}  // namespace

void CollectionBuilder::Begin(EntryRef& ref, Type type, size_t expected) {
  ref.Assign(type, std::string_view(), kNever);
  ref_ = &ref;
  type_ = type;
  expected_ = expected;
  batch_.clear();
  batch_.reserve(std::min(expected, kMostGathered));
  texts_.Truncate(0);
  if (type == Type::kHash) ExpectFields(ref, expected, limits_);
  if (type == Type::kSortedSet) SortedSetEditor(ref, limits_).Expect(expected);
}

Status CollectionBuilder::EndMember(Deadline deadline) {
  if (std::isnan(batch_.back().score)) return Fail("a score is not a number");
  batch_.back().deadline = deadline;
  if (batch_.size() < kMostGathered && texts_.size() < kMostBytesGathered) return {};
  return AddBatch();
}

Status CollectionBuilder::Finish() {
  if (batch_.empty()) return {};
  if (!FitsPacked()) return AddBatch();
  if (HasRepeats()) return Fail(kRepeated);
  if (type_ == Type::kHash) PackHash();
  else PackSortedSet();
  return {};
}

// Whether the batch is the whole of a hash or sorted set that belongs in its packed form.
bool CollectionBuilder::FitsPacked() const {
  if (type_ != Type::kHash && type_ != Type::kSortedSet) return false;
  if (ref_->entry().holds_object() || !ref_->entry().value().empty()) return false;
  return std::cmp_less_equal(batch_.size(), limits_.hash_max_listpack_entries) &&
         std::ranges::all_of(batch_, [&](const Gathered& member) {
           const size_t longest = std::max(member.name_size, member.value_size);
           return member.deadline == kNever &&
                  std::cmp_less_equal(longest, limits_.hash_max_listpack_value);
         });
}

// Only the few names whose hashes clash are compared.
bool CollectionBuilder::HasRepeats() const {
  std::bitset<32 * kMostGathered> seen;
  const Hasher& hash = ref_->storage().hash;
  for (auto member = batch_.begin(); member != batch_.end(); ++member) {
    const std::string_view name = NameOf(*member);
    const size_t bit = hash(name).hash % seen.size();
    const auto is_namesake = [&](const Gathered& other) { return NameOf(other) == name; };
    if (seen[bit] && std::any_of(batch_.begin(), member, is_namesake)) return true;
    seen[bit] = true;
  }
  return false;
}

void CollectionBuilder::PackHash() {
  encoded_.clear();
  encoded_.reserve(2 * batch_.size());
  for (const Gathered& member : batch_) {
    encoded_.emplace_back(NameOf(member));
    encoded_.emplace_back(ValueOf(member));
  }
  SplicePacked(*ref_, Packed(ref_->entry().value()).end(), 0, encoded_);
}

void CollectionBuilder::PackSortedSet() {
  scored_.clear();
  scored_.reserve(batch_.size());
  for (const Gathered& member : batch_) scored_.push_back({NameOf(member), member.score});
  std::sort(scored_.begin(), scored_.end());  // NOLINT(modernize-use-ranges): it has only <.
  AssignSortedSet(*ref_, scored_, limits_);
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
  ListEditor(*ref_, limits_.list_max_listpack_size).Push(ListEnd::kRight, views_);
}

void CollectionBuilder::PrefetchFor(const Gathered& member) const {
  if (!ref_->entry().holds_object()) return;
  ref_->entry().object().Prefetch(NameOf(member), Object::PrefetchStep::kIndex);
}

// False if it was there already.
bool CollectionBuilder::Add(const Gathered& member) {
  const std::string_view name = NameOf(member);
  if (type_ == Type::kSet) {
    return SetAdder(*ref_, limits_, expected_).AddUntil(name, member.deadline);
  }
  if (type_ == Type::kHash) {
    FieldSlot field(*ref_, name);
    if (field.exists()) return false;
    field.Assign(ValueOf(member), member.deadline, limits_);
    return true;
  }
  const ScoreChange change = SortedSetEditor(*ref_, limits_).Put(name, member.score);
  if (member.deadline != kNever) SetMemberDeadline(*ref_, name, member.deadline);
  return change.kind == ScoreChange::Kind::kAdded;
}

}  // namespace ebb::rdb
