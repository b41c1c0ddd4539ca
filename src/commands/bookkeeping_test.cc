// What commands leave beside their replies: records in the journal, events and counts.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "server/test_server.h"

namespace ebb {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;

class Bookkeeping : public testing::Test, protected TestServer {
 protected:
  using TestServer::Run;

  void RunAll(std::initializer_list<std::string_view> lines) {
    for (const std::string_view line : lines) Run(line);
  }
  void Repeat(int times, std::string_view command) {
    ASSERT_EQ(RunWords({"EVAL",
                        "for i = 1, " + std::to_string(times) + " do redis.call(" +
                            std::string(command) + ") end",
                        "0"}),
              "nil");
  }
  uint64_t ChangesBy(std::string_view line) {
    const uint64_t before = partition.changes();
    Run(line);
    return partition.changes() - before;
  }
};

TEST_F(Bookkeeping, ATransactionSelectsItsDatabaseAfterItBegins) {
  RunAll({"SELECT 3", "MULTI", "SET a 1", "SET b 2", "EXEC"});
  EXPECT_EQ(TakeJournal(), "MULTI; SELECT 3; SET a 1; SET b 2; EXEC");
}

TEST_F(Bookkeeping, LazyFreeSettingsAreHandedOnAsUnlink) {
  Run("SET a 1 PX 5");
  TakeJournal();
  config.lazyfree_lazy_expire = true;
  Advance(6ms);
  RunAll({"SET b 1", "EXPIRE b -1", "SADD s m", "SPOP s 9"});
  EXPECT_EQ(TakeJournal(), "UNLINK a; SET b 1; UNLINK b; SADD s m; DEL s");
  config.lazyfree_lazy_server_del = true;
  RunAll({"SADD s m", "SPOP s 9", "SET c 1", "GETDEL c"});
  EXPECT_EQ(TakeJournal(), "SADD s m; UNLINK s; SET c 1; DEL c");
  RunAll({"SET d 1",
          "CONFIG SET lazyfree-lazy-eviction yes maxmemory-policy allkeys-lru maxmemory 1"});
  RunDueWork();
  EXPECT_EQ(TakeJournal(), "SET d 1; UNLINK d");
}

TEST_F(Bookkeeping, AScanReapsDueKeysOfAnyTypeOutsideATransaction) {
  Run("MSETEX 2 a 1 b 2 PX 5");
  TakeJournal();
  clock.Advance(6ms);
  EXPECT_EQ(Run("SCAN 0 TYPE list"), "[0 []]");
  EXPECT_THAT(TakeJournal(), MatchesRegex("DEL [ab]; DEL [ab]"));
}

TEST_F(Bookkeeping, AHashThatIsRefilledAsItsLastFieldDiesIsNotSaidToBeDeleted) {
  TestClient& listener = Connect();
  Run("CONFIG SET notify-keyspace-events Khg");
  RunAll({"HSETEX h PX 5 FIELDS 1 f v", "HSETEX timed PX 5 FIELDS 1 f v", "EXPIRE timed 100"});
  listener.Run("PSUBSCRIBE *");
  clock.Advance(6ms);
  EXPECT_EQ(Run("HSETEX h FNX FIELDS 1 f w"), ":1");
  EXPECT_THAT(listener.Read(), AllOf(HasSubstr(" hexpired]"), Not(HasSubstr(" del]"))));
  Run("HSETEX timed FIELDS 1 f w");  // It loses its own deadline.
  EXPECT_THAT(listener.Read(), HasSubstr(" del]"));
}

TEST_F(Bookkeeping, SavePointsCountElements) {
  EXPECT_EQ(ChangesBy("RPUSH l a b c d"), 4);
  EXPECT_EQ(ChangesBy("LPOP l 2"), 2);
  EXPECT_EQ(ChangesBy("LMOVE l m LEFT LEFT"), 1);
  EXPECT_EQ(ChangesBy("RENAME m n"), 1);
  EXPECT_EQ(ChangesBy("SADD s a b a"), 2);
  EXPECT_EQ(ChangesBy("SREM s a b absent"), 2);
  EXPECT_EQ(ChangesBy("HSET h a 1 b 2"), 2);
  EXPECT_EQ(ChangesBy("ZADD z 1 a 2 b 3 c"), 3);
  EXPECT_EQ(ChangesBy("ZPOPMIN z 2"), 2);
  EXPECT_EQ(ChangesBy("SET k v EX 10"), 1);
}

TEST_F(Bookkeeping, ExpiriesAreCountedByHowTheyCame) {
  RunAll({"SET late v PXAT 1", "SET unread v PX 5", "HSET h a 1 b 2 c 3",
          "HPEXPIREAT h 1 FIELDS 1 a", "HPEXPIRE h 5 FIELDS 1 b"});
  Advance(6ms);
  EXPECT_THAT(Run("INFO stats"),
              AllOf(HasSubstr("expired_keys:2\r"), HasSubstr("expired_keys_active:1\r"),
                    HasSubstr("expired_subkeys:2\r"), HasSubstr("expired_subkeys_active:1\r")));
}

TEST_F(Bookkeeping, SlowCommandsAreTallied) {
  EXPECT_THAT(Run("INFO all"), Not(HasSubstr("slowlog_count")));
  config.slowlog_log_slower_than = 0;
  RunAll({"PING", "PING"});
  EXPECT_THAT(Run("INFO all"),
              AllOf(HasSubstr("slowlog_commands_count:2\r"), HasSubstr(",slowlog_count=2,")));
}

TEST_F(Bookkeeping, AFlushedDatabaseCountsAsItsKeys) {
  Repeat(500, "'SET', i, 'v'");
  Run("FLUSHALL");
  EXPECT_THAT(Run("INFO memory"), HasSubstr("lazyfree_pending_objects:500\r"));
  RunDueWork();
  EXPECT_THAT(Run("INFO memory"), HasSubstr("lazyfreed_objects:500\r"));
}

TEST_F(Bookkeeping, ALongTrimIsFreedInSlices) {
  Run("CONFIG SET stream-node-max-entries 2");
  Repeat(1000, "'XADD', 's', i, 'field', 'value'");
  const size_t before = partition.storage.used_bytes();
  EXPECT_EQ(Run("XTRIM s MINID 996"), ":995");
  EXPECT_EQ(Run("XRANGE s - + COUNT 1"), "[[996-0 [field value]]]");
  EXPECT_EQ(partition.storage.freer.pending(), 1);
  RunDueWork();
  EXPECT_LT(partition.storage.used_bytes(), before / 10);
}

TEST_F(Bookkeeping, KeySizesAreGivenOnlyByName) {
  RunAll({"MSET a '' b 123 c 12", "SETRANGE d 2047 x", "SELECT 2", "RPUSH l a", "ZADD z 1 a 2 b"});
  EXPECT_THAT(Run("INFO keysizes"), EndsWith("db0_distrib_strings_sizes:0=1,2=2,2K=1\r\n"
                                             "db2_distrib_lists_items:1=1\r\n"
                                             "db2_distrib_zsets_items:2=1\r\n"));
  EXPECT_THAT(Run("INFO everything"), Not(HasSubstr("distrib")));
}

}  // namespace
}  // namespace ebb
