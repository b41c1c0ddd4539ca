#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

TEST(Lists, TheKeyGoesWithItsLastElementHoweverThatLeaves) {
  TestServer ebb;
  for (const char* elements : {"a", "a a a"}) {
    ebb.config.encoding.list_max_listpack_size = 2;
    for (const char* command :
         {"LPOP k 5", "LTRIM k 1 0", "LREM k 0 a", "LMPOP 1 k RIGHT COUNT 9"}) {
      ebb.Run(std::string("RPUSH k ") + elements);
      ebb.Run(command);
      EXPECT_EQ(ebb.Run("DBSIZE"), ":0") << command;
    }
  }
}

TEST(Lists, TheSizeSettingDecidesTheEncodingBothWays) {
  TestServer ebb;
  ebb.config.encoding.list_max_listpack_size = 4;
  ebb.Run("RPUSH k a b c d");
  EXPECT_EQ(ebb.Run("OBJECT ENCODING k"), "listpack");
  ebb.Run("LINSERT k AFTER b x");
  EXPECT_EQ(ebb.Run("OBJECT ENCODING k"), "quicklist");
  EXPECT_EQ(ebb.Run("RPOP k 3"), "[d c x]");
  EXPECT_EQ(ebb.Run("OBJECT ENCODING k"), "listpack");
}

TEST(Lists, RotatingASingleElementKeepsTheDeadline) {
  TestServer ebb;
  ebb.Run("RPUSH k only");
  ebb.Run("PEXPIRE k 500");
  EXPECT_EQ(ebb.Run("LMOVE k k LEFT RIGHT"), "only");
  EXPECT_EQ(ebb.Run("PTTL k"), ":500");
}

TEST(Lists, AMoveToAnotherTypeTakesNothing) {
  TestServer ebb;
  ebb.Run("RPUSH source a");
  ebb.Run("SET target text");
  EXPECT_TRUE(ebb.Run("RPOPLPUSH source target").starts_with("-WRONGTYPE"));
  EXPECT_EQ(ebb.Run("LRANGE source 0 -1"), "[a]");
}

TEST(Lists, PopsAreJournalledAsWhatTheyTook) {
  TestServer ebb;
  ebb.Run("RPUSH k a b c d e");
  ebb.TakeJournal();
  ebb.Run("LPOP k 0");
  ebb.Run("LREM k 0 absent");
  ebb.Run("BRPOP none k 0");
  ebb.Run("BLMOVE k to LEFT RIGHT 0");
  ebb.Run("BRPOPLPUSH k to 0");
  ebb.Run("BLMPOP 0 2 none k LEFT COUNT 9");
  EXPECT_EQ(ebb.TakeJournal(), "RPOP k; LMOVE k to LEFT RIGHT; RPOPLPUSH k to; LPOP k 2");
}

TEST(Bitmaps, AWriteThatChangesNothingIsNotJournalled) {
  TestServer ebb;
  for (int round = 0; round < 2; ++round) {
    ebb.Run("SETBIT k 9 0");
    ebb.Run("BITFIELD k SET u8 #2 7");
  }
  EXPECT_EQ(ebb.TakeJournal(), "SETBIT k 9 0; BITFIELD k SET u8 #2 7");
}

TEST(Bitmaps, ABadLastStepStopsThemAll) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("BITFIELD k SET u8 0 1 INCRBY u8 0 x"),
            "-ERR value is not an integer or out of range");
  EXPECT_EQ(ebb.Run("EXISTS k"), ":0");
}

TEST(Bitmaps, TheTargetOfAnOperationMayBeItsSource) {
  TestServer ebb;
  ebb.Run("SET k ABC EX 100");
  ebb.RunWords({"SET", "spaces", "    "});
  EXPECT_EQ(ebb.Run("BITOP OR k k spaces k"), ":4");
  EXPECT_EQ(ebb.Run("GET k"), "abc ");
  EXPECT_EQ(ebb.Run("TTL k"), ":-1");
}

TEST(HyperLogLogs, CountingIsJournalledOnlyWhenItFillsTheCache) {
  TestServer ebb;
  ebb.Run("PFADD k a b");
  EXPECT_EQ(ebb.Run("PFCOUNT k"), ":2");
  EXPECT_EQ(ebb.Run("PFCOUNT k"), ":2");
  EXPECT_EQ(ebb.Run("PFADD k a"), ":0");
  EXPECT_EQ(ebb.TakeJournal(), "PFADD k a b; PFCOUNT k");
}

TEST(HyperLogLogs, ACorruptOneIsRefusedAndLeftAsItIs) {
  TestServer ebb;
  ebb.Run("PFADD k a b");
  ebb.Run("APPEND k hello");
  const std::string before = ebb.Run("GET k");
  for (const char* command : {"PFADD k c", "PFCOUNT k", "PFMERGE to k", "PFDEBUG TODENSE k"}) {
    EXPECT_EQ(ebb.Run(command), "-INVALIDOBJ Corrupted HLL object detected");
  }
  EXPECT_EQ(ebb.Run("GET k"), before);
  EXPECT_EQ(ebb.Run("EXISTS to"), ":0");
}

TEST(HyperLogLogs, TheSelfTestPasses) { EXPECT_EQ(TestServer().Run("PFSELFTEST"), "+OK"); }

TEST(Sorting, AListMayBeStoredOverItself) {
  TestServer ebb;
  ebb.Run("RPUSH k 10 -1.5 2 inf");
  EXPECT_EQ(ebb.Run("SORT k DESC LIMIT 1 5 STORE k"), ":3");
  EXPECT_EQ(ebb.Run("LRANGE k 0 -1"), "[10 2 -1.5]");
}

TEST(Sorting, ADeadWeightIsMissing) {
  TestServer ebb;
  ebb.Run("RPUSH k a b");
  ebb.Run("SET weight:a 1");
  ebb.Run("SET weight:b 2 PX 10");
  ebb.clock.Advance(11ms);
  EXPECT_EQ(ebb.Run("SORT_RO k BY weight:* GET # GET weight:*"), "[b nil a 1]");
}

}  // namespace
}  // namespace ebb
