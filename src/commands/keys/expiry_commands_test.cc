#include <gtest/gtest.h>

#include "base/text/format.h"
#include "keyspace/forecast.h"
#include "server/test_server.h"

namespace ebb {
namespace {

void Fill(TestServer& ebb, int count, std::string_view prefix, std::string_view options) {
  for (int i = 0; i < count; ++i) ebb.Run(Format("SET {}{} v {}", prefix, i, options));
}

TEST(Expiry, AnUnreadKeyIsReclaimedJustAfterItsExtendedDeadline) {
  TestServer ebb;
  ebb.Run("SET lease holder PX 100");
  ebb.Run("PEXPIRE lease 250");
  ebb.Advance(250ms);  // Visits the stale leaf and must find nothing to reclaim.
  EXPECT_EQ(ebb.Run("DBSIZE"), ":1");

  ebb.Advance(1ms);
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");  // GET would expire the key itself and prove nothing.
  EXPECT_EQ(ebb.TakeJournal(),
            "SET lease holder PXAT 1800000000100; PEXPIREAT lease 1800000000250; DEL lease");
  EXPECT_EQ(ebb.partition.keyspace.stats().expiry_lag_us.max(), 1000);
}

TEST(Expiry, UpkeepAsksToBeWokenTheMomentAKeyDies) {
  TestServer ebb;
  ebb.clock.Advance(300us);
  ebb.Run("SET k v PX 7");
  EXPECT_EQ(ebb.dispatcher.RunUpkeep(), 7700us);
}

TEST(Expiry, AMassExpiryGoesInSlices) {
  TestServer ebb;
  Fill(ebb, 3000, "k", "PX 5");
  ebb.clock.Advance(6ms);
  ebb.clock.set_cost_of_work(40us);
  ebb.Run("PING");
  EXPECT_EQ(ebb.dispatcher.RunUpkeep(), 0ns);
  EXPECT_GT(ebb.partition.keyspace.key_count(), 2000);
  ebb.RunDueWork();
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");
}

TEST(Expiry, DeadlinesFollowKeysThroughRenameMoveCopyAndSwap) {
  TestServer ebb;
  Fill(ebb, 4, "k", "PX 50");
  for (const char* line : {"RENAME k0 renamed", "MOVE k1 1", "COPY k2 copy DB 2", "SWAPDB 2 3"})
    ebb.Run(line);
  EXPECT_EQ(ebb.partition.keyspace.key_count(), 5);
  ebb.Advance(51ms);
  EXPECT_EQ(ebb.partition.keyspace.key_count(), 0);
}

TEST(Expiry, AJumpOfTheWallClockCounts) {
  TestServer ebb;
  ebb.Run("SET k v EX 3600");
  ebb.clock.JumpWall(2h);
  ebb.RunDueWork();
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");
}

TEST(Expiry, TheLazyStrategyWaitsForALookup) {
  TestServer ebb;
  ebb.config.expiry_strategy = ExpiryStrategy::kLazy;
  Fill(ebb, 2, "k", "PX 5");
  ebb.Advance(1h);
  EXPECT_EQ(ebb.Run("KEYS *"), "[]");
  EXPECT_EQ(ebb.Run("DBSIZE"), ":2");
  ebb.TakeJournal();
  EXPECT_EQ(ebb.Run("INCR k0"), ":1");
  EXPECT_EQ(ebb.TakeJournal(), "MULTI; DEL k0; INCR k0; EXEC");

  ebb.config.expiry_strategy = ExpiryStrategy::kExact;
  ebb.RunDueWork();
  EXPECT_EQ(ebb.Run("DBSIZE"), ":1");
}

TEST(Expiry, ThePeriodicStrategyGoesOnOnlyWhileMuchIsDue) {
  TestServer ebb;
  ebb.config.expiry_strategy = ExpiryStrategy::kPeriodic;
  Fill(ebb, 1000, "first", "PX 5");
  ebb.RunDueWork();
  ebb.Advance(99ms);
  EXPECT_EQ(ebb.Run("DBSIZE"), ":1000");
  ebb.Advance(1ms);
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");

  Fill(ebb, 1000, "long", "EX 1000");
  Fill(ebb, 50, "short", "PX 5");
  ebb.Advance(100ms);
  EXPECT_GT(ebb.partition.keyspace.key_count(), 1040);
  for (int cycle = 0; cycle < 1000; ++cycle) ebb.Advance(100ms);
  EXPECT_EQ(ebb.Run("DBSIZE"), ":1000");
}

TEST(Expiry, AHiddenKeyIsInvisibleToReadersAndLiveToAReplay) {
  TestServer ebb;
  ebb.Run("SET k 1 PX 5");
  ebb.state.role.is_replica = true;
  ebb.Advance(1s);
  EXPECT_EQ(ebb.Run("GET k"), "nil");
  EXPECT_EQ(ebb.Run("RANDOMKEY"), "nil");
  EXPECT_EQ(ebb.Run("SCAN 0"), "[0 []]");

  TestClient& primary = ebb.Connect();
  primary.client().flags.Set(ClientFlag::kReplaying);
  primary.Run("PERSIST k");
  EXPECT_EQ(ebb.Run("GET k"), "1");
}

TEST(Expiry, AWalkInATransactionCanBeToldToLeaveDeadKeysAlone) {
  TestServer ebb;
  ebb.Run("CONFIG SET lazyexpire-nested-arbitrary-keys no");
  ebb.Run("SET k v PX 1");
  ebb.clock.Advance(2ms);
  ebb.TakeJournal();
  for (const char* line : {"MULTI", "SCAN 0", "RANDOMKEY"}) ebb.Run(line);
  EXPECT_EQ(ebb.Run("EXEC"), "[[0 []] nil]");
  EXPECT_EQ(ebb.TakeJournal(), "");
  EXPECT_EQ(ebb.Run("SCAN 0"), "[0 []]");
  EXPECT_EQ(ebb.TakeJournal(), "DEL k");
}

TEST(Expiry, ADeadlineThatHasComeIsJournalledAsADeletion) {
  TestServer ebb;
  ebb.Run("MSET a 1 b 2 c 3");
  ebb.TakeJournal();
  for (const char* line : {"EXPIRE a 0", "GETEX b PXAT 1", "SET c 4 EXAT 1", "SET d 5 EXAT 1"})
    ebb.Run(line);
  EXPECT_EQ(ebb.TakeJournal(), "DEL a; DEL b; DEL c");
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");
}

TEST(Forecast, IsExactForFewKeysAndEachIntervalIncludesItsEnd) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("EXPIRY FORECAST 30 3"), "[:0 :0 :0]");
  Fill(ebb, 300, "lasting", "");
  Fill(ebb, 1, "a", "PX 1");
  Fill(ebb, 20, "b", "EX 10");
  Fill(ebb, 40, "c", "PX 10001");
  Fill(ebb, 80, "d", "EX 30");
  Fill(ebb, 7, "beyond", "PX 30001");
  Fill(ebb, 1, "last", "PXAT 9223372036854775807");
  EXPECT_EQ(ebb.Run("EXPIRY FORECAST 30 3"), "[:21 :40 :80]");
  EXPECT_EQ(ebb.Run("EXPIRY FORECAST 3153600000 1"), "[:148]");

  ebb.clock.Advance(10'001ms);  // Nothing has reaped the dead.
  EXPECT_EQ(ebb.Run("EXPIRY FORECAST 30 3"), "[:40 :87 :0]");
  ebb.Run("SELECT 1");
  EXPECT_EQ(ebb.Run("EXPIRY FORECAST 30 1"), "[:0]");
}

TEST(Forecast, ScalesABoundedSampleToEachDatabase) {
  TestServer ebb;
  const auto fill = [&](size_t db, int count, int64_t seconds) {
    Keyspace& keyspace = ebb.partition.keyspace;
    for (int i = 0; i < count; ++i) {
      const std::string name = Format("{}:{}", seconds, i);
      EntryRef ref = keyspace.db(db).raw_table().Find(ebb.partition.storage.hash(name));
      ref.Assign(Type::kString, "v", Deadline::At(keyspace.now() + (seconds * 1000)));
    }
  };
  fill(0, 18'000, 5);
  fill(0, 12'000, 15);
  fill(3, 500, 25);
  const std::vector<SampledKey> sample = SampleDeadlines(ebb.partition.keyspace);
  EXPECT_LT(sample.size(), kDeadlinesSampled * 1.05);
  const std::vector<int64_t> forecast = Forecast(sample, 30'000, 3);
  EXPECT_NEAR(forecast[0], 18'000, 600);
  EXPECT_NEAR(forecast[0] + forecast[1], 30'000, 1);
  EXPECT_EQ(forecast[2], 500);
}

TEST(Forecast, RefusesWhatIsOutOfRange) {
  TestServer ebb;
  for (const char* seconds : {"0", "-1", "3153600001", "soon"}) {
    EXPECT_EQ(ebb.RunWords({"EXPIRY", "FORECAST", seconds, "1"}),
              "-ERR seconds must be between 1 and 3153600000");
  }
  for (const char* buckets : {"0", "10001", "1.5"}) {
    EXPECT_EQ(ebb.RunWords({"EXPIRY", "FORECAST", "1", buckets}),
              "-ERR buckets must be between 1 and 10000");
  }
}

}  // namespace
}  // namespace ebb
