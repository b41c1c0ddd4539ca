#include "types/stream/stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "config/config.h"

namespace ebb {
namespace {

using Texts = std::vector<std::string>;
using Listing = std::vector<std::pair<StreamId, Texts>>;

Listing List(const Stream& stream, StreamRange range = {}, bool backward = false) {
  Listing listing;
  const auto collect = [&](const StreamEntry& entry) {
    Texts& words = listing.emplace_back(entry.id(), Texts()).second;
    entry.ForEachField([&](const Element& name, const Element& value) {
      words.emplace_back(name.text());
      words.emplace_back(value.text());
    });
    return true;
  };
  if (backward) stream.entries().ForEachBackward(range, collect);
  else stream.entries().ForEach(range, collect);
  return listing;
}

class StreamTest : public ::testing::Test {
 protected:
  void Append(StreamId id, const Texts& words = {"f", "v"}) {
    stream_.Append(id, std::vector<std::string_view>(words.begin(), words.end()), limits_);
  }
  void Fill(uint64_t count) {
    for (uint64_t ms = 1; ms <= count; ++ms) Append({ms, 0});
  }
  Texts RandomFields() {
    if (random_.Below(3) > 0) return {"a", std::to_string(random_.Below(500)), "7", ""};
    Texts words(2 * (1 + random_.Below(3)));
    for (std::string& word : words) word = random_.HexDigits(random_.Below(200));
    return words;
  }

  Storage storage_{1};
  Stream stream_{storage_};
  EncodingLimits limits_;
  Random random_{2};
};

TEST(StreamId, ReadsAndPrintsTheWholeRange) {
  EXPECT_EQ(StreamId::Parse(StreamIdText(StreamId::Max())), StreamId::Max());
  EXPECT_EQ(StreamId::Parse("5", 9), StreamId({5, 9}));
  for (const char* bad : {"", "-", "1-", "-1", "1-2-3", "1-x", "18446744073709551616-0"}) {
    EXPECT_FALSE(StreamId::Parse(bad)) << bad;
  }
  EXPECT_EQ(StreamId({5, UINT64_MAX}).NextAt(3), StreamId({6, 0}));
  EXPECT_FALSE(StreamId::Max().Next());
}

TEST_F(StreamTest, EntriesMatchAnOrderedMap) {
  limits_.stream_node_max_entries = 7;
  limits_.stream_node_max_bytes = 900;
  std::map<StreamId, Texts> model;
  const auto any_id = [&] {
    return StreamId{stream_.history().last_id.ms - random_.Below(30), random_.Below(3)};
  };
  Append({100, 0});
  model[{100, 0}] = {"f", "v"};
  for (int step = 0; step < 4000; ++step) {
    const uint64_t choice = random_.Below(100);
    if (choice < 55) {
      const StreamId last = stream_.history().last_id;
      const StreamId id = choice < 30 ? StreamId{last.ms + 1, 0} : StreamId{last.ms, last.seq + 1};
      Append(id, model[id] = RandomFields());
    } else if (choice < 85) {
      const StreamId id = any_id();
      ASSERT_EQ(stream_.entries().Contains(id), model.contains(id));
      ASSERT_EQ(stream_.Delete(id), model.erase(id) == 1);
    } else if (choice < 87) {
      const TrimGoal goal = {.max_length = random_.Below(40), .last_id = any_id()};
      stream_.Trim(goal);
      while (model.size() > goal.max_length && model.begin()->first <= goal.last_id) {
        model.erase(model.begin());
      }
    } else {
      const StreamRange range = {any_id(), any_id()};
      Listing expected;
      for (const auto& entry : model) {
        if (entry.first >= range.first && entry.first <= range.last) expected.emplace_back(entry);
      }
      ASSERT_EQ(List(stream_, range), expected);
      std::ranges::reverse(expected);
      ASSERT_EQ(List(stream_, range, true), expected);
    }
    ASSERT_EQ(stream_.entries().size(), model.size());
    ASSERT_EQ(stream_.first_id(), model.empty() ? StreamId() : model.begin()->first);
  }
}

TEST_F(StreamTest, HoldsExtremeIdsAndEntriesLargerThanABlock) {
  limits_.stream_node_max_entries = limits_.stream_node_max_bytes = 0;
  const std::string huge(100'000, 'x');
  const Listing entries = {{{0, 1}, {"f", "v"}},
                           {{0, UINT64_MAX}, {"f", "v"}},
                           {{UINT64_MAX - 1, 0}, {"f", "-9223372036854775808"}},
                           {{UINT64_MAX, 0}, {huge, "v"}},
                           {StreamId::Max(), {"f", huge}}};
  for (const auto& [id, words] : entries) Append(id, words);
  EXPECT_EQ(List(stream_), entries);
}

TEST_F(StreamTest, AnIdBelowADeletedOneCanBeFound) {
  Fill(1);
  Append({9, 0});
  stream_.Delete({9, 0});
  stream_.SetHistory({.last_id = {1, 0}, .entries_added = 1});
  Append({5, 0});
  Append({6, 0});
  EXPECT_TRUE(stream_.entries().Contains({5, 0}));
  EXPECT_EQ(List(stream_, {{2, 0}}).size(), 2);
}

TEST_F(StreamTest, ApproximateTrimmingRemovesWholeBlocksWithinItsLimit) {
  limits_.stream_node_max_entries = 10;
  Fill(100);
  EXPECT_EQ(stream_.Trim({.max_length = 55, .most_removed = 29, .whole_blocks_only = true}), 20);
  EXPECT_EQ(stream_.Trim({.max_length = 55, .whole_blocks_only = true}), 20);
  EXPECT_EQ(stream_.Trim({.last_id = {59, 0}, .whole_blocks_only = true}), 10);
}

TEST_F(StreamTest, TrimmingCanSpareWhatAGroupAwaits) {
  Fill(6);
  ConsumerGroup& group = *stream_.AddGroup("g");
  group.last_delivered = {4, 0};
  group.SetPending({2, 0}, {});
  EXPECT_EQ(stream_.Trim({}, References::kRespect), 3);
  EXPECT_EQ(stream_.first_id(), StreamId({2, 0}));
  EXPECT_EQ(stream_.Trim({}, References::kDelete), 3);
  EXPECT_TRUE(group.pending().empty());
}

TEST_F(StreamTest, LagIsUnknownOnlyWhileADeletionLiesAhead) {
  Fill(4);
  ConsumerGroup& group = *stream_.AddGroup("g");
  EXPECT_EQ(stream_.LagOf(group), 4);
  stream_.Advance(group, {1, 0});
  EXPECT_EQ(group.entries_read, 1);
  EXPECT_EQ(stream_.LagOf(group), 3);
  stream_.Delete({3, 0});
  EXPECT_EQ(stream_.LagOf(group), std::nullopt);
  stream_.Advance(group, {2, 0});
  stream_.Advance(group, {4, 0});
  EXPECT_EQ(group.entries_read, 4);
  EXPECT_EQ(stream_.LagOf(group), 0);
}

TEST_F(StreamTest, PendingEntriesMatchAListInOrderOfDelivery) {
  ConsumerGroup& group = *stream_.AddGroup("g");
  const std::array<Consumer*, 3> owners = {nullptr, group.AddConsumer("a", 0),
                                           group.AddConsumer("b", 0)};
  std::vector<std::pair<StreamId, Delivery>> model;
  for (int64_t step = 0; step < 1500; ++step) {
    const StreamId id = {random_.Below(40), 0};
    const size_t erased = std::erase_if(model, [&](const auto& each) { return each.first == id; });
    if (random_.Below(3) == 0) {
      ASSERT_EQ(group.Acknowledge(id), erased == 1);
      continue;
    }
    Consumer* owner = owners[random_.Below(3)];
    model.emplace_back(id, Delivery{owner, owner != nullptr ? step % 5 : 0, step});
    group.SetPending(id, model.back().second);
  }

  std::ranges::sort(model, {}, [](const auto& each) {
    return std::tuple(each.second.owner != nullptr, each.second.time, each.second.count);
  });
  ASSERT_EQ(group.line().size(), model.size());
  auto in_line = group.line().begin();
  for (const auto& [id, delivery] : model) {
    EXPECT_EQ((in_line++)->second, id);
    EXPECT_EQ(group.pending().at(id).count, delivery.count);
    EXPECT_EQ(owners[1]->pending().contains(id), delivery.owner == owners[1]);
  }
  group.RemoveConsumer(*owners[1]);
  EXPECT_EQ(group.pending().size(), group.released_count() + owners[2]->pending().size());
}

TEST_F(StreamTest, ProducersForgetByCountAndByAge) {
  Producers& producers = stream_.producers();
  producers.Reset({.seconds = 1, .messages = 2});
  producers.Remember("p", "a", {10, 0});
  producers.Remember("q", "a", {15, 0});
  producers.Remember("p", "b", {20, 0});
  producers.Remember("p", "c", {30, 0});
  producers.Remember("p", "b", {40, 0});
  EXPECT_FALSE(producers.Find("p", "a"));
  EXPECT_EQ(stream_.EarliestMemberDeadline(), Deadline::At(1015));

  Budget budget = Budget::Unlimited();
  producers.ForgetExpired(1031, budget);
  EXPECT_EQ(producers.Find("p", "b"), StreamId({40, 0}));
  EXPECT_EQ(producers.message_count(), 1);
  EXPECT_EQ(producers.producer_count(), 1);
}

TEST_F(StreamTest, ACloneStandsAloneAndIsFreedInSlices) {
  limits_.stream_node_max_entries = 2;
  Fill(300);
  ConsumerGroup& group = *stream_.AddGroup("g");
  Consumer* consumer = group.AddConsumer("c", 5);
  for (uint64_t ms = 1; ms <= 300; ++ms) group.SetPending({ms, 0}, {consumer, 7, 1});
  stream_.producers().Remember("p", "m", {3, 0});
  const size_t before = storage_.heap.used_bytes();

  Owned<Object> object = stream_.Clone();
  auto& copy = static_cast<Stream&>(*object);
  EXPECT_EQ(List(copy), List(stream_));
  EXPECT_EQ(copy.history(), stream_.history());
  EXPECT_EQ(copy.producers().Find("p", "m"), StreamId({3, 0}));
  EXPECT_EQ(copy.FindGroup("g")->FindConsumer("c")->pending(), consumer->pending());
  const auto taken = static_cast<double>(storage_.heap.used_bytes() - before);
  EXPECT_NEAR(static_cast<double>(copy.MemoryUsage(0)), taken, taken / 4);

  copy.RemoveGroup("g");
  storage_.freer.Discard(std::move(object));
  EXPECT_EQ(storage_.freer.pending(), 2);
  Budget budget = Budget::Unlimited();
  storage_.freer.Run(budget);
  EXPECT_EQ(storage_.heap.used_bytes(), before);
}

}  // namespace
}  // namespace ebb
