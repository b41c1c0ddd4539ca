#include "replication/replica_filter.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "resp/resp_writer.h"
#include "server/test_server.h"

namespace ebb {
namespace {

// Feeds the command a byte at a time.
bool Passes(PeerKind kind, const std::vector<std::string_view>& words) {
  Buffer request;
  AppendRequest(request, words);
  ReplicaFilter filter(kind, SharedCommands());
  Buffer out;
  for (const char& byte : request.view()) {
    EXPECT_TRUE(out.empty());
    if (!filter.Pass({&byte, 1}, out)) return false;
  }
  return out.view() == request.view();
}

TEST(ReplicaFilter, PassesOnlyWhatTheReplicaKnows) {
  EXPECT_TRUE(Passes(PeerKind::kValkey, {"sEt", "k", "v", "PXAT", "1"}));
  EXPECT_TRUE(Passes(PeerKind::kRedis, {"XDELEX", "k", "IDS", "1", "1-1"}));
  EXPECT_FALSE(Passes(PeerKind::kValkey, {"XDELEX", "k", "IDS", "1", "1-1"}));
  EXPECT_FALSE(Passes(PeerKind::kRedis, {"BF.ADD", "k", "v"}));
}

TEST(ReplicaFilter, KnowsTheOptionsThatValkeyLacks) {
  EXPECT_TRUE(Passes(PeerKind::kValkey, {"BITOP", "xor", "k", "a"}));
  EXPECT_FALSE(Passes(PeerKind::kValkey, {"BITOP", "DIFF", "k", "a", "b"}));
  EXPECT_FALSE(Passes(PeerKind::kValkey, {"ZUNIONSTORE", "k", "1", "a", "AGGREGATE", "COUNT"}));
  EXPECT_FALSE(Passes(PeerKind::kValkey, {"XTRIM", "k", "MAXLEN", "1", "DELREF"}));
}

TEST(ReplicaFilter, ALockBecomesASetOnlyIfThatKeepsTheOffsets) {
  Buffer lock;
  AppendRequest(lock, std::vector<std::string_view>{"LOCK", "k", "ann", "1800000000000", "TOKEN",
                                                    "1800000000000000"});
  Buffer out;
  ASSERT_TRUE(ReplicaFilter(PeerKind::kValkey, SharedCommands()).Pass(lock.view(), out));
  RequestWords words;
  EXPECT_EQ(RequestParser().Parse(out.view(), {}, words).value(), lock.size());
  EXPECT_EQ(words.views.front(), "SET");
  EXPECT_EQ(words.views.back(), "1800000000000");

  AppendRequest(lock, std::vector<std::string_view>{"LOCK", "k", "ann", "1", "TOKEN", "1"});
  EXPECT_FALSE(ReplicaFilter(PeerKind::kValkey, SharedCommands()).Pass(lock.view(), out));
}

TEST(ReplicaFilter, AChangeOfRulesBecomesAReadOfTheSameLength) {
  Buffer out;
  ASSERT_TRUE(ReplicaFilter(PeerKind::kValkey, SharedCommands())
                  .Pass("*3\r\n$4\r\nrule\r\n$3\r\nDEL\r\n$0\r\n\r\n", out));
  EXPECT_EQ(out.view(), "*3\r\n$4\r\nMGET\r\n$3\r\nDEL\r\n$0\r\n\r\n");
}

TEST(ReplicaFilter, JudgesARestoreByItsPayload) {
  using namespace std::string_literals;
  EXPECT_TRUE(Passes(PeerKind::kValkey, {"RESTORE", "k", "0", "value\x0b\0checksum"s}));
  EXPECT_FALSE(Passes(PeerKind::kValkey, {"RESTORE", "k", "0", "value\x0c\0checksum"s}));
  EXPECT_FALSE(Passes(PeerKind::kRedis, {"RESTORE", "k", "0", "value\x01\xeb!checksu"s}));
}

}  // namespace
}  // namespace ebb
