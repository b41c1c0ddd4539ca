#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(SwapDb, AWordThatIsNoIndexIsReportedBeforeAnIndexOutOfRange) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("SWAPDB 16 x"), "-ERR invalid second DB index");
  EXPECT_EQ(ebb.Run("SWAPDB 2147483648 16"), "-ERR invalid first DB index");
  EXPECT_EQ(ebb.Run("SWAPDB 0 16"), "-ERR DB index is out of range");
}

TEST(Auth, OnlyTheWholePasswordLetsAClientIn) {
  TestServer ebb;
  ebb.Run("CONFIG SET requirepass abab");
  TestClient& guest = ebb.Connect();
  for (const char* guess : {"''", "ab", "ababab", "abaB", "nobody abab"}) {
    EXPECT_THAT(guest.Run(std::string("AUTH ") + guess), StartsWith("-WRONGPASS")) << guess;
  }
  EXPECT_THAT(guest.Run("GET k"), StartsWith("-NOAUTH"));
  EXPECT_EQ(guest.Run("AUTH abab"), "+OK");
  EXPECT_EQ(guest.Run("GET k"), "nil");
  EXPECT_EQ(guest.Run("RESET"), "+RESET");
  EXPECT_THAT(guest.Run("GET k"), StartsWith("-NOAUTH"));
}

TEST(Hello, ChangesNothingUnlessItSucceeds) {
  TestServer ebb;
  ebb.Run("CONFIG SET requirepass secret");
  TestClient& guest = ebb.Connect();
  EXPECT_THAT(guest.Run("HELLO 3 SETNAME a"), StartsWith("-NOAUTH"));
  EXPECT_THAT(guest.Run("HELLO 3 SETNAME a AUTH default wrong"), StartsWith("-WRONGPASS"));
  EXPECT_THAT(ebb.Run("CLIENT LIST ID 2"), testing::ContainsRegex(" name= .* resp=2 "));
  EXPECT_EQ(guest.Run("HELLO 3 AUTH default secret SETNAME a"),
            "{server redis version 8.8.0 proto :3 id :2 mode standalone role master modules []}");
  EXPECT_EQ(guest.Run("CLIENT GETNAME"), "a");
}

TEST(Client, RepliesCanBeSkippedOrTurnedOff) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("CLIENT REPLY SKIP"), "");
  EXPECT_EQ(ebb.Run("INCR n"), "");
  EXPECT_EQ(ebb.Run("INCR n"), ":2");
  EXPECT_EQ(ebb.Run("CLIENT REPLY OFF"), "");
  EXPECT_EQ(ebb.Run("NONSENSE"), "");
  EXPECT_EQ(ebb.Run("CLIENT REPLY ON"), "+OK");
}

TEST(Client, KillTakesOnlyThoseThatMatchEveryFilterAndSparesTheCaller) {
  TestServer ebb;
  TestClient& old = ebb.Connect();
  ebb.Advance(5s);
  TestClient& young = ebb.Connect();
  EXPECT_EQ(ebb.Run("CLIENT KILL TYPE pubsub MAXAGE 5"), ":0");
  EXPECT_EQ(ebb.Run("CLIENT KILL TYPE normal MAXAGE 5"), ":1");
  EXPECT_FALSE(old.client().MayRunCommands());
  EXPECT_TRUE(young.client().MayRunCommands());
  EXPECT_THAT(ebb.Run("CLIENT LIST"), Not(HasSubstr("id=2 ")));
}

TEST(Client, UnblockEndsAWaitEitherWay) {
  TestServer ebb;
  TestClient& waiter = ebb.Connect();
  EXPECT_EQ(ebb.Run("CLIENT UNBLOCK 2"), ":0");
  waiter.Run("BLPOP list 0");
  EXPECT_EQ(ebb.Run("CLIENT UNBLOCK 2"), ":1");
  EXPECT_EQ(waiter.Read(), "nil");
  waiter.Run("BLPOP list 0");
  EXPECT_EQ(ebb.Run("CLIENT UNBLOCK 2 ERROR"), ":1");
  EXPECT_THAT(waiter.Read(), StartsWith("-UNBLOCKED"));
}

TEST(Pause, HoldsWritesAndExpiryUntilItsLatestEnd) {
  TestServer ebb;
  TestClient& writer = ebb.Connect();
  ebb.Run("SET k v PX 10");
  ebb.Run("CLIENT PAUSE 100 WRITE");
  ebb.Run("CLIENT PAUSE 20 WRITE");
  ebb.TakeJournal();
  EXPECT_EQ(writer.Run("SET other v"), "");
  ebb.Advance(99ms);
  EXPECT_EQ(ebb.Run("GET k"), "nil");
  EXPECT_EQ(ebb.TakeJournal(), "");
  EXPECT_FALSE(writer.client().MayRunCommands());

  ebb.Advance(1ms);
  EXPECT_TRUE(writer.client().MayRunCommands());
  EXPECT_EQ(ebb.TakeJournal(), "DEL k");
}

}  // namespace
}  // namespace ebb
