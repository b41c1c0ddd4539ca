#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <utility>

#include "persist/rdb/snapshot.h"
#include "server/test_server.h"
#include "types/members/members.h"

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

class DueMembersOnAReplica : public testing::Test {
 protected:
  DueMembersOnAReplica() {
    ebb_.config.enable_debug_command = Audience::kLocal;
    ebb_.Run("SADD s live");
    ebb_.Run("SADDEX s PX 5 MEMBERS 2 due also");
    whole_ = ebb_.Run("DEBUG DIGEST");
    ebb_.state.role.is_replica = true;
    primary_.client().flags.Set(ClientFlag::kReplaying);
    ebb_.Advance(10ms);
    EXPECT_EQ(ebb_.Run("SCARD s"), ":1");
  }

  size_t MembersInPlace() {
    const Db& db = ebb_.partition.keyspace.db(0);
    return Members(db.table().Get(ebb_.partition.storage.hash("s"))).size();
  }

  TestServer ebb_;
  TestClient& primary_ = ebb_.Connect();
  std::string whole_;
};

TEST_F(DueMembersOnAReplica, StayAsideFromOneReadToTheNext) {
  primary_.Run("SET other 1");
  for (const char* line : {"SMEMBERS s", "EXISTS s", "TYPE s", "TTL s", "SISMEMBER s due"}) {
    ebb_.Run(line);
    EXPECT_EQ(MembersInPlace(), 1) << line;
  }
}

TEST_F(DueMembersOnAReplica, AreThereForThePrimaryToRead) {
  primary_.Run("SUNIONSTORE copy s");
  EXPECT_EQ(ebb_.Run("SCARD copy"), ":3");
}

TEST_F(DueMembersOnAReplica, AreThereForThePrimaryToRemove) {
  primary_.Run("SREM s due");
  EXPECT_EQ(MembersInPlace(), 2);
}

TEST_F(DueMembersOnAReplica, AreInTheDigest) {
  EXPECT_EQ(ebb_.Run("DEBUG DIGEST"), whole_);
  primary_.Run("SREM s due");
  EXPECT_NE(ebb_.Run("DEBUG DIGEST"), whole_);
}

TEST_F(DueMembersOnAReplica, AreInASnapshot) {
  std::string file;
  const auto keep = [&](std::string_view bytes) { return file += bytes, true; };
  ASSERT_TRUE(rdb::WriteSnapshot(ebb_.partition.keyspace, {}, {}, keep, rdb::Scope::kEverything));
  EXPECT_TRUE(file.contains("also"));
}

TEST_F(DueMembersOnAReplica, LiveAgainIfTheClockGoesBack) {
  ebb_.clock.JumpWall(-10ms);
  EXPECT_EQ(ebb_.Run("SCARD s"), ":3");
}

}  // namespace
}  // namespace ebb
