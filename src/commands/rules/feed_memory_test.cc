// Feeds under maxmemory.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ranges>
#include <string>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

class FeedMemory : public testing::Test, public TestServer {
 protected:
  using TestServer::Run;
  static constexpr size_t kLimit = 1 << 20;

  void Limit(std::string_view policy) {
    ASSERT_EQ(Run("RULE SET k FEED dead"), "+OK");
    ASSERT_EQ(Run(Format("CONFIG SET maxmemory {} maxmemory-policy {}", kLimit, policy)), "+OK");
  }
  std::string Write(size_t value_size, int ttl_ms = 1'000'000) {
    return RunWords({"SET", Format("k{}", written_++), std::string(value_size, 'v'), "PX",
                     std::to_string(ttl_ms)});
  }
  int64_t Number(std::string_view command) { return std::stoll(Run(command).substr(1)); }
  size_t used() const { return partition.storage.used_bytes(); }
  const KeyspaceStats& stats() { return partition.keyspace.stats(); }

  // Reads every new entry, acknowledges all but the first `kept`, and says how many there were.
  int64_t ReadFeed(int kept = 0) {
    return Number(Format(R"(EVAL "
        local found = redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'STREAMS', 'dead', '>')
        local entries = found and found[1][2] or {{}}
        for i = {} + 1, #entries do redis.call('XACK', 'dead', 'g', entries[i][1]) end
        return #entries" 0)",
                         kept));
  }

  int written_ = 0;
};

TEST_F(FeedMemory, AWriteEvictsAFewKeysAndTheFeedStopsAtAQuarter) {
  Limit("allkeys-lru");
  while (stats().evicted_keys == 0) Write(500);
  const int64_t capacity = Number("DBSIZE");
  RunDueWork();
  for (int i = 0; i < 100; ++i) Run("GET k0");
  EXPECT_LE(stats().evicted_keys, 8);

  for (int i = 0; i < 3000; ++i) {
    const uint64_t before = stats().evicted_keys;
    ASSERT_EQ(Write(500), "+OK");
    ASSERT_LE(stats().evicted_keys - before, 16);
    RunDueWork();
    ASSERT_LT(used(), kLimit + (kLimit / 8));
  }
  EXPECT_LE(used(), kLimit + 1000);
  EXPECT_NEAR(Number("MEMORY USAGE dead"), kLimit / 4.0, 10'000);
  EXPECT_GT(Number("DBSIZE"), capacity * 7 / 10);
  EXPECT_EQ(Number("XLEN dead") + stats().unfed, stats().evicted_keys);
}

TEST_F(FeedMemory, LoweringTheLimitEndsUnderIt) {
  Limit("allkeys-lru");
  for (int i = 0; i < 1500; ++i) Write(500);
  Run(Format("CONFIG SET maxmemory {}", kLimit / 2));
  RunDueWork();
  EXPECT_LE(used(), kLimit / 2);
  EXPECT_GT(Number("DBSIZE"), 600);
}

TEST_F(FeedMemory, AGroupThatKeepsUpMissesNothingAndAReplicaFollowsTheTrimming) {
  for (const int never_acknowledged : {0, 1}) {
    Run("FLUSHALL");
    Run("CONFIG RESETSTAT");
    Limit("allkeys-lru");
    Run("XGROUP CREATE dead g 0 MKSTREAM");
    int64_t consumed = 0;
    for (int round = 0; round < 90; ++round) {
      for (int i = 0; i < 20; ++i) Write(1500);
      consumed += ReadFeed(never_acknowledged);
    }
    EXPECT_GT(consumed, 1000);
    EXPECT_EQ(consumed, stats().evicted_keys);
    EXPECT_LT(Number("XLEN dead"), 250);
    EXPECT_THAT(Run("XREADGROUP GROUP g c STREAMS dead 0"), Not(testing::HasSubstr("nil")));
  }
  Run("CONFIG SET maxmemory 0");
  TestServer replica;
  TestClient& link = replica.Connect();
  link.client().flags.Set(ClientFlag::kReplaying);
  const std::string journal = TakeJournal();
  EXPECT_TRUE(journal.contains("XTRIM") && journal.contains("XDEL"));
  for (const auto record : std::views::split(journal, ';')) link.Run(std::string_view(record));
  EXPECT_TRUE(replica.Run("XRANGE dead - +") == Run("XRANGE dead - +"));
}

TEST_F(FeedMemory, AnEntryThatAnyGroupStillNeedsIsKept) {
  Limit("allkeys-lru");
  Run("XGROUP CREATE dead g 0 MKSTREAM");
  Run("XGROUP CREATE dead idle 0");
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 60; ++i) Write(1500);
    ReadFeed();
  }
  EXPECT_GT(stats().unfed, 0);
  EXPECT_EQ(Number("XLEN dead") + stats().unfed, stats().evicted_keys);
}

TEST_F(FeedMemory, ExpiredKeysWaitUnseenForRoomAndEachGetsItsEntry) {
  Limit("noeviction");
  Run("XGROUP CREATE dead g 0 MKSTREAM");
  Run("SET plain v PX 2000");
  while (Write(1, 1000) == "+OK") continue;
  const int keys = written_ - 1;
  Advance(1001ms);
  EXPECT_LT(Number("XLEN dead"), keys / 2);
  EXPECT_EQ(Run("KEYS k*"), "[]");
  EXPECT_EQ(Run("EXISTS k0 k1 k2 k3 k4 k5 k6 k7"), ":0");

  // Keys that feed nothing do not wait with them.
  Advance(1s);
  for (int i = 0; i < 200; ++i) Advance(1ms);
  EXPECT_EQ(partition.keyspace.db(0).table().Get(partition.storage.hash("plain")), nullptr);

  int64_t consumed = 0;
  for (int round = 0; round < 200 && consumed < keys; ++round) {
    ASSERT_LT(used(), kLimit + (kLimit / 8));
    consumed += ReadFeed();
    Run("PING");
    Advance(1ms);
  }
  EXPECT_EQ(consumed, keys);
  EXPECT_EQ(stats().unfed, 0);
}

TEST_F(FeedMemory, AMassExpiryEvictsOtherKeysForRoomButNoKeyThatIsDue) {
  Limit("allkeys-random");
  for (int i = 0; i < 400; ++i) RunWords({"SET", Format("page{}", i), std::string(1000, 'v')});
  while (used() < kLimit - 20'000) Write(1, 1000);
  Advance(1001ms);
  for (int i = 0; i < 100; ++i) Advance(1ms);
  EXPECT_LE(used(), kLimit + (kLimit / 32));
  EXPECT_GT(stats().evicted_keys, 0);
  EXPECT_EQ(Number("XLEN dead"), written_);
  EXPECT_EQ(stats().unfed, 0);
}

TEST_F(FeedMemory, DueMembersWaitForRoomToo) {
  Limit("noeviction");
  Run("HSET k live v");
  for (int i = 0; i < 20'000; ++i) Run(Format("HSETEX k PX 10 FIELDS 1 {} v", i));
  clock.Advance(11ms);
  EXPECT_EQ(Run("HLEN k"), ":1");
  EXPECT_LT(used(), kLimit + (kLimit / 4));
  Run("CONFIG SET maxmemory 0");
  Advance(1ms);
  EXPECT_EQ(Number("XLEN dead"), 20'000);
}

TEST_F(FeedMemory, MaxLenCountsOnlyTheEntriesThatItDropsUnread) {
  Run("RULE SET k FEED dead MAXLEN 10");
  const auto expire = [this](int count) {
    for (int i = 0; i < count; ++i) Write(1, 1);
    Advance(2ms);
  };
  expire(13);
  EXPECT_EQ(stats().unfed, 3);
  Run("XGROUP CREATE dead g 0");
  ReadFeed();
  expire(14);
  EXPECT_EQ(stats().unfed, 7);
  EXPECT_THAT(Run("RULE MATCH k"), testing::HasSubstr("unfed :7"));
}

}  // namespace
}  // namespace ebb
