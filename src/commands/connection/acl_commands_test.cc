#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "acl/access_control.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kNoKey[] = "-NOPERM No permissions to access a key";
constexpr char kNoChannel[] = "-NOPERM No permissions to access a channel";

// The shortest request that names a key, if the command takes any. Each argument is "1".
std::vector<std::string> RequestFor(const Command& command) {
  const size_t bar = command.name.find('|');
  std::vector<std::string> words = {std::string(command.name.substr(0, bar))};
  if (bar != std::string_view::npos) words.emplace_back(command.name.substr(bar + 1));
  const int past_keys = 1 + std::max(command.keys[0].first, command.keys[1].first);
  words.resize(std::max(std::abs(command.arity), past_keys), "1");
  if (command.name.starts_with("xread")) words[words.size() - 3] = "STREAMS";
  return words;
}

class AclTest : public ::testing::Test {
 protected:
  // A new client, of a user who has just been given the rules.
  TestClient& As(const std::string& name, const std::string& rules) {
    EXPECT_EQ(ebb_.Run("ACL SETUSER " + name + " on >pw " + rules), "+OK");
    TestClient& client = ebb_.Connect();
    EXPECT_EQ(client.Run("AUTH " + name + " pw"), "+OK");
    return client;
  }

  // Every row that can run, but for those that anybody may.
  std::vector<const Command*> GuardedRows() const {
    const std::set<std::string_view> open = {"auth", "hello", "quit", "reset"};
    std::vector<const Command*> rows;
    for (const Command& command : ebb_.env.commands.rows()) {
      if (command.run && !open.contains(command.name)) rows.push_back(&command);
    }
    EXPECT_GT(rows.size(), 300);
    return rows;
  }

  static bool IsClosed(TestClient& client) { return client.client().Is(ClientFlag::kCloseNow); }

  TestServer ebb_;
};

TEST_F(AclTest, EveryCommandIsRefusedBeforeAuth) {
  ebb_.Run("CONFIG SET requirepass secret");
  TestClient& stranger = ebb_.Connect();
  for (const Command* command : GuardedRows()) {
    EXPECT_THAT(stranger.RunWords(RequestFor(*command)),
                AllOf(StartsWith("-"), EndsWith("NOAUTH Authentication required.")))
        << command->name;
  }
}

TEST_F(AclTest, EveryCommandIsRefusedWithoutPermissionWhereverItComesFrom) {
  TestClient& user = As("u", "~* &*");
  for (const Command* command : GuardedRows()) {
    const std::string name(command->name);
    const std::string refusal = "User u has no permissions to run the '" + name + "' command";
    std::vector<std::string> request = RequestFor(*command);
    ebb_.Run("ACL SETUSER u +@all -" + name);
    EXPECT_THAT(user.RunWords(request), AllOf(StartsWith("-"), EndsWith("NOPERM " + refusal)));

    if (!command->flags.HasAny(kNeverQueued | kNoMulti)) {
      ebb_.Run("ACL SETUSER u +@all");
      user.Run("MULTI");
      ASSERT_EQ(user.RunWords(request), "+QUEUED") << name;
      ebb_.Run("ACL SETUSER u -" + name);
      EXPECT_THAT(user.Run("EXEC"), StartsWith("[-NOPERM ACLs rules changed")) << name;
    }
    if (!command->flags.HasAny(kNoScript)) {
      request.insert(request.begin(), {"EVAL", "return redis.pcall(unpack(ARGV))", "0"});
      EXPECT_EQ(user.RunWords(request), "-ERR ACL failure in script: " + refusal);
    }
  }
}

TEST_F(AclTest, EveryCommandWhoseSyntaxStartsWithAKeyNeedsPermissionForIt) {
  TestClient& keyless = As("keyless", "+@all");
  for (const Command* command : GuardedRows()) {
    const std::string_view first = command->syntax.substr(0, command->syntax.find(' '));
    if (first == "key" || first == "numkeys" || first == "source" || first == "destination") {
      EXPECT_EQ(keyless.RunWords(RequestFor(*command)), kNoKey) << command->name;
    }
  }
}

TEST_F(AclTest, EveryWriteToAKeyNeedsTheRightToWrite) {
  TestClient& reader = As("reader", "+@all %R~*");
  // Without their options these only read. So does PFDEBUG, to Redis, though it may repack.
  const std::set<std::string_view> reading = {"bitfield", "georadius", "georadiusbymember",
                                              "pfdebug", "sort"};
  for (const Command* command : GuardedRows()) {
    if (command->flags.HasAny(kWrite) && command->keys[0].first != 0 &&
        !reading.contains(command->name)) {
      EXPECT_EQ(reader.RunWords(RequestFor(*command)), kNoKey) << command->name;
    }
  }
}

TEST_F(AclTest, AConditionOnTheValueNeedsTheRightToRead) {
  TestClient& writer = As("writer", "+@all %W~*");
  EXPECT_EQ(writer.Run("SET k new IFEQ guess"), kNoKey);
  EXPECT_EQ(writer.Run("DELEX k IFEQ guess"), kNoKey);
  EXPECT_EQ(writer.Run("DELEX k"), ":0");
  EXPECT_EQ(writer.Run("COMMAND GETKEYSANDFLAGS SET k new IFEQ guess"), "[[k [+RW +update]]]");
}

TEST_F(AclTest, EbbsOwnCommandsFallInTheCategoriesOfTheirKind) {
  TestClient& app = As("app", "~* +@all -@admin");
  for (const char* line : {"RULE SET a TTL 1s", "RULE DEL a", "RULE LIST", "RULE MATCH a"})
    EXPECT_THAT(app.Run(line), StartsWith("-NOPERM"));
  TestClient& reader = As("reader", "~* +@read");
  EXPECT_EQ(reader.Run("STTL s MEMBERS 1 a"), "[:-2]");
  for (const char* line : {"LOCK k me 10", "GETLEASE k 10", "SEXPIRE s 1 MEMBERS 1 a"})
    EXPECT_THAT(reader.Run(line), StartsWith("-NOPERM"));
}

TEST_F(AclTest, AFaultyRuleUndoesThoseBeforeIt) {
  TestClient& user = As("u", "+get ~a");
  EXPECT_EQ(ebb_.Run("ACL SETUSER u +set ~b nonsense"),
            "-ERR Error in ACL SETUSER modifier 'nonsense': Syntax error");
  EXPECT_EQ(user.Run("GET b"), kNoKey);
  ebb_.Run("ACL SETUSER new on +nonsense");
  EXPECT_EQ(ebb_.Run("ACL USERS"), "[default u]");
}

TEST_F(AclTest, WhatAFileCouldNotHoldIsRefused) {
  for (const char* words : {"''", "'a b'", R"("a\nb")", R"("a\x00")", "u '+select|0 +@all'",
                            R"(u "~a\nuser")", "u '(~a) +get)'"}) {
    EXPECT_THAT(ebb_.Run(std::string("ACL SETUSER ") + words), StartsWith("-ERR")) << words;
  }
  EXPECT_EQ(ebb_.Run("ACL USERS"), "[default]");
}

TEST_F(AclTest, OneSelectorMustAllowAllOfARequest) {
  TestClient& user = As("u", "+mget ~a* (+mget ~b*) (+set %W~c)");
  EXPECT_EQ(user.Run("MGET b1 b2"), "[nil nil]");
  EXPECT_EQ(user.Run("MGET a1 b1"), kNoKey);
  EXPECT_EQ(user.Run("SET c 1"), "+OK");
  EXPECT_EQ(user.Run("SET c 1 GET"), kNoKey);
}

TEST_F(AclTest, AChangeToAUserAppliesToItsClientsAtOnce) {
  TestClient& user = As("u", "~* &* +@all");
  ebb_.Run("ACL SETUSER u resetkeys");
  EXPECT_EQ(user.Run("GET k"), kNoKey);
  ebb_.Run("ACL SETUSER u allkeys");
  EXPECT_EQ(user.Run("GET k"), "nil");

  TestClient& anonymous = ebb_.Connect();
  user.Run("ACL SETUSER default -get");
  EXPECT_THAT(anonymous.Run("GET k"), StartsWith("-NOPERM"));
  user.Run("RESET");
  EXPECT_THAT(user.Run("GET k"), StartsWith("-NOPERM"));
}

TEST_F(AclTest, ABlockedCommandIsCheckedAgainBeforeItTakesAnything) {
  TestClient& demoted = As("u", "+@all ~q");
  TestClient& next = ebb_.Connect();
  demoted.Run("BLPOP q 0");
  next.Run("BLPOP q 0");
  ebb_.Run("ACL SETUSER u resetkeys");
  ebb_.Run("RPUSH q job");
  EXPECT_EQ(demoted.Read(), kNoKey);
  EXPECT_EQ(next.Read(), "[q job]");
  EXPECT_EQ(demoted.Run("PING"), "+PONG");
  EXPECT_THAT(ebb_.Run("INFO commandstats"),
              testing::ContainsRegex("blpop:calls=1,[^ ]*,rejected_calls=1,failed_calls=0"));
}

TEST_F(AclTest, OnlySubscribersThatLoseAChannelAreClosed) {
  TestClient& keeps = As("u", "+@all &a* &b");
  TestClient& loses = As("u", "");
  TestClient& loses_pattern = As("u", "");
  keeps.Run("SUBSCRIBE a1");
  loses.Run("SSUBSCRIBE a1 b");
  EXPECT_EQ(loses_pattern.Run("PSUBSCRIBE a1*"), kNoChannel);
  loses_pattern.Run("PSUBSCRIBE a*");
  ebb_.Run("ACL SETUSER u resetchannels &a?");
  EXPECT_FALSE(IsClosed(keeps));
  EXPECT_TRUE(IsClosed(loses));
  EXPECT_TRUE(IsClosed(loses_pattern));
}

TEST_F(AclTest, DeletingAUserClosesItsClientsAndEndsItsRights) {
  TestClient& user = As("u", "~* &* +@all");
  TestClient& twin = As("u", "");
  for (const char* line : {"MULTI", "ACL DELUSER u", "SET k v"}) user.Run(line);
  EXPECT_THAT(user.Run("EXEC"), StartsWith("[:1 -NOPERM"));
  EXPECT_TRUE(user.client().Is(ClientFlag::kCloseAfterReply));
  EXPECT_TRUE(IsClosed(twin));
  EXPECT_EQ(ebb_.Run("EXISTS k"), ":0");
}

TEST_F(AclTest, ClientListNamesAndClientKillPicksUsers) {
  TestClient& user = As("u", "");
  TestClient& other = ebb_.Connect();
  EXPECT_THAT(ebb_.Run("CLIENT LIST ID 2"), HasSubstr(" user=u "));
  EXPECT_EQ(ebb_.Run("CLIENT KILL USER u"), ":1");
  EXPECT_TRUE(IsClosed(user));
  EXPECT_FALSE(IsClosed(other));
}

TEST_F(AclTest, TheLogCountsRepeatsForAMinuteAndKeepsToItsLength) {
  TestClient& user = As("u", "+get");
  for (const char* line : {"GET a", "AUTH u wrong", "GET a"}) user.Run(line);
  ebb_.Advance(61s);
  EXPECT_THAT(ebb_.Run("ACL LOG 1"),
              StartsWith("[[count :2 reason key context toplevel object a username u "
                         "age-seconds 61 client-info id=2 "));
  user.Run("GET a");
  EXPECT_THAT(ebb_.Run("ACL LOG 1"), AllOf(HasSubstr("count :1"), HasSubstr("entry-id :2")));
  EXPECT_THAT(ebb_.Run("INFO stats"), AllOf(HasSubstr("acl_access_denied_key:3\r"),
                                            HasSubstr("acl_access_denied_auth:1\r")));
  ebb_.Run("CONFIG SET acllog-max-len 2");
  user.Run("GET b");
  EXPECT_THAT(ebb_.Run("ACL LOG"), AllOf(HasSubstr("entry-id :2"), Not(HasSubstr("AUTH"))));
}

TEST_F(AclTest, PasswordsStayOutOfTheSlowLogAndTheListings) {
  ebb_.Run("CONFIG SET slowlog-log-slower-than 0");
  for (const char* line : {"ACL SETUSER u on >hush", "ACL DRYRUN u AUTH hush", "AUTH u hush2"})
    ebb_.Run(line);
  EXPECT_THAT(ebb_.Run("SLOWLOG GET"), AllOf(HasSubstr("SETUSER"), Not(HasSubstr("hush"))));
  for (const char* line : {"ACL LIST", "ACL GETUSER u", "ACL LOG"})
    EXPECT_THAT(ebb_.Run(line), Not(HasSubstr("hush")));
}

TEST_F(AclTest, ACallerThatIsNoClientIsJudgedAsOneWouldBe) {
  const auto allows = [&](std::optional<Credentials> credentials) {
    constexpr std::string_view kInfo[] = {"INFO"};
    return ebb_.acl.WouldAllow(credentials, kInfo, "a test");
  };
  EXPECT_TRUE(allows(std::nullopt));
  ebb_.Run("ACL SETUSER watcher on >pw +info");
  ebb_.Run("ACL SETUSER app on >pw +get");
  ebb_.Run("CONFIG SET requirepass secret");
  EXPECT_FALSE(allows(std::nullopt));
  EXPECT_FALSE(allows(Credentials{.password = "pw"}));
  EXPECT_TRUE(allows(Credentials{.password = "secret"}));
  EXPECT_TRUE(allows(Credentials{"watcher", "pw"}));
  EXPECT_FALSE(allows(Credentials{"app", "pw"}));
  ebb_.Run("ACL SETUSER watcher off");
  EXPECT_FALSE(allows(Credentials{"watcher", "pw"}));
}

}  // namespace
}  // namespace ebb
