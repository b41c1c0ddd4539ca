#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

TEST(PubSub, EachSubscriberGetsAMessageInItsOwnProtocol) {
  TestServer ebb;
  TestClient& old = ebb.Connect();
  TestClient& modern = ebb.Connect();
  modern.Run("HELLO 3");
  old.Run("SUBSCRIBE news");
  modern.Run("SUBSCRIBE news");
  EXPECT_EQ(modern.Run("PSUBSCRIBE n*"), ">[psubscribe n* :2]");
  EXPECT_EQ(modern.Run("SSUBSCRIBE news"), ">[ssubscribe news :1]");
  EXPECT_EQ(ebb.Run("PUBLISH news hi"), ":3");
  EXPECT_EQ(ebb.Run("SPUBLISH news ho"), ":1");
  EXPECT_EQ(old.Read(), "[message news hi]");
  EXPECT_EQ(modern.Read(), ">[message news hi] >[pmessage n* news hi] >[smessage news ho]");
}

TEST(PubSub, AMessageNeverLandsInsideAReply) {
  TestServer ebb;
  for (const char* line : {"HELLO 3", "SUBSCRIBE a", "MULTI", "PUBLISH a 1", "PING"}) ebb.Run(line);
  EXPECT_EQ(ebb.Run("EXEC"), "[:1 +PONG] >[message a 1]");
}

TEST(PubSub, AResp2SubscriberMayOnlyListenUntilItLeaves) {
  TestServer ebb;
  ebb.Run("SUBSCRIBE a b");
  EXPECT_TRUE(ebb.Run("GET a").starts_with("-ERR Can't execute 'get'"));
  EXPECT_EQ(ebb.Run("PING hi"), "[pong hi]");
  EXPECT_EQ(ebb.Run("UNSUBSCRIBE"), "[unsubscribe a :1] [unsubscribe b :0]");
  EXPECT_EQ(ebb.Run("PUBSUB CHANNELS"), "[]");
}

TEST(PubSub, MessagesAreJournalledOnlyForAReaderThatWantsThem) {
  struct Replica : JournalReader {
    void Consume(std::string_view records) override { seen += records; }
    bool wants_messages() const override { return true; }

    std::string seen;
  } replica;
  TestServer ebb;
  ebb.Run("PUBLISH a 1");
  ebb.store.journal.AddReader(replica);
  ebb.Run("PUBLISH a 2");
  EXPECT_TRUE(replica.seen.ends_with("PUBLISH\r\n$1\r\na\r\n$1\r\n2\r\n"));
  EXPECT_EQ(replica.seen.find("PUBLISH"), replica.seen.rfind("PUBLISH"));
  ebb.Run("SET k v");
  EXPECT_EQ(ebb.TakeJournal(), "SET k v");
}

TEST(Notifications, AnExpiryIsAnnouncedJustAfterTheDeadline) {
  TestServer ebb;
  TestClient& listener = ebb.Connect();
  ebb.Run("CONFIG SET notify-keyspace-events KEA");
  listener.Run("PSUBSCRIBE __keyevent@*__:expired");
  ebb.Run("SET order 1 PX 100");
  ebb.Advance(100ms);
  EXPECT_EQ(listener.Read(), "");
  ebb.Advance(1ms);
  EXPECT_EQ(listener.Read(), "[pmessage __keyevent@*__:expired __keyevent@0__:expired order]");
}

TEST(Notifications, AnEventThatHadNoListenersReachesLaterOnes) {
  TestServer ebb;
  TestClient& listener = ebb.Connect();
  ebb.Run("CONFIG SET notify-keyspace-events KA");
  listener.Run("SUBSCRIBE __keyevent@0__:set");
  ebb.Run("SET a 1");
  ebb.Run("CONFIG SET notify-keyspace-events KEA");
  ebb.Run("SET b 1");
  EXPECT_EQ(listener.Run("PSUBSCRIBE *:c"), "[message __keyevent@0__:set b] [psubscribe *:c :2]");
  ebb.Run("INCR c");
  EXPECT_EQ(listener.Read(), "[pmessage *:c __keyspace@0__:c incrby]");
}

TEST(Notifications, AMembersExpiryNamesTheMember) {
  TestServer ebb;
  TestClient& listener = ebb.Connect();
  ebb.Run("CONFIG SET notify-keyspace-events Th");
  listener.Run("SUBSCRIBE __subkeyevent@0__:hexpired");
  ebb.Run("HSETEX cart PX 5 FIELDS 1 milk 2");
  ebb.Advance(6ms);
  EXPECT_EQ(listener.Read(), "[message __subkeyevent@0__:hexpired 4:cart|4:milk]");
}

}  // namespace
}  // namespace ebb
