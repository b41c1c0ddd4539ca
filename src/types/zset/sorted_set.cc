#include "types/zset/sorted_set.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <utility>

#include "config/config.h"
#include "types/zset/sorted_table.h"

namespace ebb {
namespace {

using Kind = ScoreChange::Kind;

constexpr size_t kMostOverhead = 14;  // What a packed member takes besides its name.

double ScoreAt(Packed::Iterator at) { return ScoreOf({*at, *at.next(), kNever}); }

Packed::Iterator SeekRank(const PackedMembers& packed, size_t rank) {
  Packed::Iterator at = packed.begin();
  for (; rank > 0; --rank) at = packed.Next(at);
  return at;
}

struct Place {
  Packed::Iterator at;
  size_t rank;
};

// Passes the leading members whose position `skips` accepts.
template <class Skips>
Place SkipWhile(const PackedMembers& packed, Skips skips) {
  Place place{packed.begin(), 0};
  for (; place.at != packed.end() && skips(place.at); ++place.rank)
    place.at = packed.Next(place.at);
  return place;
}

// The result views `score`.
EncodedElement EncodeScore(const double& score) {
  if (std::abs(score) < 0x1p55 && static_cast<double>(static_cast<int64_t>(score)) == score) {
    return EncodedElement(static_cast<int64_t>(score));
  }
  return EncodedElement::Verbatim({reinterpret_cast<const char*>(&score), sizeof(score)});
}

ScoreChange Decide(std::optional<double> current, double score, ScoreRule rule) {
  if (!current) return {rule.only_existing ? Kind::kForbidden : Kind::kAdded, score};
  if (rule.only_new) return {Kind::kForbidden, score};
  if (rule.increment) score += *current;
  if (std::isnan(score)) return {Kind::kNotANumber, score};
  if ((rule.only_greater && score <= *current) || (rule.only_less && score >= *current)) {
    return {Kind::kForbidden, score};
  }
  return {score == *current ? Kind::kSame : Kind::kUpdated, score};
}

bool Writes(ScoreChange change) {
  return change.kind == Kind::kAdded || change.kind == Kind::kUpdated;
}

bool IsSmall(size_t count, size_t longest_name, const EncodingLimits& limits) {
  return std::cmp_less_equal(count, limits.zset_max_listpack_entries) &&
         std::cmp_less_equal(longest_name, limits.zset_max_listpack_value);
}

SortedTable& Unpack(EntryRef& ref, size_t expected) {
  Owned<SortedTable> table = ref.storage().heap.New<SortedTable>(ref.storage());
  const Members members(&ref.entry());
  table->table().Reserve(std::max(expected, members.size()));
  members.ForEach([&](const Member& member) {
    table->Append(member.name.text(), ScoreOf(member), member.deadline);
  });
  ref.Assign(Type::kSortedSet, std::move(table), ref.deadline());
  return ref.entry().object<SortedTable>();
}

}  // namespace

const SortedTable* SortedSet::sorted_table() const {
  return static_cast<const SortedTable*>(table());
}

std::optional<double> SortedSet::Score(std::string_view name) const {
  const std::optional<Member> member = Find(name);
  return member ? std::optional(ScoreOf(*member)) : std::nullopt;
}

std::optional<SortedSet::Ranked> SortedSet::Rank(std::string_view name) const {
  if (const SortedTable* table = sorted_table()) {
    const Entry* member = table->Get(name);
    if (member == nullptr) return std::nullopt;
    return Ranked{table->RankOf(*member), SortedTable::ScoreOf(*member)};
  }
  const EncodedElement wanted(name);
  const Place place = SkipWhile(packed(), [&](auto at) { return !wanted.IsAt(at.at()); });
  if (place.at == packed().end()) return std::nullopt;
  return Ranked{place.rank, ScoreAt(place.at)};
}

size_t SortedSet::CountBelow(double score, bool or_equal) const {
  if (const SortedTable* table = sorted_table()) return table->order().CountBelow(score, or_equal);
  const auto is_below = [=](Packed::Iterator at) {
    const double held = ScoreAt(at);
    return or_equal ? held <= score : held < score;
  };
  return SkipWhile(packed(), is_below).rank;
}

size_t SortedSet::CountBelow(std::string_view name, bool or_equal) const {
  if (const SortedTable* table = sorted_table()) return table->order().CountBelow(name, or_equal);
  const auto is_below = [=](Packed::Iterator at) {
    return or_equal ? (*at).text() <= name : (*at).text() < name;
  };
  return SkipWhile(packed(), is_below).rank;
}

void SortedSet::Visit(RankRange ranks, Direction direction, RangeVisitor visit) const {
  assert(ranks.end <= size());
  if (ranks.empty()) return;
  if (const SortedTable* table = sorted_table()) {
    table->order().Visit(ranks, direction,
                         [&](RankTree::Item item) { return visit(Member::Of(*item.member)); });
    return;
  }
  Packed::Iterator at = SeekRank(packed(), ranks.begin);
  size_t left = ranks.size();
  if (direction == Direction::kAscending) {
    while (left > 0 && visit(packed().Take(at))) --left;
    return;
  }
  absl::InlinedVector<Packed::Iterator, 128> starts;  // Elements can only be read forwards.
  for (; left > 0; --left) starts.push_back(std::exchange(at, packed().Next(at)));
  while (!starts.empty() && visit(packed().At(starts.back()))) starts.pop_back();
}

void SortedSetEditor::Expect(size_t count) {
  if (IsSmall(count, 0, limits_)) return;
  if (is_packed()) Unpack(ref_, count);
  else ref_.entry().object<SortedTable>().set_small(false);
}

ScoreChange SortedSetEditor::Put(std::string_view name, double score, ScoreRule rule) {
  assert(!std::isnan(score));
  return is_packed() ? PutPacked(name, score, rule) : PutUnpacked(name, score, rule);
}

ScoreChange SortedSetEditor::PutUnpacked(std::string_view name, double score, ScoreRule rule) {
  auto& table = ref_.entry().object<SortedTable>();
  EntryRef member = table.Find(name);
  std::optional<double> current;
  if (member.exists()) current = SortedTable::ScoreOf(member.entry());
  const ScoreChange change = Decide(current, score, rule);
  if (!Writes(change)) return change;
  table.SetScore(member, change.score);
  if (table.small() && !current) table.set_small(IsSmall(table.size(), name.size(), limits_));
  return change;
}

ScoreChange SortedSetEditor::PutPacked(std::string_view name, double score, ScoreRule rule) {
  const PackedMembers held = packed();
  const EncodedElement encoded_name(name);
  const Packed::Iterator old = held.Find(encoded_name);
  std::optional<double> current;
  if (old != held.end()) current = ScoreAt(old);
  const ScoreChange change = Decide(current, score, rule);
  if (!Writes(change)) return change;

  if (!current && !(IsSmall(held.size() + 1, name.size(), limits_) &&
                    held.HasRoomFor(name.size() + kMostOverhead))) {
    Unpack(ref_, 0);
    return PutUnpacked(name, score, rule);
  }

  const auto comes_before = [&](Packed::Iterator at) {
    const double other = ScoreAt(at);
    return other != change.score ? other < change.score : (*at).text() < name;
  };
  Packed::Iterator place = SkipWhile(held, comes_before).at;
  const EncodedElement encoded_score = EncodeScore(change.score);
  const Deadline deadline = current ? held.DeadlineAt(old) : kNever;
  if (current) {
    const Packed::Iterator after_old = held.Next(old);
    if (place == old || place == after_old) {
      SplicePacked(ref_, old.next(), 1, {encoded_score});
      return change;
    }
    const ptrdiff_t gap = place.at() > old.at() ? after_old.at() - old.at() : 0;
    const ptrdiff_t offset = place.at() - held.bytes().data() - gap;
    ErasePacked(ref_, old);
    place = Packed::Iterator(packed().bytes().data() + offset);
  }
  InsertPacked(ref_, place, encoded_name, encoded_score, deadline);
  return change;
}

void SortedSetEditor::Remove(RankRange ranks) {
  if (ranks.empty()) return;
  // Replacing the whole value lets a big one be freed in slices.
  if (ranks.size() == Members(&ref_.entry()).size()) {
    ref_.Assign(Type::kSortedSet, "", ref_.deadline());
  } else if (is_packed()) {
    ErasePacked(ref_, SeekRank(packed(), ranks.begin), ranks.size());
  } else {
    ref_.entry().object<SortedTable>().Erase(ranks);
  }
}

MemberTable& UnpackSortedSet(EntryRef& ref) {
  if (!ref.entry().holds_object()) Unpack(ref, 0).set_small(true);
  return ref.entry().object<SortedTable>();
}

void AssignSortedSet(EntryRef& ref, std::span<const ScoredName> members,
                     const EncodingLimits& limits) {
  assert(!members.empty());
  size_t longest = 0;
  for (const ScoredName& member : members) longest = std::max(longest, member.name.size());
  const size_t most_bytes = members.size() * (longest + kMostOverhead);
  if (IsSmall(members.size(), longest, limits) &&
      Packed("").HasRoomFor(2 * members.size(), most_bytes)) {
    absl::InlinedVector<char, 2048> bytes(Packed::kHeaderSize + most_bytes);
    StoreAt<uint16_t>(bytes.data(), 2 * members.size());
    char* end = bytes.data() + Packed::kHeaderSize;
    for (const auto& [name, score] : members) {
      end = EncodeScore(score).WriteTo(EncodedElement(name).WriteTo(end));
    }
    ref.Assign(Type::kSortedSet, std::string_view(bytes.data(), end), kNever);
    return;
  }
  Owned<SortedTable> table = ref.storage().heap.New<SortedTable>(ref.storage());
  table->table().Reserve(members.size());
  for (const auto& [name, score] : members) table->Append(name, score);
  ref.Assign(Type::kSortedSet, std::move(table), kNever);
}

}  // namespace ebb
