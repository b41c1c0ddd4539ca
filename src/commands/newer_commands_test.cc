// Commands of Redis 8.10, Redis 8.12 and Valkey 9.2, which no server here can be compared with.
#include <gtest/gtest.h>

#include <string>
#include <tuple>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

// A server with only these commands run, and nothing yet in its journal.
struct Prepared : TestServer {
  explicit Prepared(std::initializer_list<std::string_view> lines) {
    for (const std::string_view line : lines) Run(line);
    TakeJournal();
  }
};

TEST(LMoveM, RepliesInTheOrderThatTheElementsLandIn) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"LEFT LEFT COUNT 2 OBO", "[b a]", "[b a x y]"},
      {"LEFT LEFT COUNT 2 BULK", "[a b]", "[a b x y]"},
      {"LEFT RIGHT COUNT 2 OBO", "[a b]", "[x y a b]"},
      {"LEFT RIGHT COUNT 2 BULK", "[a b]", "[x y a b]"},
      {"RIGHT LEFT COUNT 2 OBO", "[c d]", "[c d x y]"},
      {"RIGHT LEFT COUNT 2 BULK", "[c d]", "[c d x y]"},
      {"RIGHT RIGHT EXACTLY 2 OBO", "[d c]", "[x y d c]"},
      {"RIGHT RIGHT EXACTLY 2 BULK", "[c d]", "[x y c d]"},
      {"LEFT RIGHT COUNT 9 BULK", "[a b c d]", "[x y a b c d]"},
      {"LEFT RIGHT EXACTLY 5 BULK", "nil", "[x y]"},
      {"RIGHT LEFT", "[d]", "[d x y]"}};
  for (const auto& [how, reply, target] : cases) {
    Prepared ebb({"RPUSH from a b c d", "RPUSH to x y"});
    EXPECT_EQ(ebb.Run(Format("LMOVEM from to {}", how)), reply) << how;
    EXPECT_EQ(ebb.Run("LRANGE to 0 -1"), target) << how;
  }
}

TEST(LMoveM, WithinOneListTakesAllBeforeItPutsAnyBack) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"LEFT LEFT COUNT 2 OBO", "[b a c d]", "MULTI; LPOP k 2; LPUSH k a b; EXEC"},
      {"LEFT RIGHT COUNT 2 BULK", "[c d a b]", "MULTI; RPUSH k a b; LPOP k 2; EXEC"},
      {"LEFT LEFT COUNT 4 OBO", "[d c b a]", "MULTI; LPUSH k a b c d; RPOP k 4; EXEC"},
      {"RIGHT RIGHT COUNT 9 BULK", "[a b c d]", "MULTI; RPUSH k a b c d; LPOP k 4; EXEC"}};
  for (const auto& [how, list, journal] : cases) {
    Prepared ebb({"RPUSH k a b c d", "PEXPIRE k 500"});
    ebb.Run(Format("LMOVEM k k {}", how));
    EXPECT_EQ(ebb.Run("LRANGE k 0 -1"), list) << how;
    EXPECT_EQ(ebb.Run("PTTL k"), ":500");
    EXPECT_EQ(ebb.TakeJournal(), journal);
  }
}

TEST(LMoveM, ARefusedMoveTakesNothing) {
  Prepared ebb({"RPUSH from a", "SET text v"});
  EXPECT_TRUE(ebb.Run("LMOVEM from text LEFT LEFT").starts_with("-WRONGTYPE"));
  EXPECT_EQ(ebb.Run("LMOVEM from to LEFT LEFT COUNT 0 OBO"), "-ERR count should be greater than 0");
  EXPECT_EQ(ebb.Run("LMOVEM from to LEFT LEFT COUNT 1"), "-ERR syntax error");
  EXPECT_EQ(ebb.Run("LMOVEM none to LEFT LEFT COUNT 1 OBO"), "nil");
  EXPECT_EQ(ebb.TakeJournal(), "");
}

TEST(LMoveM, WaitsForExactlyEnoughWithoutHoldingUpOthers) {
  TestServer ebb;
  TestClient& patient = ebb.Connect();
  TestClient& modest = ebb.Connect();
  EXPECT_EQ(patient.Run("BLMOVEM from to LEFT RIGHT 0 EXACTLY 3 BULK"), "");
  EXPECT_EQ(modest.Run("BLMOVEM from to LEFT RIGHT 0 COUNT 5 BULK"), "");
  ebb.Run("RPUSH from a");
  EXPECT_EQ(modest.Read(), "[a]");
  ebb.Run("RPUSH from b c");
  EXPECT_EQ(patient.Read(), "");
  ebb.Run("LINSERT from AFTER c d");
  EXPECT_EQ(patient.Read(), "[b c d]");

  patient.Run("BLMOVEM to from LEFT RIGHT 1 EXACTLY 9 OBO");
  ebb.Advance(1001ms);
  EXPECT_EQ(patient.Read(), "nil");
}

TEST(SetCounts, CountWhatTheUnionOrDifferenceWouldHoldUpToALimit) {
  for (const int64_t most_packed : {0, 128}) {
    TestServer ebb;
    ebb.config.encoding.set_max_listpack_entries = most_packed;
    for (const char* line : {"SADD a w x", "SADD b x y z", "SADD c z w v", "SET text v"})
      ebb.Run(line);
    EXPECT_EQ(ebb.Run("SUNIONCARD 5 a b c none b"), ":5");
    EXPECT_EQ(ebb.Run("SUNIONCARD 3 a b c APPROX LIMIT 0"), ":5");
    EXPECT_EQ(ebb.Run("SUNIONCARD 3 a b c LIMIT 4"), ":4");
    EXPECT_EQ(ebb.Run("SUNIONCARD 3 a b c LIMIT 2"), ":2");
    EXPECT_EQ(ebb.Run("SDIFFCARD 3 b a none"), ":2");
    EXPECT_EQ(ebb.Run("SDIFFCARD 2 b a LIMIT 1"), ":1");
    EXPECT_EQ(ebb.Run("SDIFFCARD 2 none a"), ":0");
    EXPECT_EQ(ebb.Run("SDIFFCARD 2 b a APPROX"), "-ERR syntax error");
    EXPECT_TRUE(ebb.Run("SUNIONCARD 2 a text").starts_with("-WRONGTYPE"));
  }
}

TEST(SAddEx, TakesRedissFormBesideTheShortOne) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("SADDEX s 100 a b"), ":2");
  EXPECT_EQ(ebb.Run("SADDEX s EX 300 MEMBERS 2 b c"), ":1");
  EXPECT_EQ(ebb.Run("SADDEX s MNX EX 60 MEMBERS 2 c d"), ":0");
  EXPECT_EQ(ebb.Run("SADDEX s MXX PX 1 MEMBERS 2 c d"), ":0");
  EXPECT_EQ(ebb.Run("SADDEX s MEMBERS 2 a e KEEPTTL"), ":1");
  EXPECT_EQ(ebb.Run("SADDEX s MEMBERS 1 b"), ":1");
  EXPECT_EQ(ebb.Run("STTL s MEMBERS 5 a b c d e"), "[:100 :-1 :300 :-2 :-1]");
  EXPECT_EQ(ebb.Run("SADDEX s MXX MNX MEMBERS 1 a"),
            "-ERR Only one of MXX or MNX arguments can be specified");
}

TEST(SAddEx, ADeadlineThatHasComeOnlyRemoves) {
  Prepared ebb({"SADD s a b"});
  EXPECT_EQ(ebb.Run("SADDEX s EX 0 MEMBERS 2 a z"), ":1");
  EXPECT_EQ(ebb.Run("SADDEX none PXAT 1 MEMBERS 1 a"), ":0");
  EXPECT_EQ(ebb.TakeJournal(), "SREM s a");
  EXPECT_EQ(ebb.Run("DBSIZE"), ":1");
}

TEST(ZMove, MovesFromAnEndOrARangeAndIsJournalledAsAnAddAndARemoval) {
  Prepared ebb({"ZADD from 1 a 2 b 3 c 4 d inf e", "ZADD to 99 a 100 z"});
  EXPECT_EQ(ebb.Run("ZMOVE from to MIN"), "[[a 1]]");
  EXPECT_EQ(ebb.Run("ZMOVE from to MAX COUNT 2"), "[[e inf] [d 4]]");
  EXPECT_EQ(ebb.TakeJournal(),
            "MULTI; ZADD to 1 a; ZREM from a; EXEC; MULTI; ZADD to inf e 4 d; ZREM from e d; EXEC");
  for (const char* idle : {"from to MIN COUNT 0", "from from MIN", "from to BYSCORE 7 8"})
    EXPECT_EQ(ebb.Run(Format("ZMOVE {}", idle)), "nil");
  EXPECT_EQ(ebb.Run("ZMOVE from to BYSCORE (1 +inf"), "[[b 2] [c 3]]");
  EXPECT_EQ(ebb.Run("EXISTS from"), ":0");
  EXPECT_EQ(ebb.Run("ZRANGE to 0 -1"), "[a b c d z e]");
}

TEST(ZMove, NamedMembersMoveOnceIfTheirConditionHolds) {
  Prepared ebb({"ZADD from 1 old 2 new 3 NX", "ZADD to 99 old", "SET text v"});
  EXPECT_TRUE(ebb.Run("ZMOVEMEMBER from text MEMBERS 1 old").starts_with("-WRONGTYPE"));
  EXPECT_EQ(ebb.Run("ZMOVEMEMBER from none XX MEMBERS 1 old"), "nil");
  EXPECT_EQ(ebb.Run("ZMOVEMEMBER from to NX MEMBERS 5 NX old new new none"), "[[NX 3] [new 2]]");
  EXPECT_EQ(ebb.Run("ZMOVEMEMBER from to MEMBERS 1 old XX"), "[[old 1]]");
  EXPECT_EQ(ebb.Run("EXISTS from none"), ":0");
}

TEST(ZMove, AMemberBringsItsDeadline) {
  Prepared ebb({"ZADD from 1 a", "ZPEXPIREAT from 4102444800000 MEMBERS 1 a"});
  ebb.Run("ZMOVE from to MIN");
  EXPECT_EQ(ebb.Run("ZPEXPIRETIME to MEMBERS 1 a"), "[:4102444800000]");
  EXPECT_EQ(ebb.TakeJournal(),
            "MULTI; ZADD to 1 a; ZPEXPIREAT to 4102444800000 MEMBERS 1 a; ZREM from a; EXEC");
}

TEST(ZMove, WaitsForAnyMemberButNotToMoveItInPlace) {
  TestServer ebb;
  TestClient& waiter = ebb.Connect();
  EXPECT_EQ(waiter.Run("BZMOVE from from MIN 0"), "nil");
  EXPECT_EQ(waiter.Run("BZMOVE from to MIN 0 COUNT 0"), "-ERR count should be greater than 0");
  EXPECT_EQ(waiter.Run("BZMOVE from to MAX 0 COUNT 10"), "");
  ebb.Run("ZADD from 1 a 2 b");
  EXPECT_EQ(waiter.Read(), "[[b 2] [a 1]]");
}

TEST(XRead, MaxCountAndMaxSizeBoundTheWholeReply) {
  Prepared ebb({"XADD s 1 f a", "XADD s 2 f b", "XADD t 3 f c", "XADD t 4 f d"});
  EXPECT_EQ(ebb.Run("XREAD MAXCOUNT 3 STREAMS s t 0 0"),
            "[[s [[1-0 [f a]] [2-0 [f b]]]] [t [[3-0 [f c]]]]]");
  EXPECT_EQ(ebb.Run("XREAD COUNT 1 MAXCOUNT 2 STREAMS s t 0 0"),
            "[[s [[1-0 [f a]]]] [t [[3-0 [f c]]]]]");
  // The key takes 7 bytes, and each entry 31.
  EXPECT_EQ(ebb.Run("XREAD MAXSIZE 1 STREAMS s t 0 0"), "[[s [[1-0 [f a]]]]]");
  EXPECT_EQ(ebb.Run("XREAD MAXSIZE 38 STREAMS s t 0 0"), "[[s [[1-0 [f a]]]]]");
  EXPECT_EQ(ebb.Run("XREAD MAXSIZE 39 STREAMS s t 0 0"), "[[s [[1-0 [f a]] [2-0 [f b]]]]]");
  EXPECT_EQ(ebb.Run("XREAD MAXSIZE 0 STREAMS s 0"), "-ERR MAXSIZE must be a positive integer");
  EXPECT_EQ(ebb.Run("XREAD COUNT 2 MAXCOUNT 1 STREAMS s 0"),
            "-ERR MAXCOUNT must be greater than or equal to COUNT");
}

TEST(XRead, WhatAGroupsQuotaLeavesOutIsNotDelivered) {
  Prepared ebb({"XADD s 1 f a", "XADD s 2 f b", "XADD t 3 f c", "XGROUP CREATE s g 0",
                "XGROUP CREATE t g 0"});
  EXPECT_EQ(ebb.Run("XREADGROUP GROUP g c MAXSIZE 1 STREAMS s t > >"), "[[s [[1-0 [f a]]]]]");
  EXPECT_EQ(ebb.Run("XREADGROUP GROUP g c STREAMS s t > >"),
            "[[s [[2-0 [f b]]]] [t [[3-0 [f c]]]]]");
  EXPECT_EQ(ebb.Run("XREADGROUP GROUP g c MAXCOUNT 1 STREAMS s t 0 0"), "[[s [[1-0 [f a]]]]]");
  EXPECT_EQ(ebb.Run("XREADGROUP GROUP g d MAXSIZE 1 CLAIM 0 STREAMS s t > >"),
            "[[s [[2-0 [f b] :0 :1]]]]");
}

TEST(Move, ReplacesOnlyIfAskedAndIsJournalledWithoutTheOption) {
  Prepared ebb({"SET k old", "MOVE k 1", "SET k new PX 500", "SET other v"});
  EXPECT_EQ(ebb.Run("MOVE k 1"), ":0");
  EXPECT_EQ(ebb.Run("MOVE k 1 REPLACE"), ":1");
  EXPECT_EQ(ebb.Run("MOVE other 1 REPLACE"), ":1");
  EXPECT_EQ(ebb.TakeJournal(), "MULTI; COPY k k DB 1 REPLACE; DEL k; EXEC; MOVE other 1");
  ebb.Run("SELECT 1");
  EXPECT_EQ(ebb.Run("GET k"), "new");
  EXPECT_EQ(ebb.Run("PTTL k"), ":500");
}

TEST(ValueConditions, AreJournalledAsTheirEffects) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("SET k active IFNE revoked"), "+OK");
  EXPECT_EQ(ebb.Run("SET k other IFNE active"), "nil");
  EXPECT_EQ(ebb.Run("DELIFEQ k other"), ":0");
  EXPECT_EQ(ebb.Run("DELIFEQ k active"), ":1");
  EXPECT_EQ(ebb.TakeJournal(), "SET k active; DEL k");
}

TEST(Exec, RunsOnlyIfEveryConditionHolds) {
  const std::pair<const char*, const char*> cases[] = {
      {"IFEQ k v", "[:1]"},
      {"IFNE k w IFNE none v NX none XX list", "[:1]"},
      {"IFEQ k w", "nil"},
      {"IFEQ none v", "nil"},
      {"XX k IFNE k v", "nil"},
      {"NX list", "nil"},
      {"XX none", "nil"},
      {"XX dead", "nil"},
      {"IFEQ list v", "-EXECABORT Transaction discarded because of: WRONGTYPE"},
      {"NX k IFEQ k", "-EXECABORT"}};
  for (const auto& [conditions, reply] : cases) {
    Prepared ebb({"SET k v", "RPUSH list v", "SET dead v PX 1", "MULTI", "INCR n"});
    ebb.clock.Advance(5ms);
    EXPECT_TRUE(ebb.Run(Format("EXEC {}", conditions)).starts_with(reply)) << conditions;
    EXPECT_EQ(ebb.Run("GET n"), reply[0] == '[' ? "1" : "nil") << conditions;
  }
}

TEST(Exec, AConditionNeedsPermissionToReadItsKey) {
  Prepared ebb({"SET secret v", "ACL SETUSER ann on nopass +@all ~n %W~secret", "AUTH ann any",
                "MULTI", "INCR n"});
  EXPECT_TRUE(ebb.Run("EXEC IFEQ secret v").contains("NOPERM"));
  EXPECT_EQ(ebb.Run("GET n"), "nil");
}

}  // namespace
}  // namespace ebb
