#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view kBlessed = "[NO-EVICT]";

class Bless : public testing::Test, public TestServer {
 protected:
  using TestServer::Run;

  std::string Put(const std::string& key) { return RunWords({"SET", key, std::string(100, 'v')}); }
  void PutBlessed(const std::string& key) {
    Put(key);
    ASSERT_EQ(RunWords({"BLESS", "SET", key, "NO-EVICT"}), ":1");
  }
  size_t blessed_in(size_t db) { return partition.keyspace.db(db).blessings().size(); }
};

TEST_F(Bless, OnlyAChangeCountsAndIsJournalled) {
  Run("SET k v");
  TakeJournal();
  EXPECT_EQ(Run("BLESS GET k"), "[]");
  EXPECT_EQ(Run("BLESS CLEAR k NO-EVICT"), ":0");
  EXPECT_EQ(Run("BLESS SET k no-evict"), ":1");
  EXPECT_EQ(Run("BLESS SET k NO-EVICT"), ":0");
  EXPECT_EQ(Run("BLESS GET k"), kBlessed);
  EXPECT_THAT(Run("INFO stats"), HasSubstr("blessed_keys:1\r\n"));
  EXPECT_EQ(Run("BLESS CLEAR k NO-EVICT"), ":1");
  EXPECT_EQ(TakeJournal(), "BLESS SET k no-evict; BLESS CLEAR k NO-EVICT");
  EXPECT_EQ(Run("BLESS SET k NONE"), "-ERR syntax error");
  EXPECT_EQ(Run("BLESS SET missing NO-EVICT"), "-ERR no such key");
  EXPECT_EQ(Run("BLESS GET missing"), "-ERR no such key");
}

TEST_F(Bless, ABlessingOutlastsANewValue) {
  Run("SADD other a");
  PutBlessed("k");
  const std::string payload = Run("DUMP other");
  const std::vector<std::vector<std::string>> writes = {
      {"SET", "k", "w"}, {"SUNIONSTORE", "k", "other"}, {"RESTORE", "k", "0", payload, "REPLACE"}};
  for (const auto& write : writes) {
    EXPECT_THAT(RunWords(write), testing::Not(StartsWith("-")));
    EXPECT_EQ(Run("BLESS GET k"), kBlessed) << write[0];
  }
}

TEST_F(Bless, AStoreThatIsJournalledAsItsResultJournalsTheBlessingToo) {
  Run("ZADD z 1 a");
  PutBlessed("k");
  TakeJournal();
  Run("ZUNIONSTORE k 1 z WEIGHTS 0x10");
  EXPECT_EQ(TakeJournal(), "MULTI; DEL k; ZADD k 16 a; BLESS SET k NO-EVICT; EXEC");
  Run("RPUSH l 0x10");
  TakeJournal();
  Run("SORT l STORE k");
  EXPECT_EQ(TakeJournal(), "MULTI; DEL k; RPUSH k 0x10; BLESS SET k NO-EVICT; EXEC");
}

TEST_F(Bless, ABlessingEndsWithItsKeyHoweverThatGoes) {
  const size_t empty = partition.storage.used_bytes();
  for (const char* end : {"DEL k", "HDEL k f", "PEXPIRE k 5", "HPEXPIRE k 5 FIELDS 1 f", "FLUSHDB",
                          "SUNIONSTORE k nothing"}) {
    Run("HSET k f v");
    Run("BLESS SET k NO-EVICT");
    Run(end);
    Advance(10ms);
    EXPECT_EQ(blessed_in(0), 0) << end;
  }
  Run("FLUSHALL");
  RunDueWork();
  EXPECT_EQ(partition.storage.used_bytes(), empty);
}

TEST_F(Bless, AKeyThatIsMovedOrCopiedBringsItsBlessingOrItsLackOfOne) {
  PutBlessed("a");
  Run("RENAME a b");
  Run("COPY b c");
  Run("COPY b d");
  Run("MOVE b 1");
  EXPECT_EQ(blessed_in(0), 2);
  Put("plain");
  Run("COPY plain c REPLACE");
  Run("RENAME plain d");
  EXPECT_EQ(blessed_in(0), 0);
  Run("SWAPDB 0 1");
  EXPECT_EQ(Run("BLESS GET b"), kBlessed);
  EXPECT_EQ(blessed_in(1), 0);
}

TEST_F(Bless, ALockThatIsBlessedIsStillALock) {
  const std::string token = Run("LOCK job ann 1000");
  EXPECT_EQ(Run("BLESS SET job NO-EVICT"), ":1");
  EXPECT_EQ(Run("LOCK job ann 1000"), token);
}

TEST_F(Bless, NoPolicyEvictsABlessedKey) {
  using enum EvictionPolicy;
  config.maxmemory = 128 << 10;
  for (const EvictionPolicy policy : {kAllKeysAdaptive, kAllKeysLru, kAllKeysRandom}) {
    config.maxmemory_policy = policy;
    Run("FLUSHALL");
    for (int i = 0; i < 200; ++i) PutBlessed(Format("kept{}", i));
    for (int i = 0; i < 3000; ++i) ASSERT_EQ(Put(Format("passing{}", i)), "+OK");
    EXPECT_LT(partition.keyspace.key_count(), 2000);
    for (int i = 0; i < 200; ++i) ASSERT_EQ(Run(Format("BLESS GET kept{}", i)), kBlessed);
  }
}

TEST_F(Bless, WhenAllAreBlessedWritesFailUntilSomeAreCleared) {
  for (int i = 0; i < 500; ++i) PutBlessed(Format("k{}", i));
  config.maxmemory_policy = EvictionPolicy::kAllKeysLru;
  config.maxmemory = static_cast<int64_t>(partition.storage.used_bytes()) - 1000;
  EXPECT_THAT(Put("more"), StartsWith("-OOM"));
  EXPECT_EQ(Run("BLESS CLEAR k7 NO-EVICT"), ":1");
  for (int i = 8; i < 30; ++i) Run(Format("BLESS CLEAR k{} NO-EVICT", i));
  EXPECT_EQ(Put("more"), "+OK");
  EXPECT_EQ(blessed_in(0), 477);
}

TEST_F(Bless, AScanFindsEachLiveBlessedKeyInSteps) {
  EXPECT_EQ(Run("BLESS SCAN 9 NO-EVICT"), "[0 []]");
  Put("plain");
  std::set<std::string> wanted;
  for (int i = 0; i < 100; ++i) PutBlessed(*wanted.insert(Format("k{}", i)).first);
  PutBlessed("due");
  Run("PEXPIRE due 5");
  clock.Advance(10ms);

  std::set<std::string> found;
  int steps = 0;
  for (std::string cursor; cursor != "0"; ++steps) {
    std::string reply = Run(Format("BLESS SCAN {} NO-EVICT COUNT 10", steps == 0 ? "0" : cursor));
    std::erase_if(reply, [](char letter) { return letter == '[' || letter == ']'; });
    std::istringstream words(reply);
    words >> cursor;
    for (std::string name; words >> name;) found.insert(name);
  }
  EXPECT_EQ(found, wanted);
  EXPECT_GT(steps, 3);
  EXPECT_EQ(Run("BLESS SCAN 0 NO-EVICT MATCH k"), "-ERR syntax error");
  EXPECT_THAT(Run("BLESS SCAN 0 NO-EVICT COUNT 0"), StartsWith("-ERR value is out of range"));
}

}  // namespace
}  // namespace ebb
