#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

TEST(Slowlog, KeepsTheNewestOfThoseThatReachTheThreshold) {
  TestServer ebb;
  ebb.Run("CONFIG SET slowlog-max-len 2");
  ebb.clock.set_cost_of_work(10ms);
  for (const char* line : {"GET a", "GET b", "GET c"}) ebb.Run(line);
  ebb.clock.set_cost_of_work(9999us);
  ebb.Run("GET d");
  EXPECT_EQ(ebb.Run("SLOWLOG LEN"), ":2");
  EXPECT_THAT(ebb.Run("SLOWLOG GET 1"), StartsWith("[[:2 :1800000000 :10000 [GET c]"));
}

TEST(Slowlog, CutsLongCommandsShort) {
  TestServer ebb;
  ebb.Run(
      "CONFIG SET slowlog-log-slower-than 0 slowlog-entry-max-argc 3 "
      "slowlog-entry-max-string-len 4");
  ebb.Run("MGET abcdef b c d");
  EXPECT_THAT(ebb.Run("SLOWLOG GET 1"),
              HasSubstr("[MGET abcd... (2 more bytes) ... (3 more arguments)]"));
}

TEST(Secrets, ReachNeitherSlowlogNorMonitor) {
  TestServer ebb;
  TestClient& monitor = ebb.Connect();
  monitor.Run("MONITOR");
  ebb.Run("CONFIG SET slowlog-log-slower-than 0");
  for (const char* line : {"AUTH hush", "AUTH a hush c", "HELLO 9 AUTH default hush",
                           "CONFIG SET hz 5 REQUIREPASS hush", "CONFIG SET requirepas hush"}) {
    ebb.Run(line);
  }
  const auto is_redacted = AllOf(HasSubstr("(redacted)"), Not(HasSubstr("hush")));
  EXPECT_THAT(ebb.Run("SLOWLOG GET"), is_redacted);
  EXPECT_THAT(monitor.Read(), is_redacted);
}

TEST(Monitor, ShowsEachCommandOnOneLineUntilReset) {
  TestServer ebb;
  TestClient& monitor = ebb.Connect();
  monitor.Run("MONITOR");
  ebb.Run("CONFIG GET hz");
  ebb.Run(R"(SET k "a\r\n\xff")");
  EXPECT_EQ(monitor.Read(), R"(+1800000000.000000 [0 ] "SET" "k" "a\r\n\xff")");
  EXPECT_EQ(monitor.Run("RESET"), "+RESET");
  ebb.Run("GET k");
  EXPECT_EQ(monitor.Read(), "");
}

TEST(Latency, KeepsTheWorstOfEachSecond) {
  TestServer ebb;
  ebb.Run("CONFIG SET latency-monitor-threshold 5");
  const auto stall = [&](Nanos length) {
    ebb.clock.set_cost_of_work(length);
    ebb.Run("KEYS *");
    ebb.clock.set_cost_of_work(0ms);
  };
  stall(9ms);
  stall(7ms);
  ebb.Advance(1s);
  stall(5ms);
  EXPECT_EQ(ebb.Run("LATENCY HISTORY command"), "[[:1800000000 :9] [:1800000001 :5]]");
  EXPECT_EQ(ebb.Run("LATENCY LATEST"), "[[command :1800000001 :5 :9]]");
  EXPECT_EQ(ebb.Run("LATENCY HISTOGRAM keys"),
            "[keys [calls :3 histogram_usec [:8388 :2 :16777 :3]]]");
  EXPECT_EQ(ebb.Run("LATENCY RESET"), ":1");
}

TEST(Info, CountsWhatHappenedUntilResetstat) {
  TestServer ebb;
  for (const char* line :
       {"SET a x PX 10", "SET b x PX 1013", "GET a", "GET c", "INCR a", "INCR"}) {
    ebb.Run(line);
  }
  ebb.Advance(13ms);
  const std::string info = ebb.Run("INFO all");
  for (const char* line :
       {"keyspace_hits:1", "keyspace_misses:1", "expired_keys:1", "expiry_lag_max_usec:3000",
        "errorstat_ERR:count=2", "db0:keys=1,expires=1,avg_ttl=1000,subexpiry=0",
        "cmdstat_incr:calls=1,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=1"}) {
    EXPECT_THAT(info, HasSubstr(std::string("\r\n") + line + "\r\n"));
  }
  ebb.Run("CONFIG RESETSTAT");
  EXPECT_THAT(ebb.Run("INFO stats commandstats"),
              AllOf(HasSubstr("expired_keys:0"), Not(HasSubstr("cmdstat_incr"))));
}

TEST(Info, GivesTheRecentRateOfCommands) {
  TestServer ebb;
  for (int tick = 0; tick < 40; ++tick) {
    if (tick >= 20) ebb.Run("PING");
    ebb.Advance(100ms);
  }
  EXPECT_THAT(ebb.Run("INFO stats"), HasSubstr("instantaneous_ops_per_sec:10\r\n"));
}

TEST(CommandDocs, TurnsSyntaxIntoArguments) {
  TestServer ebb;
  EXPECT_THAT(ebb.Run("COMMAND DOCS config|set"),
              HasSubstr("arguments [[name group type block flags [+multiple] arguments "
                        "[[name name type string] [name value type string]]]]"));
  EXPECT_THAT(ebb.Run("COMMAND DOCS client|setinfo"),
              HasSubstr("type oneof arguments [[name name type string token LIB-NAME] "));
}

TEST(CommandGetKeys, RefusesACountOfKeysThatTheWordsDoNotBearOut) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("COMMAND GETKEYS ZUNIONSTORE out 1 a"), "[out a]");
  EXPECT_EQ(ebb.Run("COMMAND GETKEYS ZUNIONSTORE out 2 a"),
            "-ERR Invalid arguments specified for command");
  EXPECT_EQ(ebb.Run("COMMAND GETKEYS EVAL script 0"), "[]");
}

TEST(Debug, IsOffByDefault) {
  TestServer ebb;
  EXPECT_THAT(ebb.Run("DEBUG SLEEP 0"), StartsWith("-ERR DEBUG command not allowed"));
  ebb.config.enable_debug_command = Audience::kLocal;
  TestClient& remote = ebb.Connect();
  remote.client().flags.Set(ClientFlag::kLocal, false);
  EXPECT_THAT(remote.Run("DEBUG SLEEP 0"), StartsWith("-ERR DEBUG command not allowed"));
  EXPECT_EQ(ebb.Run("DEBUG SLEEP 0"), "+OK");
}

}  // namespace
}  // namespace ebb
