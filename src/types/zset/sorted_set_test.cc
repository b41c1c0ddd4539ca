#include "types/zset/sorted_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "config/config.h"
#include "types/members/member_edits.h"
#include "types/zset/sorted_table.h"

namespace ebb {
namespace {

using Order = std::vector<std::pair<double, std::string>>;

class SortedSetTest : public testing::Test {
 protected:
  SortedSetTest() { Clear(); }

  void Clear() { ref_.Assign(Type::kSortedSet, "", kNever); }
  SortedSet set() { return SortedSet(&ref_.entry()); }
  SortedTable& table() { return ref_.entry().object<SortedTable>(); }

  void Put(const std::string& name, double score) {
    const bool is_new = !Forget(name);
    EXPECT_EQ(editor_.Put(name, score).kind == ScoreChange::Kind::kAdded, is_new);
    scores_[name] = score;
    order_.insert(Find(name), {score, name});
  }

  Order::iterator Find(const std::string& name) {
    return std::ranges::lower_bound(order_, std::pair(scores_.at(name), name));
  }

  bool Forget(const std::string& name) {
    if (!scores_.contains(name)) return false;
    order_.erase(Find(name));
    scores_.erase(name);
    return true;
  }

  std::string AnyName(size_t universe) {
    const size_t number = random_.Below(universe);
    return (number % 2 == 0 ? "m" : "") + std::to_string(number);
  }

  double AnyScore() {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    // The last one's bytes spell an integer.
    const std::array odd = {kInfinity, -kInfinity, 0x1p63, 1e-300, LoadAt<double>("12345678")};
    if (random_.Below(10) == 0) return odd[random_.Below(odd.size())];
    return (static_cast<double>(random_.Below(600)) - 300) / 2;
  }

  RankRange AnyRange(size_t longest) {
    const size_t begin = random_.Below(order_.size() + 1);
    return {begin, std::min(begin + random_.Below(longest), order_.size())};
  }

  static Order Read(const SortedSet& from, RankRange ranks, Direction direction) {
    Order seen;
    from.Visit(ranks, direction, [&](const Member& member) {
      seen.emplace_back(ScoreOf(member), member.name.text());
      return true;
    });
    if (direction == Direction::kDescending) std::ranges::reverse(seen);
    return seen;
  }

  Order::iterator At(size_t rank) { return order_.begin() + static_cast<ptrdiff_t>(rank); }

  void CheckAnyRead(const std::string& name) {
    const auto ranked = set().Rank(name);
    ASSERT_EQ(ranked.has_value(), scores_.contains(name));
    if (ranked) ASSERT_EQ(At(ranked->rank), Find(name));
    const double score = AnyScore();
    const auto equal = std::ranges::equal_range(order_, score, {}, &Order::value_type::first);
    ASSERT_EQ(At(set().CountBelow(score, false)), equal.begin());
    ASSERT_EQ(At(set().CountBelow(score, true)), equal.end());
    const RankRange ranks = AnyRange(70);
    ASSERT_EQ(Read(set(), ranks, static_cast<Direction>(random_.Below(2))),
              Order(At(ranks.begin), At(ranks.end)));
  }

  void ChangeAtRandom(size_t universe, size_t puts_in_100) {
    const std::string name = AnyName(universe);
    if (order_.empty() || random_.Below(100) < puts_in_100) {
      Put(name, AnyScore());
    } else if (random_.Below(8) > 0) {
      ASSERT_EQ(EraseMember(ref_, name), Forget(name));
    } else {
      const RankRange ranks = AnyRange(universe / 40 + 3);
      editor_.Remove(ranks);
      for (size_t i = 0; i < ranks.size(); ++i) Forget(std::string(At(ranks.begin)->second));
    }
    if (random_.Below(16) == 0) CheckAnyRead(AnyName(universe));
  }

  void CheckWhole() {
    ASSERT_EQ(set().size(), order_.size());
    ASSERT_EQ(Read(set(), {0, order_.size()}, Direction::kAscending), order_);
    if (set().table() != nullptr) ASSERT_TRUE(table().order().IsConsistent());
  }

  void GrowAndShrink(size_t universe, size_t steps) {
    for (const size_t puts_in_100 : {100, 85, 20}) {
      for (size_t i = 1; i <= steps && !HasFailure(); ++i) {
        ChangeAtRandom(universe, puts_in_100);
        if (i % (steps / 8) == 0) CheckWhole();
      }
    }
  }

  Storage storage_{1};
  Random random_{2};
  EncodingLimits limits_;
  Table keys_{storage_, Table::Role::kKeys};
  EntryRef ref_ = keys_.Find(storage_.hash("z"));
  SortedSetEditor editor_{ref_, limits_};
  std::map<std::string, double> scores_;
  Order order_;
};

TEST_F(SortedSetTest, APackedSetAgreesWithAModel) {
  GrowAndShrink(60, 800);
  EXPECT_EQ(set().table(), nullptr);
}

TEST_F(SortedSetTest, APackedSetWithDeadlinesAgreesWithAModel) {
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const std::string name = AnyName(60);
    Put(name, AnyScore());
    SetMemberDeadline(ref_, name, Deadline::At(round + 20));
    Put(name, AnyScore());
    ASSERT_EQ(set().Find(name)->deadline, Deadline::At(round + 20));
    Budget budget = Budget::Unlimited();
    ReapMembers(ref_, round, budget, [&](const DyingMember& dead) {
      EXPECT_EQ(LoadAt<double>(dead.value.data()), scores_.at(std::string(dead.name)));
      Forget(std::string(dead.name));
    });
    ASSERT_FALSE(ref_.entry().EarliestMemberDeadline().PassedAt(round));
    for (int i = 0; i < 3; ++i) ChangeAtRandom(60, 50);
    CheckWhole();
  }
  Put("last", 1);
  SetMemberDeadline(ref_, "last", Deadline::At(999));
  ASSERT_EQ(set().table(), nullptr);

  UnpackSortedSet(ref_);
  CheckWhole();
  EXPECT_EQ(set().Find("last")->deadline, Deadline::At(999));
}

TEST_F(SortedSetTest, ATreeOfThreeLevelsAgreesWithAModel) { GrowAndShrink(4000, 2400); }

TEST_F(SortedSetTest, NamesAreCountedWhileScoresAreEqual) {
  for (int i = 1000; i < 2200; i += 2) {
    editor_.Put(std::to_string(i), 0);
    const size_t rank = random_.Below(set().size());
    ASSERT_EQ(set().CountBelow(std::to_string(1000 + (2 * rank)), false), rank);
    ASSERT_EQ(set().CountBelow(std::to_string(1000 + (2 * rank)), true), rank + 1);
    ASSERT_EQ(set().CountBelow(std::to_string(1001 + (2 * rank)), false), rank + 1);
  }
}

TEST_F(SortedSetTest, NodesAreWellFilledWhateverTheOrderOfInsertion) {
  constexpr size_t kCount = 6000;
  for (const int step : {1, -1, 0}) {
    for (size_t i = 0; i < kCount; ++i) {
      editor_.Put(std::to_string(i),
                  step != 0 ? step * static_cast<double>(i) : static_cast<double>(random_()));
    }
    EXPECT_TRUE(table().order().IsConsistent());
    EXPECT_LT(table().order().bytes(), kCount * 23) << step;
    Clear();
  }
}

TEST_F(SortedSetTest, OrderSurvivesDeadlinesCopyingAndReaping) {
  for (int i = 0; i < 1500; ++i) Put(std::to_string(i), i % 7);
  for (int i = 0; i < 1500; ++i) {
    EntryRef member = table().Find(std::to_string(i));
    table().SetDeadline(member, Deadline::At(i % 3 == 0 ? 10 : 20));
  }
  CheckWhole();
  ref_.Assign(Type::kSortedSet, table().Clone(), kNever);
  Budget budget = Budget::Unlimited();
  table().ReapMembers(15, budget, [&](const DyingMember& dead) { Forget(std::string(dead.name)); });
  EXPECT_EQ(order_.size(), 1000);
  CheckWhole();
}

TEST_F(SortedSetTest, OrderSurvivesCompaction) {
  const std::string padding(200, 'x');
  for (int i = 0; i < 3000; ++i) {
    if (i % 5 == 0) Put(std::to_string(i) + padding, i % 3);
    else editor_.Put(std::to_string(i) + padding, 9);
  }
  editor_.Remove(RankRange{order_.size(), set().size()});
  ASSERT_GT(storage_.entries.ReclaimableBytes(), 0);
  Budget budget = Budget::Unlimited();
  const size_t freed = storage_.entries.freed_bytes();
  uint64_t cursor = 0;
  ASSERT_TRUE(storage_.entries.MarkSparsePages(budget) && table().Compact(cursor, budget));
  EXPECT_GT(storage_.entries.freed_bytes(), freed);
  storage_.entries.ReleaseEmptyPages(budget, 0);
  CheckWhole();
}

TEST_F(SortedSetTest, ABigSetIsFreedInSlices) {
  const size_t before = storage_.used_bytes();
  for (int i = 0; i < 5000; ++i) editor_.Put(std::to_string(i), i);
  editor_.Remove(RankRange{0, 5000});
  int slices = 0;
  for (; storage_.freer.pending() > 0; ++slices) {
    Budget budget = Budget::OfSteps(50);
    storage_.freer.Run(budget);
  }
  EXPECT_GT(slices, 10);
  EXPECT_EQ(storage_.used_bytes(), before);
}

}  // namespace
}  // namespace ebb
