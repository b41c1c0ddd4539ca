#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using enum EvictionPolicy;
using testing::StartsWith;

constexpr int64_t kLimit = 256 << 10;  // About 2,000 of the keys below.

class Cache : public TestServer {
 public:
  explicit Cache(EvictionPolicy policy) {
    config.maxmemory = kLimit;
    config.maxmemory_policy = policy;
  }

  std::string Put(std::string_view prefix, int number, int seconds = 0) {
    std::vector<std::string> words = {"SET", Format("{}{}", prefix, number), std::string(100, 'v')};
    if (seconds != 0) words.insert(words.end(), {"EX", std::to_string(seconds)});
    return RunWords(words);
  }
  void Fill(std::string_view prefix, int count, int seconds = 0) {
    for (int i = 0; i < count; ++i) ASSERT_EQ(Put(prefix, i, seconds), "+OK") << i;
  }
  int Count(std::string_view prefix) {
    int found = 0;
    for (const Db& db : partition.keyspace.open_dbs()) {
      db.table().ForEach(
          [&](const Entry& entry) { found += entry.key().starts_with(prefix) ? 1 : 0; });
    }
    return found;
  }
  int64_t used() { return static_cast<int64_t>(partition.storage.used_bytes()); }
  uint64_t evicted() { return partition.keyspace.stats().evicted_keys; }
};

TEST(Eviction, EveryAllKeysPolicyTakesEveryWriteAndHoldsTheLimit) {
  for (const EvictionPolicy policy :
       {kAllKeysLru, kAllKeysLfu, kAllKeysLrm, kAllKeysRandom, kAllKeysAdaptive}) {
    Cache ebb(policy);
    ebb.Fill("k", 3000);
    ebb.RunDueWork();
    EXPECT_THAT(ebb.used(), testing::AllOf(testing::Le(kLimit), testing::Gt(kLimit * 0.95)));
  }
}

TEST(Eviction, VolatilePoliciesSpareKeysWithoutADeadlineAndThenRefuse) {
  for (const EvictionPolicy policy : {kVolatileLru, kVolatileLfu, kVolatileLrm, kVolatileRandom,
                                      kVolatileAdaptive, kVolatileTtl}) {
    Cache ebb(policy);
    ebb.Fill("brief", 200, 100);
    int lasting = 0;
    while (ebb.Put("lasting", lasting) == "+OK") ++lasting;
    EXPECT_EQ(ebb.Count("lasting"), lasting);
    EXPECT_EQ(ebb.Count("brief"), 0);
  }
}

TEST(Eviction, KeysInUseOutliveAStreamOfNewOnesThoughNoTimePasses) {
  for (const EvictionPolicy policy : {kAllKeysLru, kAllKeysLfu, kAllKeysAdaptive}) {
    Cache ebb(policy);
    ebb.Fill("hot", 500);
    for (int i = 0; i < 5000; ++i) {
      ebb.Put("cold", i);
      ebb.Run(Format("GET hot{}", i % 500));
    }
    EXPECT_GE(ebb.Count("hot"), 495) << static_cast<int>(policy);
  }
}

TEST(Eviction, LrmIgnoresReads) {
  Cache ebb(kAllKeysLrm);
  ebb.Fill("read", 100);
  for (int i = 0; i < 3500; ++i) {
    ebb.Put("cold", i);
    ebb.Run(Format("GET read{}", i % 100));
  }
  EXPECT_LE(ebb.Count("read"), 2);
}

TEST(Eviction, KeysAreRankedAcrossDatabases) {
  Cache ebb(kVolatileTtl);
  ebb.Fill("token", 100, 900'000);
  ebb.Run("SELECT 1");
  ebb.Fill("page", 4000, 100);
  EXPECT_EQ(ebb.Count("token"), 100);
}

TEST(Eviction, GarbageAndDueKeysGoBeforeAnyLiveKey) {
  Cache ebb(kAllKeysLru);
  ebb.config.expiry_strategy = ExpiryStrategy::kLazy;
  ebb.Fill("flushed", 900);
  ebb.Run("FLUSHALL");
  ebb.Fill("due", 900, 1);
  ebb.clock.Advance(2s);
  ebb.Fill("live", 1800);
  EXPECT_EQ(ebb.evicted(), 0);
}

TEST(Eviction, AValueThatCanNeverFitIsRefusedAndCostsNoKey) {
  Cache ebb(kAllKeysLru);
  ebb.Fill("k", 100);
  EXPECT_THAT(ebb.RunWords({"SET", "huge", std::string(kLimit, 'v')}), StartsWith("-OOM"));
  EXPECT_THAT(ebb.Run("SETRANGE huge 1000000 v"), StartsWith("-OOM"));
  ebb.RunDueWork();
  EXPECT_EQ(ebb.Run("DBSIZE"), ":100");
}

TEST(Eviction, SubscriptionsAreRefusedOnceTheyAloneFillTheLimitAndCostNoKey) {
  Cache ebb(kAllKeysLru);
  ebb.Fill("k", 100);
  TestClient& first = ebb.Connect();
  TestClient& second = ebb.Connect();
  const std::string name(kLimit / 3, 'c');
  EXPECT_THAT(first.RunWords({"SUBSCRIBE", name}), StartsWith("[subscribe"));
  EXPECT_THAT(second.RunWords({"PSUBSCRIBE", name}), StartsWith("-OOM"));
  first.Run("UNSUBSCRIBE");
  EXPECT_THAT(second.RunWords({"PSUBSCRIBE", name}), StartsWith("[psubscribe"));
  EXPECT_EQ(ebb.Run("DBSIZE"), ":100");
}

TEST(Eviction, ATransactionMakesRoomForWhatItHasQueued) {
  Cache ebb(kAllKeysLru);
  ebb.Fill("k", 2500);
  ebb.Run("MULTI");
  for (int i = 0; i < 20; ++i) ebb.RunWords({"SET", std::to_string(i), std::string(1000, 'v')});
  ebb.Run("EXEC");
  EXPECT_LT(ebb.partition.storage.used_bytes(), kLimit + 4000);
}

TEST(Eviction, ALargeValueThatFitsIsKeptAndCanBeRewritten) {
  Cache ebb(kAllKeysAdaptive);
  ebb.Fill("k", 2500);
  const std::vector<std::string> write = {"SET", "large", std::string(150'000, 'v')};
  EXPECT_EQ(ebb.RunWords(write), "+OK");
  const int others = ebb.Count("k");
  EXPECT_EQ(ebb.RunWords(write), "+OK");
  ebb.RunDueWork();
  EXPECT_EQ(ebb.Run("STRLEN large"), ":150000");
  EXPECT_GE(ebb.Count("k"), others - 1);
}

TEST(Eviction, ALoweredLimitIsReachedInSlicesWhileWritesGoOn) {
  Cache ebb(kAllKeysLru);
  ebb.Fill("k", 1900);
  ebb.config.maxmemory = kLimit / 4;
  EXPECT_EQ(ebb.Put("more", 0), "+OK");
  EXPECT_LT(ebb.evicted(), 50);
  ebb.RunDueWork();
  EXPECT_LE(ebb.used(), kLimit / 4);
  EXPECT_THAT(ebb.TakeJournal(), testing::HasSubstr("; DEL k"));
}

TEST(Eviction, AmongProtectedKeysEveryVictimIsFoundWithoutWalkingThemAgain) {
  for (const EvictionPolicy policy : {kAllKeysLru, kVolatileTtl}) {
    Cache ebb(policy);
    ebb.Run("RULE SET keep PROTECT");
    ebb.Run("RULE SET ruled TTL 1h");
    ebb.Run("SELECT 1");
    ebb.Put("lone", 0, 100);
    ebb.Run("SELECT 0");
    int kept = 0;
    while (ebb.Put("keep", kept, 100) == "+OK") ++kept;
    EXPECT_EQ(ebb.Count("lone"), 0);

    for (int i = 0; i < 10; ++i) ebb.Run(Format("DEL keep{}", i));
    ebb.Fill("plain", 100, 100);
    ebb.Fill("ruled", 100);
    EXPECT_TRUE(ebb.partition.keyspace.shortlist().is_open());
    EXPECT_EQ(ebb.Count("keep"), kept - 10);

    for (int i = 10; i < kept; ++i) ebb.Run(Format("DEL keep{}", i));
    ebb.Fill("plain", 3000, 100);
    EXPECT_FALSE(ebb.partition.keyspace.shortlist().is_open());
  }
}

TEST(Eviction, WithoutItReadsAndDeletesGoOnAtTheLimit) {
  Cache ebb(kNoEviction);
  int stored = 0;
  while (ebb.Put("k", stored) == "+OK") ++stored;
  EXPECT_EQ(ebb.Run("STRLEN k0"), ":100");
  for (int i = 0; i < 200; ++i) ebb.Run(Format("DEL k{}", i));
  EXPECT_EQ(ebb.Put("k", 0), "+OK");
  EXPECT_EQ(ebb.Count("k"), stored - 199);
}

TEST(Usage, IdleTimeIsInSecondsAndOutlastsTheStampsWrap) {
  TestServer ebb;
  ebb.Run("MSET idle v used v");
  ebb.Advance(90s);
  ebb.Run("GET used");
  ebb.Run("TTL idle");
  EXPECT_EQ(ebb.Run("OBJECT IDLETIME used"), ":0");
  EXPECT_EQ(ebb.Run("OBJECT IDLETIME idle"), ":90");
  for (int hour = 0; hour < 30; ++hour) ebb.Advance(1h);
  EXPECT_EQ(ebb.Run("OBJECT IDLETIME idle"), ":108000");
}

TEST(Usage, TheSecondOfLastUseStandsStillUntilTheNextUse) {
  TestServer ebb;
  ebb.config.enable_debug_command = Audience::kLocal;
  const auto last_use = [&] {
    const std::string text = ebb.Run("DEBUG OBJECT k");
    return std::stoll(text.substr(text.find(" lru:") + 5));
  };
  ebb.Run("SET k v");
  const int64_t written = last_use();
  ebb.Advance(7s);
  EXPECT_EQ(last_use(), written);
  ebb.Run("GET k");
  EXPECT_EQ(last_use(), written + 7);
}

TEST(Usage, FrequencyRisesWithUseAndDecaysWithTime) {
  Cache ebb(kAllKeysLfu);
  ebb.config.lfu_log_factor = 0;
  ebb.Run("SET k v");
  for (int i = 0; i < 20; ++i) ebb.Run("GET k");
  EXPECT_EQ(ebb.Run("OBJECT FREQ k"), ":25");
  ebb.Advance(10min);
  EXPECT_EQ(ebb.Run("OBJECT FREQ k"), ":15");
  for (int i = 0; i < 25; ++i) ebb.Advance(10min);
  EXPECT_EQ(ebb.Run("OBJECT FREQ k"), ":0");
  EXPECT_THAT(ebb.Run("OBJECT IDLETIME k"), StartsWith("-ERR An LFU"));
}

TEST(Usage, TheIdleTimeOfAForgottenKeyStopsRatherThanWraps) {
  Recency recency;
  uint16_t stamp = recency.StampFor(249 * 86'400);
  for (int hour = 0; hour < 10 * 24; ++hour) {
    for (int second = 0; second < 3600; ++second) recency.PassSecond();
    stamp = recency.Refresh(stamp);
  }
  EXPECT_EQ(recency.IdleSeconds(stamp), 250 * 86'400);
}

TEST(Usage, FreshKeysStayWarmerThanIdleOnesThroughAChangeOfPolicy) {
  for (const auto& [from, to] : std::initializer_list<std::pair<const char*, const char*>>{
           {"lru", "lfu"}, {"lfu", "lru"}, {"lru", "adaptive"}, {"lfu", "adaptive"}}) {
    TestServer ebb;
    const auto score = [&ebb](std::string_view key) {
      return ebb.partition.keyspace.usage().Score(
          *ebb.partition.keyspace.db(0).table().Get(ebb.partition.storage.hash(key)));
    };
    ebb.Run(Format("CONFIG SET maxmemory-policy allkeys-{}", from));
    ebb.Run("SET stale v");
    ebb.Advance(10min);
    ebb.Run("SET fresh v");
    ebb.Run(Format("CONFIG SET maxmemory-policy allkeys-{}", to));
    const double at_once = score("fresh");
    ebb.Run("SET newer v");
    ebb.RunDueWork();
    EXPECT_EQ(at_once, score("newer")) << from << " to " << to;
    EXPECT_EQ(at_once, score("fresh")) << from << " to " << to;
    EXPECT_LT(score("stale"), at_once) << from << " to " << to;
  }
}

TEST(Usage, AKeyOfTheAdaptivePolicyIsFreshUnderTheOthers) {
  Cache ebb(kAllKeysAdaptive);
  ebb.Run("SET k v");
  ebb.Run("CONFIG SET maxmemory-policy allkeys-lfu");
  EXPECT_EQ(ebb.Run("OBJECT FREQ k"), ":5");
  ebb.Run("CONFIG SET maxmemory-policy allkeys-lru");
  EXPECT_EQ(ebb.Run("OBJECT IDLETIME k"), ":0");
}

TEST(Keyspace, AHighDatabaseOpensNoOtherAndItsKeysExpire) {
  TestServer ebb;
  ebb.config.databases = 4096;
  ebb.Run("SELECT 4095");
  ebb.Run("SET k v PX 5");
  EXPECT_EQ(ebb.partition.keyspace.open_dbs().size(), 2);
  ebb.Advance(6ms);
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");
}

TEST(Compaction, PagesGoBackWhenScatteredKeysSurvive) {
  TestServer ebb;
  const std::string value(1000, 'v');
  for (int i = 0; i < 4000; ++i)
    ebb.RunWords({"SET", std::to_string(i), value, "EX", i % 20 == 0 ? "100" : "1"});
  ebb.Advance(2s);
  EXPECT_LT(ebb.partition.storage.entries.held_bytes(), size_t{1} << 20);
  EXPECT_TRUE(ebb.partition.keyspace.db(0).table().IsConsistent());
  EXPECT_EQ(ebb.Run("GET 3980"), value);
}

}  // namespace
}  // namespace ebb
