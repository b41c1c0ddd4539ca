#include "net/connection.h"

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/text/format.h"
#include "net/reactor.h"
#include "net/test_socket.h"
#include "server/test_server.h"

namespace ebb {
namespace {

std::string Repeated(std::string_view text, size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string BulkOf(std::string_view text) { return Format("${}\r\n{}\r\n", text.size(), text); }

class ConnectionTest : public testing::Test {
 protected:
  TestSocket Connect() {
    TestSocket peer;
    const Turn turn(server_.dispatcher.lock);
    reactor_.Adopt(std::make_unique<Connection>(reactor_, server_.env, server_.state,
                                                server_.sessions, server_.store, server_.acl,
                                                server_.dispatcher, peer.TakeOtherEnd(), nullptr));
    return peer;
  }

  // Runs the reactor until it would block.
  void Serve() {
    for (int round = 0; round < 10'000; ++round) {
      if (!reactor_.RunOnce(false)) return;
    }
    ADD_FAILURE() << "The reactor spins";
  }
  // Returns whether the server took it all, with no reply read meanwhile.
  bool Send(TestSocket& peer, std::string_view bytes) {
    while (const size_t sent = peer.Write(bytes)) {
      bytes.remove_prefix(sent);
      Serve();
    }
    return bytes.empty();
  }
  // Reads until the server has no more to send.
  std::string Drain(TestSocket& peer) {
    for (std::string replies;;) {
      Serve();
      const std::string more = peer.Read();
      if (more.empty()) return replies;
      replies += more;
    }
  }
  std::string Ask(TestSocket& peer, std::string_view requests) {
    EXPECT_TRUE(Send(peer, requests));
    return Drain(peer);
  }

  // Stores a value, and returns the reply to a GET of it.
  std::string StoreBig(size_t size) {
    const std::string value = PatternedBytes(size);
    EXPECT_EQ(server_.RunWords({"SET", "big", value}), "+OK");
    return BulkOf(value);
  }
  int Count() { return std::stoi(server_.Run("INCRBY n 0").substr(1)); }
  // The TestServer's own client has no connection.
  size_t connections() const { return server_.sessions.clients().size() - 1; }

  TestServer server_;
  Reactor& reactor_ = server_.network.first_reactor();
  TestSocket peer_ = Connect();
};

constexpr std::string_view kMixedRequests =
    "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$4\r\na\r\nb\r\n"
    "\r\n*0\r\nECHO \"x y\"\r\n"
    "*2\r\n$6\r\nGETDEL\r\n$1\r\nk\r\n";
constexpr std::string_view kMixedReplies = "+OK\r\n$3\r\nx y\r\n$4\r\na\r\nb\r\n";

TEST_F(ConnectionTest, RequestsMayBeSplitAtAnyByte) {
  for (size_t at = 1; at < kMixedRequests.size(); ++at) {
    const std::string first = Ask(peer_, kMixedRequests.substr(0, at));
    EXPECT_EQ(first + Ask(peer_, kMixedRequests.substr(at)), kMixedReplies) << at;
  }
}

TEST_F(ConnectionTest, RequestsMayArriveAByteAtATime) {
  std::string replies;
  for (const char& byte : kMixedRequests) replies += Ask(peer_, {&byte, 1});
  EXPECT_EQ(replies, kMixedReplies);
}

TEST_F(ConnectionTest, APipelineOfManyTurnsIsAnsweredInOrder) {
  std::string expected;
  for (int i = 1; i <= 3000; ++i) expected += Format(":{}\r\n", i);
  EXPECT_EQ(Ask(peer_, Repeated("INCR n\r\n", 3000)), expected);
}

TEST_F(ConnectionTest, BackPressureStopsCommandsButNotReading) {
  const std::string reply = StoreBig(100'000);
  ASSERT_TRUE(Send(peer_, Repeated("INCR n\r\nGET big\r\n", 10)));
  EXPECT_EQ(Count(), 3);  // The third value passes the mark of 256 KB.

  // Far more than the kernel would buffer.
  const std::string filler = PatternedBytes(2 << 20);
  EXPECT_TRUE(Send(peer_, "*2\r\n$6\r\nEXISTS\r\n" + BulkOf(filler)));
  EXPECT_EQ(Count(), 3);

  std::string expected;
  for (int i = 1; i <= 10; ++i) expected += Format(":{}\r\n{}", i, reply);
  EXPECT_TRUE(Drain(peer_) == expected + ":0\r\n");
}

TEST_F(ConnectionTest, AValueThatIsHalfSentIsNotChangedByAWrite) {
  const std::string reply = StoreBig(100'000);
  ASSERT_TRUE(Send(peer_, "GET big\r\n"));
  EXPECT_EQ(server_.Run("SETRANGE big 90000 changed"), ":100000");
  EXPECT_EQ(server_.Run("DEL big"), ":1");
  EXPECT_TRUE(Drain(peer_) == reply);
}

TEST_F(ConnectionTest, AHalfClosedClientGetsEveryReplyAndThenTheEnd) {
  const std::string reply = StoreBig(100'000);
  ASSERT_TRUE(Send(peer_, Repeated("GET big\r\n", 8) + "*1\r\n$4\r\nPI"));
  peer_.HalfClose();
  EXPECT_TRUE(Drain(peer_) == Repeated(reply, 8));
  EXPECT_TRUE(peer_.saw_end());
}

TEST_F(ConnectionTest, CommandsRunThoughTheirSenderHungUpBeforeTheyWereRead) {
  const std::string requests = Repeated("INCR n\r\n", 5000);
  ASSERT_EQ(peer_.Write(requests), requests.size());
  peer_.Close();
  Serve();
  EXPECT_EQ(Count(), 5000);
  EXPECT_EQ(connections(), 0U);
}

TEST_F(ConnectionTest, CommandsRunThoughTheirSenderHungUpWithRepliesUnread) {
  StoreBig(100'000);
  ASSERT_TRUE(Send(peer_, Repeated("GET big\r\nINCR n\r\n", 20)));
  ASSERT_LT(Count(), 20);
  peer_.Close();
  Serve();
  EXPECT_EQ(Count(), 20);
  EXPECT_EQ(connections(), 0U);
}

TEST_F(ConnectionTest, RequestsBehindABlockedOneWaitForIt) {
  EXPECT_EQ(Ask(peer_, "PING\r\nBLPOP list 0\r\nINCR n\r\n"), "+PONG\r\n");
  EXPECT_EQ(Count(), 0);
  server_.Run("RPUSH list x");
  EXPECT_EQ(Drain(peer_), "*2\r\n$4\r\nlist\r\n$1\r\nx\r\n:1\r\n");
}

TEST_F(ConnectionTest, ABlockedClientTimesOutByTheServersClock) {
  EXPECT_EQ(Ask(peer_, "BLPOP list 10\r\nPING\r\n"), "");
  server_.clock.Advance(9s);
  EXPECT_EQ(Drain(peer_), "");
  server_.clock.Advance(2s);
  EXPECT_EQ(Drain(peer_), "*-1\r\n+PONG\r\n");
}

TEST_F(ConnectionTest, ABlockedClientThatLeavesTakesNothing) {
  EXPECT_EQ(Ask(peer_, "BLPOP list 0\r\nINCR n\r\n"), "");
  peer_.Close();
  Serve();
  EXPECT_EQ(connections(), 0U);
  server_.Run("RPUSH list x");
  EXPECT_EQ(server_.Run("LLEN list"), ":1");
  EXPECT_EQ(Count(), 0);
}

TEST_F(ConnectionTest, ABlockedClientThatHalfClosesGetsItsEarlierRepliesAndTakesNothing) {
  const std::string reply = StoreBig(100'000);
  ASSERT_TRUE(Send(peer_, "GET big\r\nBLPOP list 0\r\n"));
  peer_.HalfClose();
  Serve();
  server_.Run("RPUSH list x");
  EXPECT_TRUE(Drain(peer_) == reply);
  EXPECT_TRUE(peer_.saw_end());
  EXPECT_EQ(server_.Run("LLEN list"), ":1");
}

TEST_F(ConnectionTest, APostponedRequestIsOfferedAgainAndRunsOnce) {
  server_.Run("CLIENT PAUSE 1000 WRITE");
  EXPECT_EQ(Ask(peer_, "PING\r\n\r\nINCR n\r\nGET n\r\n*1\r\n$4\r\nPI"), "+PONG\r\n");
  EXPECT_EQ(Ask(peer_, "NG\r\n"), "");
  server_.clock.Advance(2s);
  EXPECT_EQ(Drain(peer_), ":1\r\n$1\r\n1\r\n+PONG\r\n");
}

TEST_F(ConnectionTest, APostponedRequestRunsThoughItsSenderHasLeft) {
  server_.Run("CLIENT PAUSE 1000 WRITE");
  EXPECT_EQ(Ask(peer_, "INCR n\r\n"), "");
  peer_.Close();
  Serve();
  EXPECT_EQ(server_.Run("GET n"), "nil");
  server_.Run("CLIENT UNPAUSE");
  Serve();
  EXPECT_EQ(Count(), 1);
  EXPECT_EQ(connections(), 0U);
}

TEST_F(ConnectionTest, AProtocolErrorFollowsTheRepliesToGoodRequestsAndCloses) {
  EXPECT_EQ(Ask(peer_, "INCR n\r\nINCR n\r\n*1\r\n$x\r\nINCR n\r\n"),
            ":1\r\n:2\r\n-ERR Protocol error: invalid bulk length\r\n");
  EXPECT_TRUE(peer_.saw_end());
  EXPECT_EQ(Count(), 2);
}

TEST_F(ConnectionTest, ARequestPipelinedAfterAuthHasTheLimitsOfAUser) {
  server_.Run("CONFIG SET requirepass secret");
  TestSocket stranger = Connect();
  EXPECT_EQ(Ask(stranger, "AUTH secret\r\n*21\r\n$6\r\nEXISTS\r\n" + Repeated(BulkOf("k"), 20)),
            "+OK\r\n:0\r\n");
}

TEST_F(ConnectionTest, NothingRunsAfterQuit) {
  EXPECT_EQ(Ask(peer_, "QUIT\r\nINCR n\r\n"), "+OK\r\n");
  EXPECT_TRUE(peer_.saw_end());
  EXPECT_EQ(Count(), 0);
}

TEST_F(ConnectionTest, TheQueryBufferLimitAllowsARequestOfItsSizeAndNoMore) {
  constexpr size_t kLimit = 1 << 20;
  server_.config.client_query_buffer_limit = kLimit;
  const auto set_of_size = [](std::string_view key, size_t size) {
    constexpr size_t kFraming = std::string_view("$1234567\r\n\r\n").size();
    const std::string head = "*3\r\n$3\r\nSET\r\n" + BulkOf(key);
    return head + BulkOf(std::string(size - head.size() - kFraming, 'v'));
  };
  EXPECT_EQ(Ask(peer_, set_of_size("fits", kLimit)), "+OK\r\n");
  Send(peer_, set_of_size("long", kLimit + 1));
  EXPECT_EQ(connections(), 0U);
  EXPECT_EQ(server_.Run("EXISTS long"), ":0");
  EXPECT_EQ(server_.env.stats.query_buffer_disconnections, 1U);
}

TEST_F(ConnectionTest, TheQueryBufferLimitCountsRequestsThatWait) {
  server_.config.client_query_buffer_limit = 1 << 20;
  EXPECT_EQ(Ask(peer_, "BLPOP list 0\r\n"), "");
  EXPECT_FALSE(Send(peer_, Repeated("PING\r\n", 400'000)));
  EXPECT_EQ(connections(), 0U);
  EXPECT_EQ(server_.env.stats.query_buffer_disconnections, 1U);
}

TEST_F(ConnectionTest, ALongPipelineDoesNotHoldUpAnotherClient) {
  TestSocket other = Connect();
  peer_.Write(Repeated("INCR n\r\n", 2000));
  other.Write("PING\r\n");
  reactor_.RunOnce(false);
  EXPECT_EQ(other.Read(), "+PONG\r\n");
  EXPECT_EQ(Count(), 256);
}

TEST_F(ConnectionTest, TwoLongPipelinesAdvanceEqually) {
  TestSocket other = Connect();
  peer_.Write(Repeated("INCR a\r\n", 2000));
  other.Write(Repeated("INCR b\r\n", 2000));
  for (int round = 1; round <= 3; ++round) {
    reactor_.RunOnce(false);
    EXPECT_EQ(server_.Run("MGET a b"), Format("[{0} {0}]", 256 * round));
  }
}

TEST_F(ConnectionTest, SlowCommandsEndAClientsShareOfATurnEarly) {
  TestSocket other = Connect();
  server_.clock.set_cost_of_work(1ms);
  peer_.Write(Repeated("INCR n\r\n", 3));
  other.Write("PING\r\n");
  reactor_.RunOnce(false);
  EXPECT_EQ(peer_.Read(), ":1\r\n");
  EXPECT_EQ(other.Read(), "+PONG\r\n");
  EXPECT_EQ(Drain(peer_), ":2\r\n:3\r\n");
}

TEST_F(ConnectionTest, BlankLinesUseUpAClientsShareOfATurn) {
  peer_.Write(Repeated("\r\n", 1000) + "PING\r\n");
  reactor_.RunOnce(false);
  EXPECT_EQ(peer_.Read(), "");
  EXPECT_EQ(Drain(peer_), "+PONG\r\n");
}

}  // namespace
}  // namespace ebb
