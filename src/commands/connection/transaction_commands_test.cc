#include <gtest/gtest.h>

#include "server/test_server.h"
#include "store/watches.h"

namespace ebb {
namespace {

using Lines = std::initializer_list<std::string_view>;

std::string Transact(TestServer& ebb, Lines lines = {"PING"}) {
  ebb.Run("MULTI");
  for (const std::string_view line : lines) ebb.Run(line);
  return ebb.Run("EXEC");
}

TEST(Transactions, RunPastAnErrorAndAreJournalledAsOne) {
  TestServer ebb;
  EXPECT_EQ(Transact(ebb, {"SET a x", "INCR a", "INCR b"}),
            "[+OK -ERR value is not an integer or out of range :1]");
  EXPECT_EQ(ebb.TakeJournal(), "MULTI; SET a x; INCR b; EXEC");
}

TEST(Transactions, ARefusedCommandSpoilsOnlyItsOwnTransaction) {
  TestServer ebb;
  EXPECT_EQ(Transact(ebb, {"SET a 1", "GET"}),
            "-EXECABORT Transaction discarded because of previous errors.");
  EXPECT_EQ(Transact(ebb, {"EXISTS a"}), "[:0]");
}

TEST(Transactions, ExecIsRefusedIfAnyQueuedCommandWouldBe) {
  TestServer ebb;
  ebb.Run("SET kept 1");
  for (const char* line : {"MULTI", "DEL kept", "SET added 1"}) ebb.Run(line);
  ebb.Connect().Run("CONFIG SET maxmemory 1");
  EXPECT_TRUE(ebb.Run("EXEC").starts_with("-EXECABORT Transaction discarded because of: OOM"));
  EXPECT_EQ(Transact(ebb, {"DEL kept"}), "[:1]");
}

TEST(Transactions, APauseOfWritesHoldsOnlyThoseThatWrite) {
  TestServer ebb;
  TestClient& writer = ebb.Connect();
  for (const char* line : {"MULTI", "SET a 1"}) writer.Run(line);
  ebb.Run("CLIENT PAUSE 100 WRITE");
  EXPECT_EQ(writer.Run("EXEC"), "");
  EXPECT_EQ(Transact(ebb, {"GET a"}), "[nil]");
  ebb.Advance(100ms);
  EXPECT_EQ(writer.Run("EXEC"), "[+OK]");
}

TEST(Transactions, NeitherBlockNorServeWaitersMidway) {
  TestServer ebb;
  TestClient& waiter = ebb.Connect();
  waiter.Run("BLPOP jobs 0");
  EXPECT_EQ(Transact(ebb, {"BLPOP jobs 0", "RPUSH jobs a b", "LPOP jobs"}), "[nil :2 a]");
  EXPECT_EQ(waiter.Read(), "[jobs b]");
}

TEST(Transactions, AreReplayedInSilence) {
  TestServer ebb;
  TestClient& log = ebb.Connect();
  log.client().flags.Set(ClientFlag::kReplaying);
  for (const char* line : {"MULTI", "SELECT 1", "SET a 1"}) EXPECT_EQ(log.Run(line), "");
  ebb.Run("SELECT 1");
  EXPECT_EQ(ebb.Run("GET a"), "nil");
  EXPECT_EQ(log.Run("EXEC"), "");
  EXPECT_EQ(ebb.Run("GET a"), "1");
}

TEST(Watch, AnyChangeToTheKeyAborts) {
  for (const char* change : {"SET a 1", "DEL a", "EXPIRE a 5", "FLUSHALL", "SWAPDB 1 0",
                             "CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru"}) {
    TestServer ebb;
    ebb.Run("SET a 1");
    ebb.Run("WATCH a");
    ebb.Connect().Run(change);
    ebb.RunDueWork();
    EXPECT_EQ(Transact(ebb), "nil") << change;
    EXPECT_EQ(Transact(ebb), "[+PONG]") << change;
  }
}

TEST(Watch, ADeadlineAbortsEvenBeforeTheKeyIsReclaimed) {
  TestServer ebb;
  ebb.Run("SET a 1 PX 10");
  ebb.Run("WATCH a");
  ebb.clock.Advance(11ms);
  EXPECT_EQ(Transact(ebb), "nil");
}

TEST(Watch, TheRemovalOfAKeyThatWasAlreadyDeadIsNoChange) {
  for (const char* removal : {"GET a", "DEL a", "FLUSHDB", "SWAPDB 0 1"}) {
    TestServer ebb;
    ebb.Run("SET a 1 PX 10");
    ebb.clock.Advance(11ms);
    ebb.Run("WATCH a");
    ebb.Connect().Run(removal);
    ebb.RunDueWork();
    EXPECT_EQ(Transact(ebb), "[+PONG]") << removal;
  }
}

TEST(Watch, LeavesNothingBehind) {
  for (const char* ending : {"UNWATCH", "RESET"}) {
    TestServer ebb;
    ebb.Run("WATCH a b a");
    EXPECT_EQ(ebb.partition.watches.key_count(), 2);
    ebb.Run(ending);
    EXPECT_EQ(ebb.partition.watches.key_count(), 0);
  }
}

}  // namespace
}  // namespace ebb
