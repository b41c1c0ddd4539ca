#include <gtest/gtest.h>

#include "base/text/format.h"
#include "server/test_server.h"
#include "store/tracking.h"

namespace ebb {
namespace {

TestClient& ConnectCache(TestServer& ebb, std::string_view options = "") {
  TestClient& cache = ebb.Connect();
  cache.Run("HELLO 3");
  EXPECT_EQ(cache.Run(Format("CLIENT TRACKING ON {}", options)), "+OK");
  return cache;
}

TEST(Tracking, AReaderIsToldOnceForEachRead) {
  TestServer ebb;
  TestClient& cache = ConnectCache(ebb);
  for (const char* line : {"GET a", "MULTI", "MGET a b", "EXEC"}) cache.Run(line);
  for (const char* line : {"SET a 1", "SET a 2", "MSET b 1 c 1"}) ebb.Run(line);
  EXPECT_EQ(cache.Read(), ">[invalidate [a]] >[invalidate [b]]");
  EXPECT_EQ(ebb.partition.tracking.item_count(), 0);
}

TEST(Tracking, ACopyIsInvalidatedAtItsDeadline) {
  TestServer ebb;
  TestClient& cache = ConnectCache(ebb);
  ebb.Run("SET a 1 PX 50");
  cache.Run("GET a");
  ebb.Advance(51ms);
  EXPECT_EQ(cache.Read(), ">[invalidate [a]]");
}

TEST(Tracking, NoLoopHidesOwnWritesButNotDeaths) {
  TestServer ebb;
  TestClient& cache = ConnectCache(ebb, "NOLOOP");
  cache.Run("GET a");
  EXPECT_EQ(cache.Run("SET a 1 PX 5"), "+OK");
  cache.Run("GET a");
  ebb.clock.Advance(6ms);
  EXPECT_EQ(cache.Run("EXISTS a"), ":0 >[invalidate [a]]");
}

TEST(Tracking, AFlushOrSwapInvalidatesEverythingOnce) {
  for (const char* line : {"FLUSHALL", "FLUSHDB", "SWAPDB 0 1"}) {
    TestServer ebb;
    TestClient& cache = ConnectCache(ebb);
    for (const char* read : {"SELECT 3", "GET a"}) cache.Run(read);
    ebb.Run(line);
    ebb.RunDueWork();
    EXPECT_EQ(cache.Read(), ">[invalidate nil]") << line;
  }
}

TEST(Tracking, CachingAppliesToTheNextCommandOrTransaction) {
  TestServer ebb;
  TestClient& in = ConnectCache(ebb, "OPTIN");
  TestClient& out = ConnectCache(ebb, "OPTOUT");
  for (const char* line : {"CLIENT CACHING YES", "MULTI", "GET a", "GET b", "EXEC", "GET c"})
    in.Run(line);
  for (const char* line : {"CLIENT CACHING NO", "GET a", "CLIENT CACHING NO", "OOPS", "GET c"})
    out.Run(line);
  ebb.Run("MSET a 1 b 1 c 1");
  EXPECT_EQ(in.Read(), ">[invalidate [a]] >[invalidate [b]]");
  EXPECT_EQ(out.Read(), ">[invalidate [c]]");
}

TEST(Tracking, BroadcastsReachEveryPrefixOfAKey) {
  TestServer ebb;
  TestClient& all = ConnectCache(ebb, "BCAST NOLOOP");
  TestClient& wide = ConnectCache(ebb, "BCAST PREFIX a");
  TestClient& narrow = ConnectCache(ebb, "BCAST PREFIX ab PREFIX aa");
  ebb.Run("MSET abc 1 ac 1 b 1");
  all.Run("SET own 1");
  ebb.RunDueWork();
  EXPECT_EQ(all.Read(), ">[invalidate [abc ac b]]");
  EXPECT_EQ(wide.Read(), ">[invalidate [abc ac]]");
  EXPECT_EQ(narrow.Read(), ">[invalidate [abc]]");
}

TEST(Tracking, ARedirectGoesToASubscriberUntilThatLeaves) {
  TestServer ebb;
  auto listener = std::make_unique<TestClient>(ebb);
  const uint64_t id = listener->client().id;
  listener->Run("SUBSCRIBE __redis__:invalidate");
  TestClient& cache = ConnectCache(ebb, Format("REDIRECT {}", id));
  cache.Run("MGET a b");
  ebb.Run("SET a 1");
  EXPECT_EQ(listener->Read(), "[message __redis__:invalidate [a]]");
  listener.reset();
  ebb.Run("SET b 1");
  EXPECT_EQ(cache.Read(), Format(">[tracking-redir-broken :{}]", id));
}

TEST(Tracking, AKeyThatIsForgottenForRoomIsInvalidated) {
  TestServer ebb;
  ebb.config.tracking_table_max_keys = 2;
  TestClient& cache = ConnectCache(ebb);
  cache.Run("MGET a b c d e");
  ebb.RunDueWork();
  EXPECT_EQ(ebb.partition.tracking.key_count(), 2);
  EXPECT_EQ(std::ranges::count(cache.Read(), '>'), 3);
}

TEST(Tracking, AKeyThatNeverChangesDoesNotCollectDepartedReaders) {
  TestServer ebb;
  TestClient& cache = ConnectCache(ebb);
  cache.Run("GET a");
  for (int i = 0; i < 100; ++i) {
    TestClient visitor(ebb);
    for (const char* line : {"CLIENT TRACKING ON", "GET a"}) visitor.Run(line);
  }
  EXPECT_LE(ebb.partition.tracking.item_count(), 16);
  ebb.Run("SET a 1");
  EXPECT_EQ(cache.Read(), ">[invalidate [a]]");
}

}  // namespace
}  // namespace ebb
