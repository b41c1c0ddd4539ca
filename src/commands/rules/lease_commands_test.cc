#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using testing::StartsWith;

class LeaseTest : public testing::Test, public TestServer {
 protected:
  using TestServer::Run;

  static int64_t TokenIn(const std::string& reply) {
    EXPECT_THAT(reply, testing::MatchesRegex(R"(\[fill [0-9]+\]|:[0-9]+)"));
    return std::stoll(reply.substr(reply.find_first_of("0123456789")));
  }
  std::string Fill(int64_t token) { return Run(Format("SETLEASE k {} fresh EX 9", token)); }
  TestClient& Waiter(std::string_view command) {
    TestClient& waiter = Connect();
    EXPECT_EQ(waiter.Run(command), "");
    return waiter;
  }
};
using LockTest = LeaseTest;

TEST_F(LeaseTest, OneCallerFillsAndTheWaitersGetItsValue) {
  const int64_t token = TokenIn(Run("GETLEASE k 100"));
  Advance(30ms);
  EXPECT_EQ(Run("GETLEASE k 100"), "[busy 70]");
  TestClient& waiter = Waiter("GETLEASE k 100 WAIT 1000");
  EXPECT_EQ(Fill(token + 1), "nil");
  EXPECT_EQ(Fill(token), "+OK");
  EXPECT_EQ(waiter.Read(), "[hit fresh]");
  EXPECT_EQ(Fill(token), "nil");
  EXPECT_EQ(TakeJournal(), Format("SET k fresh PXAT {}", partition.keyspace.now() + 9000));
}

TEST_F(LeaseTest, ALapsedLeasePassesToTheFirstWaiter) {
  const int64_t token = TokenIn(Run("GETLEASE k 100"));
  TestClient& first = Waiter("GETLEASE k 100 WAIT 1000");
  TestClient& second = Waiter("GETLEASE k 100 WAIT 150");
  Advance(101ms);
  EXPECT_GT(TokenIn(first.Read()), token);
  Advance(49ms);
  EXPECT_EQ(second.Read(), "[busy 51]");
}

TEST_F(LeaseTest, ALeaseStillPassesOnAfterItsFirstWaiterHasLeft) {
  Run("GETLEASE k 100");
  TestClient& first = Waiter("GETLEASE k 100 WAIT 1000");
  TestClient& second = Waiter("GETLEASE k 100 WAIT 150");
  TestClient& third = Waiter("GETLEASE k 100 WAIT 1000");
  Advance(101ms);
  TokenIn(first.Read());
  Advance(49ms);
  EXPECT_THAT(second.Read(), StartsWith("[busy"));
  Advance(52ms);
  TokenIn(third.Read());
}

TEST_F(LeaseTest, ASlowLoadIsStoredWhileTheKeyIsUnderALaterLease) {
  const int64_t slow = TokenIn(Run("GETLEASE k 100"));
  Advance(2s);
  EXPECT_EQ(Fill(slow), "nil");
  TokenIn(Run("GETLEASE k 100"));
  Advance(101ms);
  const int64_t latest = TokenIn(Run("GETLEASE k 100"));
  TestClient& waiter = Waiter("GETLEASE k 100 WAIT 1000");
  EXPECT_EQ(Fill(slow - 1), "nil");
  EXPECT_EQ(Fill(slow), "+OK");
  EXPECT_EQ(waiter.Read(), "[hit fresh]");
  EXPECT_EQ(Fill(latest), "nil");
}

TEST_F(LeaseTest, ASlowLoadStaysOutIfTheKeyWasDeletedOrWrittenBetweenTwoLeases) {
  for (const char* change : {"DEL k", "SET k v PX 1", "FLUSHALL", "CONFIG SET maxmemory 1"}) {
    const int64_t slow = TokenIn(Run("GETLEASE k 100"));
    Advance(200ms);
    Run(change);
    Advance(200ms);
    Run("CONFIG SET maxmemory 0");
    TokenIn(Run("GETLEASE k 100"));
    EXPECT_EQ(Fill(slow), "nil") << change;
    Run("DEL k");
  }
}

TEST_F(LeaseTest, LapsedLeasesMakeRoomBeforeAnyKey) {
  for (const char* policy : {"noeviction", "allkeys-lru"}) {
    Run(Format("CONFIG SET maxmemory 256kb maxmemory-policy {}", policy));
    Run("SET kept v");
    for (int i = 0; i < 3000; ++i) {
      ASSERT_THAT(Run(Format("GETLEASE {:0200} 1", i)), StartsWith("[fill"));
      clock.Advance(1ms);
    }
    EXPECT_EQ(Run("GET kept"), "v");
  }
}

TEST_F(LeaseTest, AHitIsAReadAndOnlyAMissNeedsTheRightToWrite) {
  Run("SET k v");
  Run("ACL SETUSER reader on nopass ~* +@read");
  TestClient& reader = Connect();
  reader.Run("AUTH reader any");
  EXPECT_EQ(reader.Run("GETLEASE k 100"), "[hit v]");
  EXPECT_THAT(reader.Run("GETLEASE absent 100"), StartsWith("-NOPERM"));

  const char* script = "EVAL_RO \"return redis.call('GETLEASE', KEYS[1], 100)\" 1";
  EXPECT_EQ(Run(Format("{} k", script)), "[hit v]");
  EXPECT_THAT(Run(Format("{} absent", script)), StartsWith("-ERR Write commands"));

  state.role.is_replica = true;
  EXPECT_EQ(Run("GETLEASE k 100"), "[hit v]");
  EXPECT_TRUE(partition.leases.empty());
}

TEST_F(LeaseTest, AWriteOrADeleteOfTheAbsentKeyEndsTheLease) {
  for (const char* change : {"DEL k", "UNLINK k", "GETDEL k", "DELEX k", "SET k v PXAT 1",
                             "FLUSHALL", "SWAPDB 0 1", "SET k v", "RPUSH k v"}) {
    Run("FLUSHALL");
    const int64_t token = TokenIn(Run("GETLEASE k 100"));
    Run(change);
    EXPECT_EQ(Fill(token), "nil") << change;
  }
  EXPECT_THAT(Run("GETLEASE k 100"), StartsWith("-WRONGTYPE"));
}

TEST_F(LeaseTest, ADeleteHandsTheLeaseOnAtOnce) {
  Run("GETLEASE k 100");
  TestClient& waiter = Waiter("GETLEASE k 100 WAIT 1000");
  Run("DEL k");
  EXPECT_EQ(Fill(TokenIn(waiter.Read())), "+OK");
}

TEST_F(LeaseTest, AbandonedLeasesAreFreed) {
  for (int i = 0; i < 100; ++i) Run(Format("GETLEASE k{} 10", i));
  Advance(11s);
  EXPECT_TRUE(partition.leases.empty());
}

TEST_F(LeaseTest, ScatteredLeasesDoNotHoldOnToPages) {
  const std::string stem(200, 'k');
  for (int i = 0; i < 12'000; ++i)
    RunWords({"GETLEASE", stem + std::to_string(i), i % 20 == 0 ? "100000" : "10"});
  Advance(10s);
  for (int tick = 0; tick < 10; ++tick) Advance(100ms);
  EXPECT_LT(partition.storage.entries.held_bytes(), size_t{3} << 19);
  EXPECT_EQ(Run("GETLEASE " + stem + "20 10"), "[busy 89000]");
}

TEST_F(LockTest, TheOwnerRenewsWithItsTokenAndAloneMayRelease) {
  const int64_t token = TokenIn(Run("LOCK k ann 100"));
  EXPECT_LT(token, int64_t{1} << 53);
  EXPECT_EQ(Run("GET k"), "ann");
  EXPECT_EQ(Run("LOCK k bob 100"), "nil");
  Advance(90ms);
  EXPECT_EQ(TokenIn(Run("LOCK k ann 200")), token);
  EXPECT_EQ(Run("PTTL k"), ":200");
  EXPECT_EQ(Run("UNLOCK k bob"), ":0");
  EXPECT_EQ(Run("UNLOCK k ann"), ":1");
  EXPECT_TRUE(partition.lock_tokens.empty());
  clock.JumpWall(-1h);
  EXPECT_GT(TokenIn(Run("LOCK k ann 100")), token);
}

TEST_F(LockTest, WaitersAreServedInOrderAtTheReleaseOrTheDeadline) {
  const int64_t token = TokenIn(Run("LOCK k ann 1000"));
  TestClient& bob = Waiter("LOCK k bob 100 WAIT 5000");
  TestClient& cat = Waiter("LOCK k cat 9000 WAIT 5000");
  TestClient& dan = Waiter("LOCK k dan 100 WAIT 5000");
  config.expiry_strategy = ExpiryStrategy::kLazy;
  Run("UNLOCK k ann");
  const int64_t second = TokenIn(bob.Read());
  EXPECT_GT(second, token);
  Advance(100ms);
  EXPECT_EQ(cat.Read(), "");
  Advance(1ms);
  EXPECT_GT(TokenIn(cat.Read()), second);
  Advance(5s);
  EXPECT_EQ(dan.Read(), "nil");
}

TEST_F(LockTest, PassingALockOnRunsOnlyItsFirstTwoWaiters) {
  Run("LOCK k owner 1000");
  std::vector<TestClient*> waiters;
  for (int i = 0; i < 50; ++i) waiters.push_back(&Waiter(Format("LOCK k {} 1000 WAIT 5000", i)));
  TestClient& monitor = Connect();
  monitor.Run("MONITOR");
  Run("UNLOCK k owner");
  for (int i = 0; i < 50; ++i) {
    TokenIn(waiters[i]->Read());
    EXPECT_LE(std::ranges::count(monitor.Read(), '['), 3);
    Run(Format("UNLOCK k {}", i));
  }
}

TEST_F(LockTest, TokensNeverGetAheadOfTheClockByMoreThanARestartTakes) {
  const Nanos began = clock.Stopwatch();
  const int64_t first = TokenIn(Run("LOCK k ann 100"));
  const int64_t last = TokenIn(Run(R"lua(EVAL "for i = 1, 5000 do redis.call('LOCK', i, 'o', 1) end
                                           return redis.call('LOCK', 'last', 'o', 1)" 0)lua"));
  EXPECT_EQ(last - first, 5001);
  EXPECT_LE(std::chrono::microseconds(last - first), clock.Stopwatch() - began + 500us);
}

TEST_F(LockTest, WithNoMemoryALockIsRenewedButNotTaken) {
  const std::string token = Run("LOCK k ann 100");
  Run("CONFIG SET maxmemory 1");
  EXPECT_EQ(Run("LOCK k ann 9000"), token);
  EXPECT_EQ(Run("PTTL k"), ":9000");
  EXPECT_EQ(Run("LOCK k bob 100"), "nil");
  EXPECT_THAT(Run("LOCK other ann 100"), StartsWith("-OOM"));
  EXPECT_THAT(Run("EVAL \"return redis.call('LOCK', 'other', 'ann', 9)\" 0"), StartsWith("-OOM"));
}

TEST_F(LockTest, ANewcomerWhoFindsTheLockDueDoesNotPassTheWaiters) {
  Run("LOCK k ann 100");
  TestClient& bob = Waiter("LOCK k bob 100 WAIT 5000");
  clock.Advance(101ms);
  EXPECT_EQ(Run("LOCK k cat 100"), "nil");
  EXPECT_THAT(bob.Read(), StartsWith(":"));
}

TEST_F(LockTest, NoRuleShortensOrSlidesALock) {
  Run("RULE SET k TTL 1h JITTER 50 SLIDING");
  Run("LOCK k ann 100000");
  Run("GET k");
  EXPECT_EQ(Run("PTTL k"), ":100000");
}

TEST_F(LockTest, OnlyWhatKeepsTheTokenIsSparedByEviction) {
  const auto survivors = [this](std::string_view change) {
    Run("FLUSHALL");
    Run("LOCK k 7 1000");
    Run(change);
    Run("CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru");
    RunDueWork();
    Run("CONFIG SET maxmemory 0");
    return partition.keyspace.key_count();
  };
  for (const char* change : {"PEXPIRE k 5000", "PERSIST k", "LOCK k 7 5000", "COPY k other"})
    EXPECT_EQ(survivors(change), 1) << change;
  for (const char* change :
       {"RENAME k other", "MOVE k 1", "APPEND k 0", "INCR k", "SETBIT k 0 1",
        "EVAL \"redis.call('RESTORE', 'k', 0, redis.call('DUMP', 'k'), 'REPLACE')\" 0"})
    EXPECT_EQ(survivors(change), 0) << change;
}

TEST_F(LockTest, AReplayedLockKeepsItsTokenAndIsNeverEvicted) {
  const std::string token = Run("LOCK k ann 100");
  TestServer restarted;
  TestClient& log = restarted.Connect();
  log.client().flags.Set(ClientFlag::kReplaying);
  log.Run(TakeJournal());
  EXPECT_EQ(restarted.Run("PTTL k"), ":100");
  restarted.Run("CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru");
  restarted.RunDueWork();
  restarted.Run("CONFIG SET maxmemory 0");
  EXPECT_EQ(restarted.Run("LOCK k ann 100"), token);
  EXPECT_EQ(Run("LOCK k bob 100 TOKEN 1"), "-ERR syntax error");
}

}  // namespace
}  // namespace ebb
