// What depends on the clock, on blocking or on the journal. The rest is compared with Redis.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "server/test_server.h"

namespace ebb {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Streams : public ::testing::Test {
 protected:
  // The stream s, with the entries 1-0 and up, and a group g that has read none.
  void Fill(int count) {
    ebb_.Run("XGROUP CREATE s g 0 MKSTREAM");
    for (int i = 1; i <= count; ++i) ebb_.Run("XADD s " + std::to_string(i) + " f v");
  }

  TestServer ebb_;
};

TEST_F(Streams, IdsFollowTheClockButNeverGoBack) {
  EXPECT_EQ(ebb_.Run("XADD s * f v"), "1800000000000-0");
  ebb_.clock.JumpWall(-5s);
  EXPECT_EQ(ebb_.Run("XADD s * f v"), "1800000000000-1");
  EXPECT_EQ(ebb_.TakeJournal(), "XADD s 1800000000000-0 f v; XADD s 1800000000000-1 f v");
}

TEST_F(Streams, AnApproximateTrimIsJournalledAsTheLengthItLeft) {
  ebb_.config.encoding.stream_node_max_entries = 4;
  Fill(10);
  ebb_.TakeJournal();
  ebb_.Run("XADD s MAXLEN ~ 5 LIMIT 9 11 f v");
  EXPECT_EQ(ebb_.Run("XTRIM s MINID ~ 8"), ":0");
  EXPECT_EQ(ebb_.Run("XTRIM s MINID ~ 10"), ":4");
  EXPECT_EQ(ebb_.TakeJournal(), "XADD s MAXLEN = 7 11-0 f v; XTRIM s MAXLEN = 3");
}

TEST_F(Streams, AGroupReadIsJournalledAsClaimsAndAPosition) {
  Fill(2);
  ebb_.TakeJournal();
  ebb_.Run("XREADGROUP GROUP g a COUNT 1 STREAMS s >");
  EXPECT_EQ(ebb_.TakeJournal(),
            "MULTI; XCLAIM s g a 0 1-0 TIME 1800000000000 RETRYCOUNT 1 FORCE JUSTID LASTID 0-0; "
            "XGROUP SETID s g 1-0 ENTRIESREAD 1; EXEC");
  ebb_.Run("XREADGROUP GROUP g b NOACK STREAMS s >");
  EXPECT_EQ(ebb_.TakeJournal(),
            "MULTI; XGROUP SETID s g 2-0 ENTRIESREAD 2; XGROUP CREATECONSUMER s g b; EXEC");
  ebb_.Run("XREADGROUP GROUP g b STREAMS s >");
  EXPECT_EQ(ebb_.TakeJournal(), "");
}

TEST_F(Streams, ReplayingTheJournalRebuildsEverything) {
  ebb_.config.encoding.stream_node_max_entries = 3;
  Fill(12);
  for (const char* line :
       {"XREADGROUP GROUP g a COUNT 7 STREAMS s >", "XACK s g 1 3 4 6", "XDEL s 5",
        "XREADGROUP GROUP g a COUNT 1 STREAMS s 0", "XNACK s g FATAL IDS 1 7",
        "XAUTOCLAIM s g b 1000 -", "XCLAIM s g c 0 99 LASTID 8", "XTRIM s MINID ~ 5 ACKED",
        "XCLAIM s g d 0 9 FORCE IDLE 50", "XREADGROUP GROUP g a CLAIM 10 COUNT 2 STREAMS s >",
        "XCFGSET s IDMP-MAXSIZE 1", "XADD s IDMP p m * f v", "XADD s IDMPAUTO p * f v",
        "XADD s IDMP p m MAXLEN ~ 9 DELREF * f v", "XACKDEL s g IDS 1 9"}) {
    EXPECT_THAT(ebb_.Run(line), ::testing::Not(StartsWith("-"))) << line;
  }

  TestServer copy;
  copy.config.encoding.stream_node_max_entries = 3;
  TestClient& log = copy.Connect();
  log.client().flags.Set(ClientFlag::kReplaying);
  const std::string journal = ebb_.TakeJournal() + "; ";
  for (size_t at = 0, end = 0; at < journal.size(); at = end + 2) {
    end = journal.find("; ", at);
    log.Run(journal.substr(at, end - at));
  }
  EXPECT_EQ(copy.Run("XINFO STREAM s FULL COUNT 0"), ebb_.Run("XINFO STREAM s FULL COUNT 0"));
}

TEST_F(Streams, TakesWhatARedisPrimarySends) {
  TestClient& primary = ebb_.Connect();
  primary.client().flags.Set(ClientFlag::kReplaying);
  primary.Run("XADD s MAXLEN = 1 LIMIT 5 1-0 f v");
  primary.Run("XADD s IDMP p m 1800000000000-0 f v");
  primary.Run("XADD s IDMP p forgotten * f v");  // It was a repeat there.
  EXPECT_EQ(ebb_.Run("XADD s IDMP p m * f v"), "1800000000000-0");
  EXPECT_EQ(ebb_.Run("XLEN s"), ":2");
}

TEST_F(Streams, ADeliveryKeepsItsTimeOnAReplicaWhoseClockIsBehind) {
  Fill(1);
  TestClient& primary = ebb_.Connect();
  primary.client().flags.Set(ClientFlag::kReplaying);
  primary.Run("XCLAIM s g ann 0 1-0 TIME 1800000005000 RETRYCOUNT 1 FORCE JUSTID");
  ebb_.Advance(6s);
  EXPECT_EQ(ebb_.Run("XPENDING s g - + 1"), "[[1-0 ann :1000 :1]]");
}

TEST_F(Streams, ARepeatIsRecognisedUntilItsWindowEnds) {
  const std::string first = ebb_.Run("XADD s IDMPAUTO p * a 1 b 2");
  ebb_.Advance(100s);
  EXPECT_EQ(ebb_.Run("XADD s IDMPAUTO p * b 2 a 1"), first);
  EXPECT_NE(ebb_.Run("XADD s IDMPAUTO q * a 1 b 2"), first);
  ebb_.Advance(1ms);
  EXPECT_THAT(ebb_.Run("XINFO STREAM s"),
              HasSubstr("pids-tracked :1 iids-tracked :1 iids-added :2 iids-duplicates :1"));
  EXPECT_NE(ebb_.Run("XADD s IDMPAUTO p * a 1 b 2"), first);
}

TEST_F(Streams, NoGroupHasReadMoreThanWasAdded) {
  Fill(3);
  ebb_.Run("XGROUP SETID s g 1 ENTRIESREAD 50");
  ebb_.Run("XREADGROUP GROUP g a STREAMS s >");
  EXPECT_THAT(ebb_.Run("XINFO GROUPS s"), HasSubstr("entries-read :3 lag :0"));
  ebb_.Run("XTRIM s MAXLEN 1");
  ebb_.Run("XSETID s 3 ENTRIESADDED 1");
  EXPECT_THAT(ebb_.Run("XINFO GROUPS s"), HasSubstr("entries-read :1 lag :0"));
}

TEST_F(Streams, EveryPlainReaderGetsAnEntryButOnlyOneOfAGroup) {
  Fill(0);
  TestClient& plain = ebb_.Connect();
  TestClient& first = ebb_.Connect();
  TestClient& second = ebb_.Connect();
  first.Run("XREADGROUP GROUP g a BLOCK 0 STREAMS s >");
  second.Run("XREADGROUP GROUP g b BLOCK 50 STREAMS s >");
  plain.Run("XREAD BLOCK 0 STREAMS other s $ $");
  ebb_.Run("XADD s 1 f v");
  EXPECT_EQ(plain.Read(), "[[s [[1-0 [f v]]]]]");
  EXPECT_EQ(first.Read(), "[[s [[1-0 [f v]]]]]");
  EXPECT_EQ(second.Read(), "");
  ebb_.Advance(50ms);
  EXPECT_EQ(second.Read(), "nil");
}

TEST_F(Streams, LosingTheStreamReleasesGroupReadersAndPlainOnesWaitOn) {
  for (const auto& [loss, error] : {std::pair("DEL s", "-NOGROUP"),
                                    {"PEXPIRE s 1", "-NOGROUP"},
                                    {"FLUSHALL", "-NOGROUP"},
                                    {"XGROUP DESTROY s g", "-NOGROUP"},
                                    {"SET s text", "-WRONGTYPE"}}) {
    Fill(1);
    TestClient& plain = ebb_.Connect();
    TestClient& member = ebb_.Connect();
    plain.Run("XREAD BLOCK 0 STREAMS s $");
    member.Run("XREADGROUP GROUP g a STREAMS s >");
    member.Run("XREADGROUP GROUP g a BLOCK 0 STREAMS s >");
    ebb_.Run(loss);
    ebb_.Advance(2ms);
    EXPECT_THAT(member.Read(), StartsWith(error)) << loss;
    ebb_.Run("DEL s");
    ebb_.Run("XADD s 2 f v");
    EXPECT_EQ(plain.Read(), "[[s [[2-0 [f v]]]]]") << loss;
    ebb_.Run("DEL s");
  }
}

TEST_F(Streams, AWaitingClaimWakesWhenAnEntryFallsIdleOrIsReleased) {
  Fill(0);
  TestClient& first = ebb_.Connect();
  TestClient& second = ebb_.Connect();
  first.Run("XREADGROUP GROUP g a BLOCK 0 STREAMS s >");
  second.Run("XREADGROUP GROUP g b BLOCK 0 CLAIM 100 STREAMS s >");
  ebb_.Run("XADD s 1 f v");
  ebb_.Advance(99ms);
  EXPECT_EQ(second.Read(), "");
  ebb_.Advance(1ms);
  EXPECT_EQ(second.Read(), "[[s [[1-0 [f v] :100 :1]]]]");

  EXPECT_EQ(second.Run("XREADGROUP GROUP g b BLOCK 0 CLAIM 100 STREAMS s >"), "");
  ebb_.Run("XNACK s g SILENT IDS 1 1");
  EXPECT_THAT(second.Read(), StartsWith("[[s [[1-0 [f v]"));
  ebb_.Advance(1s);  // Its timer went with its wait.
  EXPECT_EQ(ebb_.Run("XPENDING s g - + 1"), "[[1-0 b :1000 :2]]");
}

TEST_F(Streams, OnlyEntriesIdleForLongEnoughAreClaimed) {
  Fill(2);
  ebb_.Run("XREADGROUP GROUP g a COUNT 1 STREAMS s >");
  ebb_.Advance(10ms);
  ebb_.Run("XREADGROUP GROUP g a COUNT 1 STREAMS s >");
  ebb_.Advance(5ms);
  EXPECT_EQ(ebb_.Run("XCLAIM s g b 16 1 2 JUSTID"), "[]");
  EXPECT_EQ(ebb_.Run("XAUTOCLAIM s g b 15 - JUSTID"), "[0-0 [1-0] []]");
  EXPECT_EQ(ebb_.Run("XINFO CONSUMERS s g"),
            "[[name a pending :1 idle :5 inactive :5] [name b pending :1 idle :0 inactive :0]]");
}

}  // namespace
}  // namespace ebb
