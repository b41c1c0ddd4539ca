#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "server/test_server.h"

namespace ebb {
namespace {

class BlockingTest : public testing::Test {
 protected:
  TestClient& Waiter(std::string_view command) {
    TestClient& waiter = ebb_.Connect();
    EXPECT_EQ(waiter.Run(command), "");
    return waiter;
  }
  bool NobodyWaits() const {
    return ebb_.partition.waiters.client_count() == 0 && ebb_.partition.waiters.key_count() == 0;
  }

  TestServer ebb_;
};

TEST_F(BlockingTest, ACommandIsCountedWhenItsWaitIsOver) {
  TestClient& served = Waiter("BLPOP k 0");
  TestClient& timed_out = Waiter("BLPOP other 1");
  EXPECT_EQ(served.client().commands_run + timed_out.client().commands_run, 0);
  ebb_.Run("RPUSH k a");
  ebb_.Advance(1s);
  EXPECT_EQ(served.client().commands_run, 1);
  EXPECT_EQ(timed_out.client().commands_run, 1);
}

TEST_F(BlockingTest, WaitersAreServedInTheOrderThatTheyCame) {
  TestClient& first = Waiter("BRPOP other k 0");
  TestClient& second = Waiter("BLMPOP 0 1 k LEFT COUNT 2");
  TestClient& third = Waiter("BLPOP k k 0");
  TestClient& fourth = Waiter("BLPOP k 0");
  EXPECT_EQ(ebb_.Run("RPUSH k a b c"), ":3");
  EXPECT_EQ(first.Read(), "[k c]");
  EXPECT_EQ(second.Read(), "[k [a b]]");
  ebb_.Run("RPUSH k d");
  EXPECT_EQ(third.Read(), "[k d]");
  EXPECT_EQ(fourth.Read(), "");
  EXPECT_EQ(ebb_.Run("EXISTS k"), ":0");
}

TEST_F(BlockingTest, AWaiterThatWouldWriteIsNotServedDuringAPause) {
  for (const char* step :
       {"XADD s 1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >"})
    ebb_.Run(step);
  TestClient& by_time = Waiter("XREADGROUP GROUP g b BLOCK 0 CLAIM 100 STREAMS s >");
  TestClient& by_write = Waiter("BLPOP k 0");
  for (const char* step : {"MULTI", "RPUSH k a", "CLIENT PAUSE 500 WRITE", "EXEC"}) ebb_.Run(step);
  ebb_.Advance(200ms);
  EXPECT_EQ(by_time.Read() + by_write.Read(), "");
  ebb_.Advance(300ms);
  EXPECT_EQ(by_time.Read(), "[[s [[1-0 [f v] :500 :1]]]]");
  EXPECT_EQ(by_write.Read(), "[k a]");
}

TEST_F(BlockingTest, EveryWayOfMakingTheKeyWakesAWaiter) {
  const std::vector<std::vector<const char*>> ways = {
      {"RPUSH from 1", "RENAME from k"},
      {"RPUSH from 1", "RENAMENX from k"},
      {"RPUSH from 1", "COPY from k"},
      {"RPUSH from 1", "SORT from STORE k"},
      {"RPUSH from 1", "LMOVE from k LEFT LEFT"},
      {"SET k text", "RPUSH from 1", "RENAME from k"},
      {"SELECT 1", "RPUSH k 1", "MOVE k 0"},
      {"SELECT 1", "RPUSH k 1", "COPY k k DB 0"},
      {"SELECT 1", "RPUSH k 1", "SWAPDB 0 1"},
      {"SELECT 1", "RPUSH k 1", "SWAPDB 1 0"},
      {"FLUSHALL", "RPUSH k 1"},
  };
  for (const auto& commands : ways) {
    TestClient& waiter = Waiter("BLPOP k 0");
    for (const char* command : commands) ebb_.Run(command);
    EXPECT_EQ(waiter.Read(), "[k 1]") << commands.back();
    EXPECT_TRUE(NobodyWaits());
    ebb_.Run("SELECT 0");
    ebb_.Run("FLUSHALL");
  }
}

TEST_F(BlockingTest, AnotherDatabaseOrTypeOrADeadListWakesNobody) {
  TestClient& waiter = Waiter("BLPOP k 0");
  ebb_.Run("SET k text");
  ebb_.Run("SELECT 1");
  ebb_.Run("RPUSH k a");
  ebb_.Run("PEXPIRE k 5");
  ebb_.clock.Advance(6ms);
  ebb_.Run("SWAPDB 0 1");
  EXPECT_EQ(waiter.Read(), "");
  EXPECT_FALSE(NobodyWaits());
}

TEST_F(BlockingTest, ATimeoutComesOnItsMillisecond) {
  TestClient& waiter = Waiter("BLMOVE k to LEFT LEFT 0.25");
  ebb_.Advance(249ms);
  EXPECT_EQ(waiter.Read(), "");
  ebb_.Advance(1ms);
  EXPECT_EQ(waiter.Read(), "nil");
  EXPECT_TRUE(NobodyWaits());
}

TEST_F(BlockingTest, ATimeoutBelowAMillisecondIsNotForEver) {
  TestClient& waiter = Waiter("BLPOP k 0.0001");
  ebb_.Advance(1ms);
  EXPECT_EQ(waiter.Read(), "nil");
}

TEST_F(BlockingTest, AServedWaitsTimeoutDoesNotEndTheNextWait) {
  TestClient& waiter = Waiter("BLPOP k 1");
  ebb_.Run("RPUSH k a");
  EXPECT_EQ(waiter.Run("BLPOP k 0"), "[k a]");
  ebb_.Advance(2s);
  EXPECT_EQ(waiter.Read(), "");
}

TEST_F(BlockingTest, AClientThatLeftTakesNothing) {
  TestClient(ebb_).Run("BLPOP k other 5");
  EXPECT_TRUE(NobodyWaits());
  ebb_.Run("RPUSH k a");
  ebb_.Advance(6s);
  EXPECT_EQ(ebb_.Run("LLEN k"), ":1");
}

TEST_F(BlockingTest, AnElementPassesDownAChainOfMoves) {
  TestClient& last = Waiter("BLPOP c 0");
  TestClient& second = Waiter("BRPOPLPUSH b c 0");
  TestClient& first = Waiter("BLMOVE a b LEFT RIGHT 0");
  ebb_.Run("RPUSH a job");
  EXPECT_EQ(first.Read(), "job");
  EXPECT_EQ(second.Read(), "job");
  EXPECT_EQ(last.Read(), "[c job]");
  EXPECT_EQ(ebb_.TakeJournal(), "RPUSH a job; LMOVE a b LEFT RIGHT; RPOPLPUSH b c; LPOP c");
}

TEST_F(BlockingTest, MovesInACircleEachRunOnce) {
  TestClient& there = Waiter("BRPOPLPUSH a b 0");
  TestClient& back = Waiter("BRPOPLPUSH b a 0");
  TestClient& around = Waiter("BRPOPLPUSH a a 0");
  ebb_.Run("RPUSH a job");
  for (TestClient* waiter : {&there, &back, &around}) EXPECT_EQ(waiter->Read(), "job");
  EXPECT_EQ(ebb_.Run("LRANGE a 0 -1"), "[job]");
  EXPECT_EQ(ebb_.Run("DBSIZE"), ":1");
}

TEST_F(BlockingTest, AMoveThatFailsLeavesTheElementForTheNextWaiter) {
  TestClient& failing = Waiter("BRPOPLPUSH k text 0");
  TestClient& next = Waiter("BLPOP k 0");
  ebb_.Run("SET text x");
  ebb_.Run("RPUSH k a");
  EXPECT_TRUE(failing.Read().starts_with("-WRONGTYPE"));
  EXPECT_EQ(next.Read(), "[k a]");
}

}  // namespace
}  // namespace ebb
