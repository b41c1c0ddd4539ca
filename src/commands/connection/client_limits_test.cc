#include <gtest/gtest.h>

#include "server/test_server.h"
#include "sessions/client_limits.h"

namespace ebb {
namespace {

bool IsClosed(TestClient& client) { return client.client().Is(ClientFlag::kCloseNow); }

TEST(ClientLimits, WithNoLimitSetAReplyStillEndsAtAGigabyte) {
  TestServer ebb;
  TestClient& greedy = ebb.Connect();
  EXPECT_TRUE(ebb.sessions.limits.AdmitOutput(greedy.client(), 1 << 30));
  EXPECT_FALSE(ebb.sessions.limits.AdmitOutput(greedy.client(), (1 << 30) + 1));
  EXPECT_TRUE(IsClosed(greedy));
}

TEST(ClientLimits, TheSoftLimitClosesOnlyAClientThatStaysOverIt) {
  TestServer ebb;
  ebb.Run("CONFIG SET client-output-buffer-limit 'pubsub 0 1000 3'");
  TestClient& stuck = ebb.Connect();
  TestClient& slow = ebb.Connect();
  for (TestClient* client : {&stuck, &slow}) client->Run("SUBSCRIBE news");
  for (int second = 0; second < 5; ++second) {
    EXPECT_FALSE(IsClosed(stuck));
    ebb.RunWords({"PUBLISH", "news", std::string(2000, 'x')});
    ebb.Advance(500ms);
    slow.Read();
    ebb.Advance(500ms);
  }
  EXPECT_TRUE(IsClosed(stuck));
  EXPECT_FALSE(IsClosed(slow));
}

TEST(ClientLimits, TheLargestClientsGoFirstUnlessExempt) {
  TestServer ebb;
  const auto queue = [&](size_t bytes, const char* exempt) -> TestClient& {
    TestClient& client = ebb.Connect();
    client.RunWords({"CLIENT", "NO-EVICT", exempt});
    client.Run("MULTI");
    client.RunWords({"SET", "a", std::string(bytes, 'x')});
    return client;
  };
  TestClient& small = queue(100'000, "OFF");
  TestClient& large = queue(150'000, "OFF");
  TestClient& exempt = queue(300'000, "ON");
  ebb.Run("CONFIG SET maxmemory-clients 200000");
  ebb.Advance(100ms);
  EXPECT_FALSE(IsClosed(small));
  EXPECT_TRUE(IsClosed(large));
  EXPECT_FALSE(IsClosed(exempt));
}

TEST(ClientLimits, TimeoutSparesThoseThatWaitByDesign) {
  TestServer ebb;
  ebb.config.timeout = 2;
  TestClient& idle = ebb.Connect();
  TestClient& subscriber = ebb.Connect();
  TestClient& blocked = ebb.Connect();
  subscriber.Run("SUBSCRIBE news");
  blocked.Run("BLPOP jobs 3");
  ebb.Advance(2s);
  EXPECT_FALSE(IsClosed(idle));
  ebb.Advance(1s);
  ebb.Advance(1s);
  EXPECT_TRUE(IsClosed(idle));
  EXPECT_FALSE(IsClosed(subscriber));
  EXPECT_FALSE(IsClosed(blocked));
}

}  // namespace
}  // namespace ebb
