#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

class RuleTest : public testing::Test, public TestServer {
 protected:
  using TestServer::Run;

  void Given(std::string_view rule) { ASSERT_EQ(Run(Format("RULE SET {}", rule)), "+OK"); }
  int64_t Life(std::string_view key) { return std::stoll(Run(Format("PTTL {}", key)).substr(1)); }
  Instant In(int64_t millis) const { return partition.keyspace.now() + millis; }
  std::string Fed() { return Run("XRANGE dead - +"); }
};

TEST_F(RuleTest, TheLongestPrefixWinsAndTheEmptyOneMatchesAll) {
  EXPECT_EQ(Run("RULE LIST"), "[]");
  Given("a: TTL 2s");
  EXPECT_EQ(Run("RULE MATCH other"), "nil");
  Given("a:b: TTL 3m");
  Given("\"\" ttl 1D");
  Run("MSET a:1 v a:b:1 v other v");
  EXPECT_EQ(Life("a:1"), 2000);
  EXPECT_EQ(Life("a:b:1"), 180'000);
  EXPECT_EQ(Life("other"), 86'400'000);
  EXPECT_EQ(Run("RULE DEL a:b:"), ":1");
  EXPECT_EQ(Run("RULE DEL a:b:"), ":0");
  EXPECT_THAT(Run("RULE MATCH a:b:1"), StartsWith("[prefix a: ttl :2000 "));
}

TEST_F(RuleTest, ABadRuleNamesItsCauseAndChangesNothing) {
  Given("a TTL 1s");
  const std::string before = Run("RULE LIST");
  Run("SET text v");
  for (const auto& [options, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "at least one option"},
           {"SLIDING", "needs a TTL"},
           {"TTL 2h MAXTTL 1h", "above MAXTTL"},
           {"TTL 30", "unit"},
           {"TTL -1s", "unit"},
           {"TTL 0s", "from 1ms"},
           {"TTL 99999999999999999999d", "from 1ms"},
           {"TTL", "needs a value"},
           {"TTL 1s TTL 2s", "twice"},
           {"JITTER 101", "percentage"},
           {"MAXLEN 5", "needs a FEED"},
           {"FEED s MAXLEN 0", "positive"},
           {"FEED text", "other than a stream"},
           {"FOREVER", "unknown"}}) {
    EXPECT_THAT(Run(Format("RULE SET a {}", options)),
                AllOf(StartsWith("-ERR "), HasSubstr(cause)));
  }
  EXPECT_EQ(Run("RULE SET a:* TTL 1s"),
            "-ERR a prefix is plain text, not a pattern: write \"a:\", with no *");
  EXPECT_EQ(Run("RULE LIST"), before);
}

TEST_F(RuleTest, WritesOfEveryFamilyGetTheTtlAndJournalItAfterThemselves) {
  Given("k TTL 10s");
  Run("SET source v");
  Run("SADD members m");
  for (const char* write :
       {"INCR k", "APPEND k v", "MSET k v", "HSET k f v", "RPUSH k v", "SADD k m", "ZADD k 1 m",
        "PFADD k m", "SETBIT k 1 1", "BF.ADD k m", "XADD k 1-1 f v", "SUNIONSTORE k members",
        "COPY source k", "RENAME source k"}) {
    Run("DEL k");
    TakeJournal();
    Run(write);
    EXPECT_EQ(Life("k"), 10'000) << write;
    EXPECT_THAT(TakeJournal(), AllOf(StartsWith("MULTI; "),
                                     EndsWith(Format("; PEXPIREAT k {}; EXEC", In(10'000)))));
  }
  Run("SET k v");
  EXPECT_EQ(TakeJournal(), Format("SET k v PXAT {}", In(10'000)));
}

TEST_F(RuleTest, AStatedDeadlineAndPersistHoldAgainstTheTtl) {
  Given("k TTL 10s SLIDING");
  Run("SET k v EX 2");
  Run("SET k v EX 2");
  EXPECT_EQ(Life("k"), 2000);
  Run("EXPIRE k 2");
  EXPECT_EQ(Life("k"), 2000);
  Run("PERSIST k");
  Run("GET k");
  EXPECT_EQ(Life("k"), -1);
  Run("APPEND k v");
  EXPECT_EQ(Life("k"), 10'000);
}

TEST_F(RuleTest, NoWriteLeavesALongerLifeThanMaxTtl) {
  Given("k MAXTTL 1m");
  Run("SET source v EX 1000");
  for (const char* write :
       {"SET k 1", "SET k 1 EX 100", "EXPIRE k 100", "PERSIST k", "GETEX k PERSIST",
        "GETEX k EXAT 9999999999", "INCREX k EX 100", "COPY source k REPLACE"}) {
    Run("SET k 1 EX 5");
    Run(write);
    EXPECT_EQ(Life("k"), 60'000) << write;
  }
}

TEST_F(RuleTest, JitterSpreadsRelativeTtlsEvenlyAndLeavesAbsoluteOnes) {
  Given("k TTL 10s JITTER 20");
  for (const char* write : {"SET k 1", "MSET k 1", "SET k 1 EX 10", "SETEX k 10 1", "EXPIRE k 10",
                            "GETEX k EX 10", "INCREX k EX 10", "MSETEX 1 k 1 EX 10"}) {
    std::array<int, 4> quarters{};
    for (int i = 0; i < 200; ++i) {
      Run(write);
      const int64_t life = Life("k");
      ASSERT_TRUE(life >= 8000 && life <= 10'000) << write << ": " << life;
      ++quarters.at((life - 8000) / 501);
    }
    EXPECT_GT(std::ranges::min(quarters), 25) << write;
  }
  Run(Format("SET k v PXAT {}", In(5000)));
  EXPECT_EQ(Life("k"), 5000);
}

TEST_F(RuleTest, UsingTheValueSlidesTheDeadlineButLookingDoesNot) {
  Given("k TTL 100s SLIDING");
  Run("HSET k f v");
  TakeJournal();
  Advance(999ms);
  Run("HGET k f");
  Advance(1s);
  Run("EXISTS k");
  Run("TYPE k");
  EXPECT_EQ(Life("k"), 98'001);
  EXPECT_EQ(TakeJournal(), "");
  Run("HGET k f");
  EXPECT_EQ(TakeJournal(), Format("PEXPIREAT k {}", In(100'000)));
  Advance(99s);
  Run("HSET k g v");
  EXPECT_EQ(Life("k"), 100'000);
}

TEST_F(RuleTest, WhatIsAUseDoesNotDependOnWhetherAnythingChanges) {
  struct Family {
    const char* make;
    std::vector<const char*> uses;
    std::vector<const char*> looks;
  };
  const std::vector<const char*> looks_at_any = {
      "DUMP k",   "MEMORY USAGE k", "OBJECT ENCODING k", "TYPE k",          "EXISTS k",
      "SCAN 0",   "SET k v NX",     "SETNX k v",         "MSETNX k v",      "EXPIRE k 5 NX",
      "MOVE k 0", "LOCK k bob 5",   "UNLOCK k bob",      "RENAMENX other k"};
  Given("k TTL 100s SLIDING");
  for (const Family& family : std::initializer_list<Family>{
           {"SET k 1", {"GET k", "GETEX k", "SETBIT k 2 1", "SETRANGE k 0 ''"}, {"STRLEN k"}},
           {"HSET k f v",
            {"HGETEX k FIELDS 1 f", "HSETNX k f v", "HDEL k no", "HEXISTS k f",
             "HGETDEL k FIELDS 1 no"},
            {"HLEN k", "HSTRLEN k f", "HTTL k FIELDS 1 f"}},
           {"SADD k m", {"SADD k m", "SREM k no", "SISMEMBER k m", "SMOVE k j no"}, {"SCARD k"}},
           {"ZADD k 1 m", {"ZADD k 1 m", "ZREM k no", "ZREMRANGEBYSCORE k 5 6"}, {"ZCARD k"}},
           {"RPUSH k v", {"LREM k 0 no", "LTRIM k 0 -1", "LINSERT k BEFORE no v"}, {"LLEN k"}},
           {"PFADD k m", {"PFADD k m", "PFCOUNT k"}, {"STRLEN k"}},
           {"BF.ADD k m", {"BF.ADD k m", "BF.EXISTS k m"}, {"BF.INFO k", "BF.CARD k"}},
           {"XGROUP CREATE k g 0 MKSTREAM",
            {"XTRIM k MAXLEN 5", "XACK k g 1-1", "XREADGROUP GROUP g c STREAMS k >"},
            {"XLEN k", "XINFO STREAM k", "XINFO GROUPS k", "XPENDING k g"}}}) {
    const auto life_after = [&](const char* command) {
      for (const char* line : {"DEL k", "SET other v", family.make, "EXPIRE k 10", command})
        Run(line);
      return Life("k");
    };
    for (const char* look : family.looks) EXPECT_EQ(life_after(look), 10'000) << look;
    for (const char* look : looks_at_any) EXPECT_EQ(life_after(look), 10'000) << look;
    for (const char* use : family.uses) EXPECT_EQ(life_after(use), 100'000) << use;
    Run("CLIENT NO-TOUCH ON");
    for (const char* use : family.uses) EXPECT_EQ(life_after(use), 10'000) << use;
    EXPECT_EQ(life_after("TOUCH k"), 100'000);
    Run("CLIENT NO-TOUCH OFF");
  }
}

TEST_F(RuleTest, ARenewalIsNoChangeToAWatcherAndDoesNotJournalAFailedCommand) {
  Given("k TTL 100s SLIDING");
  Run("SET k v");
  TakeJournal();
  Run("WATCH k");
  Advance(5s);
  EXPECT_THAT(Run("SUNIONSTORE out k"), StartsWith("-WRONGTYPE"));
  EXPECT_EQ(TakeJournal(), Format("PEXPIREAT k {}", In(100'000)));
  Run("MULTI");
  EXPECT_EQ(Run("EXEC"), "[]");
}

TEST_F(RuleTest, RulesLeaveAReplayAlone) {
  Given("k TTL 10s");
  TestClient& log = Connect();
  log.client().flags.Set(ClientFlag::kReplaying);
  log.Run("SET k v");
  EXPECT_EQ(Life("k"), -1);
}

TEST_F(RuleTest, EachRuleCountsItsOwnKeysThroughEdits) {
  Given("k TTL 1s");
  Run("SET k v");
  Run("MGET k k kk other");
  Advance(2s);
  Given("k TTL 2s");
  EXPECT_THAT(Run("RULE LIST"), HasSubstr("hits :2 misses :1 expiries :1 evictions :0"));
}

TEST_F(RuleTest, WhenOnlyProtectedKeysAreLeftWritesAreRefused) {
  Given("keep PROTECT");
  Run("CONFIG SET maxmemory 128kb maxmemory-policy allkeys-lru");
  const std::string value(1000, 'v');
  Run("SET plain v");
  int kept = 0;
  while (kept < 1000 && RunWords({"SET", Format("keep{}", kept), value}) == "+OK") ++kept;
  EXPECT_THAT(Run("SET more v"), StartsWith("-OOM"));
  EXPECT_EQ(Run("DBSIZE"), Format(":{}", kept));
  Run("RULE DEL keep");
  EXPECT_EQ(Run("SET more v"), "+OK");
}

TEST_F(RuleTest, AnExpiryAndItsFeedEntryAreOneUnitOfTheJournal) {
  Given("\"\" TTL 1s FEED dead");
  Run("SET k v");
  const Instant deadline = In(1000);
  TakeJournal();
  Advance(1001ms);
  EXPECT_EQ(TakeJournal(),
            Format("MULTI; DEL k; XADD dead {}-0 key k type string reason expired deadline {} "
                   "value v; EXEC",
                   In(0), deadline));
  EXPECT_EQ(Life("dead"), -1);
}

TEST_F(RuleTest, ADeathWakesAReaderOfTheFeedInItsOwnDatabase) {
  Given("k FEED dead");
  TestClient& reader = Connect();
  reader.Run("SELECT 3");
  reader.Run("HSET k a 1 b two");
  reader.Run("PEXPIRE k 5");
  reader.Run("XREAD BLOCK 0 STREAMS dead $");
  Advance(6ms);
  EXPECT_THAT(reader.Read(), AllOf(HasSubstr("key k type hash"), HasSubstr("f:a 1 f:b two]")));
  EXPECT_EQ(Run("DBSIZE"), ":0");
}

TEST_F(RuleTest, ACommandThatHoldsTheFeedOpenMayComeUponADueKey) {
  Given("k FEED dead");
  Run("SET k v PX 5");
  Run("XADD dead 1-1 f v");
  clock.Advance(6ms);
  EXPECT_EQ(Run("RENAME dead k"), "+OK");
  EXPECT_EQ(Run("XLEN k"), ":1");
  EXPECT_THAT(Fed(), EndsWith("value v]]]"));
}

TEST_F(RuleTest, AMemberIsFedWithItsOwnDeadlineAndValue) {
  Given("k FEED dead");
  Run("HSETEX k1 PX 5 FIELDS 1 a one");
  Run("ZADD k2 1.5 m");
  Run("ZPEXPIRE k2 5 MEMBERS 1 m");
  const Instant deadline = In(5);
  Advance(6ms);
  EXPECT_EQ(Run("XLEN dead"), ":2");
  EXPECT_THAT(Fed(), HasSubstr(Format("deadline {} member a f:a one]", deadline)));
  EXPECT_THAT(Fed(), HasSubstr("member m score 1.5]"));
}

TEST_F(RuleTest, LargeContentsAreOmittedAndMaxLenKeepsTheNewest) {
  Given("k TTL 1s FEED dead MAXLEN 1");
  Run("SET k1 v");
  Advance(2s);
  Run("SETRANGE k2 1048576 v");
  Advance(2s);
  EXPECT_EQ(Run("XLEN dead"), ":1");
  EXPECT_THAT(Fed(), EndsWith("omitted 1048577]]]"));
  EXPECT_THAT(TakeJournal(), HasSubstr("XADD dead MAXLEN 1 "));
}

TEST_F(RuleTest, EvictionsAreFedAndTheFeedIsNeverEvicted) {
  Given("k FEED dead");
  Given("pad PROTECT");
  Run("MSET k1 v k2 v");
  Run("SETRANGE pad 100000 v");
  Run("CONFIG SET maxmemory 50000 maxmemory-policy allkeys-random");
  RunDueWork();
  EXPECT_EQ(Run("DBSIZE"), ":2");
  EXPECT_THAT(Fed(), HasSubstr("key k2 type string reason evicted deadline -1 value v"));
  EXPECT_EQ(Run("XLEN dead"), ":2");
}

TEST_F(RuleTest, AFeedThatHoldsAnotherTypeIsKeptAndItsLossesAreCounted) {
  Given("k TTL 1s FEED dead");
  Run("MSET k v dead mine");
  Advance(2s);
  EXPECT_EQ(Run("GET dead"), "mine");
  EXPECT_THAT(Run("RULE MATCH k"), HasSubstr("unfed :1"));
  EXPECT_THAT(Run("INFO stats"), HasSubstr("unfed_deaths:1"));
}

}  // namespace
}  // namespace ebb
