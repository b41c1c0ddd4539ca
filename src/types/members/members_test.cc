// Hashes and sets, in every form, against a plain map.
#include "types/members/members.h"

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <utility>

#include "config/config.h"
#include "types/members/hash.h"
#include "types/members/member_edits.h"
#include "types/members/set.h"

namespace ebb {
namespace {

struct Scenario {
  const char* name;
  Type type;
  size_t universe;
  bool integers_only;
  bool deadlines;
  std::string_view final_encoding;
};

class MembersTest : public testing::TestWithParam<Scenario> {
 protected:
  using Model = std::map<std::string, std::pair<std::string, Deadline>>;

  MembersTest() { ref_.Assign(GetParam().type, "", kNever); }

  Members members() const { return Members(&ref_.entry()); }

  static void Record(Model& model, const Member& member) {
    model[std::string(member.name.text())] = {std::string(member.value.text()), member.deadline};
  }
  static Model ContentsOf(const Members& members) {
    Model contents;
    members.ForEach([&](const Member& member) { Record(contents, member); });
    return contents;
  }

  // Integers come in every width.
  std::string AnyName() {
    const auto number = static_cast<int64_t>(random_.Below(GetParam().universe));
    if (!GetParam().integers_only && number % 3 == 0) return "m" + std::to_string(number);
    return std::to_string((number - 20) * (int64_t{1} << (number % 50)));
  }

  void Put(const std::string& name) {
    const bool timed = GetParam().deadlines && random_.Below(2) == 0;
    const Deadline deadline = timed ? Deadline::At(now_ + random_.Below(500)) : kNever;
    const bool is_new = !model_.contains(name);
    if (GetParam().type == Type::kHash) {
      FieldSlot field(ref_, name);
      ASSERT_EQ(field.exists(), !is_new);
      if (!is_new) ASSERT_EQ(field.value().text(), model_[name].first);
      model_[name] = {random_.HexDigits(random_.Below(40)), deadline};
      field.Assign(model_[name].first, deadline, limits_);
    } else if (timed) {
      ASSERT_EQ(SetAdder(ref_, limits_).AddUntil(name, deadline), is_new);
      model_[name].second = deadline;
    } else {
      ASSERT_EQ(SetAdder(ref_, limits_).Add(name), is_new);
      model_.try_emplace(name);
    }
  }

  // Goes through the keys' tree, in slices, as the timer does.
  void AdvanceAndReap() {
    now_ += static_cast<Instant>(random_.Below(20));
    for (bool done = false; !done;) {
      Budget budget = Budget::OfSteps(8);
      done = keys_.ReapDue(now_, budget, [&](EntryRef& key) {
        ReapMembers(key, now_, budget, [&](const DyingMember& dead) {
          const std::string_view name = dead.name;
          EXPECT_TRUE(model_.at(std::string(name)).second.PassedAt(now_));
          model_.erase(std::string(name));
        });
      });
    }
    ref_ = keys_.Find(storage_.hash("key"));
    for (const auto& [name, held] : model_) ASSERT_FALSE(held.second.PassedAt(now_)) << name;
  }

  void CheckDeadlines() {
    Deadline earliest;
    for (const auto& [name, held] : model_) earliest = std::min(earliest, held.second);
    ASSERT_EQ(members().has_deadlines(), earliest != kNever);
    if (ref_.entry().timed()) ASSERT_EQ(ref_.entry().EarliestMemberDeadline(), earliest);
    ASSERT_LE(keys_.earliest_bound(), earliest);
  }

  void Retime(const std::string& name) {
    const bool timed = random_.Below(4) > 0;
    model_[name].second = timed ? Deadline::At(now_ + random_.Below(50)) : kNever;
    SetMemberDeadline(ref_, name, model_[name].second);
  }

  void Churn() {
    for (int step = 1; step <= 3000; ++step) {
      const std::string name = AnyName();
      if (random_.Below(4) == 0) ASSERT_EQ(EraseMember(ref_, name), model_.erase(name) == 1);
      else ASSERT_NO_FATAL_FAILURE(Put(name));
      if (GetParam().deadlines && model_.contains(name) && step % 3 == 0) Retime(name);
      if (model_.size() < 100) ASSERT_NO_FATAL_FAILURE(CheckDeadlines());
      ASSERT_EQ(members().Contains(name), model_.contains(name));
      ASSERT_EQ(members().Find(name).has_value(), model_.contains(name));
      ASSERT_EQ(members().size(), model_.size());
      if (step % 50 == 0) ASSERT_NO_FATAL_FAILURE(AdvanceAndReap());
    }
  }

  Storage storage_{7};
  Random random_{11};
  EncodingLimits limits_;
  Table keys_{storage_, Table::Role::kKeys};
  EntryRef ref_ = keys_.Find(storage_.hash("key"));
  Model model_;
  Instant now_ = 1000;
};

TEST_P(MembersTest, MatchesAModelAndFreesAllItsMemory) {
  const size_t bytes_when_empty = storage_.used_bytes();
  ASSERT_NO_FATAL_FAILURE(Churn());
  EXPECT_EQ(members().encoding(), GetParam().final_encoding);
  EXPECT_EQ(ContentsOf(members()), model_);

  Model scanned;
  uint64_t cursor = 0;
  do {
    cursor = members().Scan(cursor, 10, [&](const Member& member) { Record(scanned, member); });
  } while (cursor != 0);
  EXPECT_EQ(scanned, model_);

  EntryRef copy = keys_.Find(storage_.hash("copy"));
  copy.AssignCopy(ref_.entry());
  EXPECT_EQ(ContentsOf(Members(&copy.entry())), model_);
  EXPECT_TRUE(keys_.IsConsistent());
  copy.Erase();

  for (const auto& [name, held] : model_) ASSERT_TRUE(EraseMember(ref_, name));
  const Entry& entry = ref_.entry();
  EXPECT_TRUE(entry.holds_object() ? entry.object().spent() : entry.value().empty());
  ref_.Assign(GetParam().type, "", kNever);
  Budget unlimited = Budget::Unlimited();
  storage_.freer.Run(unlimited);
  EXPECT_EQ(storage_.used_bytes(), bytes_when_empty);
}

TEST_P(MembersTest, SamplesAreDistinctAndDrawsReachEveryMember) {
  for (size_t i = 0; i < GetParam().universe; ++i) Put(AnyName());
  const size_t size = model_.size();
  for (const size_t count : {size_t{0}, size_t{1}, size_t{5}, size / 2, size, size + 1}) {
    Model sample;
    size_t visits = 0;
    members().Sample(count, random_, [&](const Member& member) {
      ++visits;
      Record(sample, member);
    });
    EXPECT_EQ(visits, std::min(count, size));
    EXPECT_EQ(sample.size(), visits);
  }
  Model drawn;
  members().Draw(20 * size, random_, [&](const Member& member) { Record(drawn, member); });
  EXPECT_EQ(drawn, model_);
}

TEST(PackedMembers, ADeadlineTakesSevenBytesAndTheirBoundEight) {
  Storage storage(1);
  Table keys(storage, Table::Role::kKeys);
  EntryRef hash = keys.Find(storage.hash("key"));
  hash.Assign(Type::kHash, "", kNever);
  for (const char* name : {"a", "b", "c"}) FieldSlot(hash, name).Assign("v", kNever, {});
  const size_t before = hash.entry().value().size();
  for (const char* name : {"a", "b", "c"}) {
    SetMemberDeadline(hash, name, Deadline::At(1'800'000'000'000));
  }
  ASSERT_FALSE(hash.entry().holds_object());
  EXPECT_EQ(hash.entry().value().size(), before + (3 * size_t{7}) + 8);
}

INSTANTIATE_TEST_SUITE_P(
    EveryForm, MembersTest,
    testing::Values(Scenario{"PackedHash", Type::kHash, 300, false, false, "listpack"},
                    Scenario{"SmallTimedHash", Type::kHash, 60, false, true, "listpackex"},
                    Scenario{"LargeTimedHash", Type::kHash, 3000, false, true, "hashtable"},
                    Scenario{"IntSet", Type::kSet, 400, true, false, "intset"},
                    Scenario{"OutgrownIntSet", Type::kSet, 1000, true, false, "hashtable"},
                    Scenario{"PackedSet", Type::kSet, 100, false, false, "listpack"},
                    Scenario{"SmallTimedSet", Type::kSet, 60, true, true, "listpack"},
                    Scenario{"LargeTimedSet", Type::kSet, 600, false, true, "hashtable"}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace ebb
