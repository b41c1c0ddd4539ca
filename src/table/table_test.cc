#include "table/table.h"

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>

namespace ebb {
namespace {

class TableTest : public testing::TestWithParam<Table::Role> {
 protected:
  struct Held {
    std::string value;
    Deadline deadline;

    bool operator==(const Held&) const = default;
  };

  // Short mostly, but also on both sides of the limit.
  size_t SizeAround(size_t limit) {
    return random_.Below(30) == 0 ? limit - 4 + random_.Below(9) : random_.Below(40);
  }

  Deadline AnyDeadline() {
    const uint64_t kind = random_.Below(10);
    if (kind < 3) return kNever;
    return Deadline::At(kind == 3 ? INT64_MAX - random_.Below(9) : now_ + random_.Below(400));
  }

  std::string AnyName(size_t universe) {
    const size_t number = random_.Below(universe);
    const size_t padding = number % 50 == 0 ? Entry::kLongestInlineKey - 6 + (number % 7) : 0;
    return std::to_string(number) + std::string(padding, 'k');
  }

  void Put(const std::string& name) {
    const Held& held =
        model_[name] = {random_.HexDigits(SizeAround(Entry::kLongestInlineValue)), AnyDeadline()};
    table_.Find(storage_.hash(name)).Assign(Type::kString, held.value, held.deadline);
  }

  void ChangeExisting(const std::string& name, size_t universe) {
    EntryRef ref = table_.Find(storage_.hash(name));
    ASSERT_EQ(ref.exists(), model_.contains(name));
    if (!ref.exists()) return;
    Held& held = model_[name];
    if (const uint64_t choice = random_.Below(4); choice == 0) {
      ref.SetDeadline(held.deadline = AnyDeadline());
    } else if (choice == 1) {
      const size_t offset = random_.Below(held.value.size() + 1);
      const size_t removed = std::min(random_.Below(12), held.value.size() - offset);
      const std::string inserted = random_.HexDigits(random_.Below(12));
      CopyBytes(ref.Splice(offset, removed, inserted.size()), inserted);
      held.value.replace(offset, removed, inserted);
    } else if (const std::string other = AnyName(universe); choice == 2 && other != name) {
      table_.Find(storage_.hash(other)).AssignMoved(ref);
      model_[other] = held;
      model_.erase(name);
    } else {
      ref.Erase();
      model_.erase(name);
    }
  }

  void ReapInSlices() {
    for (bool done = false; !done;) {
      Budget slice = Budget::OfSteps(20);
      done = table_.ReapDue(now_, slice, [](EntryRef& ref) { ref.Erase(); });
    }
    std::erase_if(model_, [&](const auto& item) { return item.second.deadline.PassedAt(now_); });
  }

  void Compact() {
    Budget unlimited = Budget::Unlimited();
    storage_.entries.MarkSparsePages(unlimited);
    storage_.overflow.MarkSparsePages(unlimited);
    Table::CompactionCursor cursor;
    table_.Compact(cursor, unlimited);
  }

  void ExpectSameAsModel() {
    ASSERT_TRUE(table_.IsConsistent());
    std::map<std::string, Held> found;
    table_.ForEach([&](const Entry& entry) {
      found[std::string(entry.key())] = {std::string(entry.value()), entry.deadline()};
    });
    ASSERT_TRUE(found == model_);
  }

  Storage storage_{1};
  Table table_{storage_, GetParam()};
  Random random_{2};
  std::map<std::string, Held> model_;
  Instant now_ = 1000;
};

INSTANTIATE_TEST_SUITE_P(Roles, TableTest,
                         testing::Values(Table::Role::kKeys, Table::Role::kMembers));

TEST_P(TableTest, AgreesWithAMapThroughGrowthReapingAndCompaction) {
  for (const size_t universe : {10, 6000, 300, 6000, 40}) {
    for (int round = 0; round < 3; ++round) {
      for (size_t step = 0; step < universe / 2; ++step) {
        Put(AnyName(universe));
        ChangeExisting(AnyName(universe), universe);
      }
      ExpectSameAsModel();
      now_ += 150;
      ReapInSlices();
      Compact();
      ExpectSameAsModel();
    }
  }
}

TEST_P(TableTest, GivesItsMemoryBackAsItEmpties) {
  const size_t when_empty = storage_.used_bytes();
  for (int i = 0; i < 5000; ++i) Put(std::to_string(i));
  for (const auto& [name, held] : model_) table_.Find(storage_.hash(name)).Erase();
  EXPECT_EQ(table_.bucket_count(), 1);
  EXPECT_LT(storage_.used_bytes(), when_empty + 2048);
}

TEST_P(TableTest, AScanSeesEveryStableEntryWhileTheTableSwellsAndShrinks) {
  for (int i = 0; i < 500; ++i) Put("stable" + std::to_string(i));
  std::set<std::string> seen;
  int passing = 0;
  uint64_t cursor = 0;
  for (int step = 0; step == 0 || cursor != 0; ++step) {
    cursor = table_.Scan(cursor, [&](const Entry& entry) {
      if (entry.key().starts_with("stable")) seen.emplace(entry.key());
    });
    for (int i = 0; i < 100; ++i) {
      if (step / 20 % 2 == 0) Put(std::to_string(passing++));
      else table_.Find(storage_.hash(std::to_string(--passing))).Erase();
    }
  }
  EXPECT_EQ(seen.size(), 500);
}

TEST_P(TableTest, RandomEntriesAreEvenlySpread) {
  for (int i = 0; i < 100; ++i) Put(std::to_string(i));
  std::map<std::string_view, int> picks;
  for (int i = 0; i < 40'000; ++i) ++picks[table_.RandomEntry().key()];
  ASSERT_EQ(picks.size(), 100);
  for (const auto& [name, count] : picks) EXPECT_NEAR(count, 400, 110) << name;
}

}  // namespace
}  // namespace ebb
