#include <gtest/gtest.h>

#include <string>

#include "server/test_server.h"

namespace ebb {
namespace {

// The parameter is zset-max-listpack-entries, so that each test meets both forms.
class SortedSets : public testing::TestWithParam<int> {
 protected:
  SortedSets() {
    ebb_.config.encoding.zset_max_listpack_entries = GetParam();
    ebb_.Run("ZADD z 1 a 2 b 2 10 3.5 c");
    ebb_.TakeJournal();
  }

  TestServer ebb_;
};

INSTANTIATE_TEST_SUITE_P(PackedAndNot, SortedSets, testing::Values(128, 0));

TEST_P(SortedSets, RangesRunEitherWayAndTiesGoByName) {
  EXPECT_EQ(ebb_.Run("ZRANGE z 1 -1 WITHSCORES"), "[10 2 b 2 c 3.5]");
  EXPECT_EQ(ebb_.Run("ZRANGE z +inf (1 BYSCORE REV LIMIT 1 5"), "[b 10]");
  EXPECT_EQ(ebb_.Run("ZREVRANK z b WITHSCORE"), "[:1 2]");
  EXPECT_EQ(ebb_.Run("ZCOUNT z 3 2"), ":0");
}

TEST_P(SortedSets, ACommandThatFailsOrDeclinesChangesNothing) {
  EXPECT_EQ(ebb_.Run("ZADD z 9 a x b"), "-ERR value is not a valid float");
  EXPECT_EQ(ebb_.Run("ZADD z GT CH 0 a"), ":0");
  EXPECT_EQ(ebb_.Run("ZADD new XX 1 a 2 b"), ":0");
  EXPECT_EQ(ebb_.Run("ZSCORE z a"), "1");
  EXPECT_EQ(ebb_.Run("DBSIZE"), ":1");
  EXPECT_EQ(ebb_.TakeJournal(), "");
}

TEST_P(SortedSets, AStoreMayReplaceItsOwnInputAndClearsTheDeadline) {
  ebb_.Run("EXPIRE z 100");
  EXPECT_EQ(ebb_.Run("ZUNIONSTORE z 2 z z WEIGHTS 1 -2"), ":4");
  EXPECT_EQ(ebb_.Run("ZRANGE z 0 -1 WITHSCORES"), "[c -3.5 10 -2 b -2 a -1]");
  EXPECT_EQ(ebb_.Run("TTL z"), ":-1");
  EXPECT_EQ(ebb_.Run("ZDIFFSTORE z 2 z z"), ":0");
  EXPECT_EQ(ebb_.Run("DBSIZE"), ":0");
}

TEST_P(SortedSets, WaitersAreServedInOrderAndJournalledAsPlainPops) {
  TestClient& first = ebb_.Connect();
  TestClient& second = ebb_.Connect();
  EXPECT_EQ(first.Run("BZPOPMAX none jobs 0"), "");
  EXPECT_EQ(second.Run("BZMPOP 0 1 jobs MIN COUNT 9"), "");
  ebb_.Run("ZRANGESTORE jobs z 0 2");
  EXPECT_EQ(first.Read(), "[jobs b 2]");
  EXPECT_EQ(second.Read(), "[jobs [[a 1] [10 2]]]");
  EXPECT_EQ(ebb_.TakeJournal(), "ZRANGESTORE jobs z 0 2; ZPOPMAX jobs; ZPOPMIN jobs 2");
  EXPECT_EQ(ebb_.Run("EXISTS jobs"), ":0");
}

TEST_P(SortedSets, AMemberKeepsItsDeadlineThroughANewScoreAndThenIsNotRanked) {
  ebb_.Run("ZPEXPIRE z 50 MEMBERS 1 c");
  ebb_.Run("ZADD z 0 c");
  EXPECT_EQ(ebb_.Run("ZRANK z a"), ":1");
  ebb_.clock.Advance(51ms);
  EXPECT_EQ(ebb_.Run("ZRANK z a"), ":0");
  EXPECT_EQ(ebb_.Run("ZUNION 1 z"), "[a 10 b]");
}

TEST_P(SortedSets, ASearchReachesAcrossTheDateLineAndOverAPole) {
  ebb_.Run("GEOADD g 179.99 10 west -179.99 10 east 0 85 near 179 85 far");
  EXPECT_EQ(ebb_.Run("GEOSEARCH g FROMMEMBER west BYBOX 5 1 km DESC"), "[east west]");
  EXPECT_EQ(ebb_.Run("GEOSEARCH g FROMMEMBER near BYRADIUS 1200 km ASC"), "[near far]");
}

TEST(SortedSetEncoding, PassingEitherLimitUnpacksASetThatKeepsItsDeadline) {
  TestServer ebb;
  ebb.config.encoding.zset_max_listpack_entries = 2;
  ebb.config.encoding.zset_max_listpack_value = 3;
  for (const char* growth : {"ZADD z 2 four", "ZADD z 2 b 3 c"}) {
    ebb.Run("DEL z");
    ebb.Run("ZADD z 1 one");
    ebb.Run("EXPIRE z 100");
    EXPECT_EQ(ebb.Run("OBJECT ENCODING z"), "listpack");
    ebb.Run(growth);
    EXPECT_EQ(ebb.Run("OBJECT ENCODING z"), "skiplist");
    EXPECT_EQ(ebb.Run("TTL z"), ":100");
  }
}

}  // namespace
}  // namespace ebb
