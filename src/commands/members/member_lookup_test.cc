#include <gtest/gtest.h>

#include <utility>

#include "server/test_server.h"

namespace ebb {
namespace {

TEST(MemberLookup, OnAReplicaPassesOverDueMembersWithoutMovingThem) {
  TestServer ebb;
  for (const char* line : {"HSET h live 1 due 2", "HPEXPIRE h 1 FIELDS 1 due", "SADD s live",
                           "SADDEX s PX 1 MEMBERS 1 due", "ZADD z 1 live 2 due",
                           "ZPEXPIRE z 1 MEMBERS 1 due", "SADDEX spent PX 1 MEMBERS 1 due"}) {
    ebb.Run(line);
  }
  ebb.state.role.is_replica = true;
  ebb.Advance(10ms);

  // Setting a packed collection's members aside would turn it into a table.
  const size_t used = ebb.partition.storage.used_bytes();
  const std::pair<const char*, const char*> reads[] = {{"HGET h live", "1"},
                                                       {"HMGET h due live", "[nil 1]"},
                                                       {"HEXISTS h due", ":0"},
                                                       {"HSTRLEN h due", ":0"},
                                                       {"HTTL h FIELDS 2 due live", "[:-2 :-1]"},
                                                       {"SISMEMBER spent due", ":0"},
                                                       {"SMISMEMBER s due live", "[:0 :1]"},
                                                       {"ZSCORE z due", "nil"},
                                                       {"ZMSCORE z due live", "[nil 1]"},
                                                       {"GEODIST z due live", "nil"}};
  for (const auto& [line, reply] : reads) {
    EXPECT_EQ(ebb.Run(line), reply) << line;
    EXPECT_EQ(ebb.partition.storage.used_bytes(), used) << line;
  }
  EXPECT_EQ(ebb.Run("HGET spent due"), "nil");
  EXPECT_EQ(ebb.Run("HLEN h"), ":1");
  EXPECT_GT(ebb.partition.storage.used_bytes(), used);
  EXPECT_EQ(ebb.Run("HMGET h due live"), "[nil 1]");
}

}  // namespace
}  // namespace ebb
