#include <gtest/gtest.h>

#include <map>
#include <string>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

// One type's spelling of the commands that all three have.
struct Dialect {
  const char* name;
  std::string_view letter, keyword, add, count, remove;
};

class MemberExpiry : public testing::TestWithParam<Dialect> {
 protected:
  void Add(std::string_view member) {
    ebb_.Run(VFormat(GetParam().add, std::make_format_args(member)));
  }
  std::string Count() { return ebb_.Run(Format("{} k", GetParam().count)); }
  // Puts in the type's letter and keyword.
  static std::string Spell(std::string_view head, std::string_view list) {
    return Format("{}{} {} {}", GetParam().letter, head, GetParam().keyword, list);
  }
  std::string Run(std::string_view head, std::string_view list) {
    return ebb_.Run(Spell(head, list));
  }

  TestServer ebb_;
};

TEST_P(MemberExpiry, AnUnreadMemberGoesJustAfterItsDeadlineAndTheKeyWithTheLast) {
  Add("a");
  Add("b");
  ebb_.TakeJournal();
  EXPECT_EQ(Run("PEXPIRE k 100", "2 a absent"), "[:1 :-2]");
  EXPECT_EQ(ebb_.TakeJournal(), Spell("PEXPIREAT k 1800000000100", "1 a"));
  Run("EXPIRE k 1", "1 b");
  ebb_.TakeJournal();

  ebb_.Advance(100ms);
  EXPECT_EQ(ebb_.TakeJournal(), "");
  ebb_.Advance(1ms);
  EXPECT_EQ(ebb_.TakeJournal(), Format("{} k a", GetParam().remove));
  ebb_.Advance(900ms);
  EXPECT_EQ(ebb_.Run("DBSIZE"), ":0");
}

TEST_P(MemberExpiry, ConditionsAndPersistReplyForEachMember) {
  Add("a");
  Add("b");
  EXPECT_EQ(Run("EXPIRE k 100 XX", "1 a"), "[:0]");
  EXPECT_EQ(Run("PEXPIRE k 1001 NX", "1 a"), "[:1]");
  EXPECT_EQ(Run("TTL k", "3 a b c"), "[:2 :-1 :-2]");
  EXPECT_EQ(Run("EXPIRE k 100 GT", "2 a b"), "[:1 :0]");
  EXPECT_EQ(Run("PERSIST k", "3 a b c"), "[:1 :-1 :-2]");
  ebb_.TakeJournal();
  EXPECT_EQ(Run("EXPIRE k 0", "3 a a b"), "[:2 :-2 :2]");
  EXPECT_EQ(ebb_.TakeJournal(), Format("{} k a b", GetParam().remove));
  EXPECT_EQ(ebb_.Run("EXISTS k"), ":0");
}

TEST_P(MemberExpiry, DeadlinesFollowARenameAndACopy) {
  Add("a");
  Run("PEXPIRE k 10", "1 a");
  ebb_.Run("RENAME k moved");
  ebb_.Run("COPY moved copied");
  EXPECT_EQ(ebb_.Run("DBSIZE"), ":2");
  ebb_.Advance(11ms);
  EXPECT_EQ(ebb_.Run("DBSIZE"), ":0");
}

TEST_P(MemberExpiry, AReplicaHidesDeadMembersButKeepsThemForItsPrimary) {
  Add("a");
  Add("b");
  Run("PEXPIRE k 10", "1 a");
  Run("PEXPIRE k 20", "1 b");
  ebb_.TakeJournal();
  ebb_.state.role.is_replica = true;
  ebb_.Advance(11ms);
  EXPECT_EQ(Count(), ":1");
  ebb_.Advance(10ms);
  EXPECT_EQ(ebb_.Run("EXISTS k"), ":0");
  EXPECT_EQ(ebb_.TakeJournal(), "");

  ebb_.state.role.is_replica = false;
  ebb_.partition.keyspace.set_replaying(true);
  EXPECT_EQ(Run("PERSIST k", "1 a"), "[:1]");
  ebb_.partition.keyspace.set_replaying(false);
  ebb_.RunDueWork();
  EXPECT_EQ(Run("TTL k", "2 a b"), "[:-1 :-2]");
}

TEST_P(MemberExpiry, AReaderBlockedOnAReplicaHidesNothingFromItsPrimary) {
  ebb_.Connect().Run("XREAD BLOCK 0 STREAMS k $");
  Add("a");
  Add("b");
  ebb_.state.role.is_replica = true;
  TestClient& primary = ebb_.Connect();
  primary.client().flags.Set(ClientFlag::kReplaying);
  primary.Run(Spell("PEXPIREAT k 1", "1 a"));
  primary.Run(Spell("PERSIST k", "1 a"));
  EXPECT_EQ(Count(), ":2");
}

TEST_P(MemberExpiry, MatchesAModelWhetherOrNotTheTimerHasRun) {
  Random random(3);
  std::map<std::string, Instant> deadlines;
  for (int step = 0; step < 600; ++step) {
    const std::string member = std::to_string(random.Below(200));
    const auto life = static_cast<Instant>(1 + random.Below(900));
    Add(member);
    Run(Format("PEXPIRE k {}", life), "1 " + member);
    deadlines[member] = ebb_.clock.Now() + life;

    ebb_.clock.Advance(random.Below(3) * 1ms);
    if (step % 7 == 0) ebb_.RunDueWork();
    std::erase_if(deadlines, [&](const auto& held) { return held.second < ebb_.clock.Now(); });
    ASSERT_EQ(Count(), Format(":{}", deadlines.size()));
  }
}

INSTANTIATE_TEST_SUITE_P(
    EachType, MemberExpiry,
    testing::Values(Dialect{"Hash", "H", "FIELDS", "HSET k {} v", "HLEN", "HDEL"},
                    Dialect{"Set", "S", "MEMBERS", "SADD k {}", "SCARD", "SREM"},
                    Dialect{"SortedSet", "Z", "MEMBERS", "ZADD k 1 {}", "ZCARD", "ZREM"}),
    [](const auto& test) { return test.param.name; });

TEST(Hashes, WritesThatDependOnTimeOrRoundingAreJournalledByEffect) {
  TestServer ebb;
  ebb.Run("HSETEX k FIELDS 2 a 1 b 2 EX 5 FNX");
  EXPECT_EQ(ebb.TakeJournal(), "HSETEX k PXAT 1800000005000 FIELDS 2 a 1 b 2");
  ebb.Run("HINCRBYFLOAT k a 0.5");
  EXPECT_EQ(ebb.TakeJournal(), "HSETEX k KEEPTTL FIELDS 1 a 1.5");
  ebb.Run("HGETEX k PERSIST FIELDS 2 a absent");
  EXPECT_EQ(ebb.TakeJournal(), "HPERSIST k FIELDS 1 a");
  ebb.Run("HGETDEL k FIELDS 2 b absent");
  EXPECT_EQ(ebb.TakeJournal(), "HDEL k b absent");
  ebb.Run("HSETEX k PXAT 1 FIELDS 1 a 1");
  EXPECT_EQ(ebb.TakeJournal(), "HDEL k a");
  EXPECT_EQ(ebb.Run("EXISTS k"), ":0");
}

TEST(Sets, SaddexRenewsWhileSaddAndSmoveKeepADeadline) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("SADDEX k 5 a"), ":1");
  EXPECT_EQ(ebb.TakeJournal(), "MULTI; SADD k a; SPEXPIREAT k 1800000005000 MEMBERS 1 a; EXEC");
  EXPECT_EQ(ebb.Run("SADDEX k 9 a b"), ":1");
  ebb.Run("SADD k a");
  ebb.Run("SMOVE k other b");
  EXPECT_EQ(ebb.Run("STTL k MEMBERS 1 a"), "[:9]");
  EXPECT_EQ(ebb.Run("STTL other MEMBERS 1 b"), "[:9]");
  EXPECT_EQ(ebb.Run("SADDEX k 0 c"), "-ERR invalid expire time in 'saddex' command");
  ebb.Advance(9001ms);
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");
}

TEST(Sets, SpopJournalsTheMemberThatChancePicked) {
  TestServer ebb;
  ebb.Run("SADD k a b c");
  ebb.TakeJournal();
  const std::string popped = ebb.Run("SPOP k");
  EXPECT_EQ(ebb.TakeJournal(), "SREM k " + popped);
  ebb.Run("SPOP k 5");
  EXPECT_EQ(ebb.TakeJournal(), "DEL k");
}

TEST(Sets, ANegativeCountThatAsksForTooMuchIsRefused) {
  TestServer ebb;
  ebb.Run("SADD small a");
  ebb.RunWords({"SADD", "large", std::string(100'000, 'x')});
  EXPECT_EQ(ebb.Run("SRANDMEMBER small -3"), "[a a a]");
  EXPECT_TRUE(ebb.Run("SRANDMEMBER small -10000001").starts_with("-ERR value is out of range"));
  EXPECT_TRUE(ebb.Run("SRANDMEMBER large -3000").starts_with("-ERR value is out of range"));
}

TEST(Info, CountsTheHashesThatHaveADeadlineOnAField) {
  for (const char* most_packed : {"128", "0"}) {
    TestServer ebb;
    ebb.RunWords({"CONFIG", "SET", "hash-max-listpack-entries", most_packed});
    const auto after = [&](std::string_view line) {
      ebb.Run(line);
      const std::string info = ebb.Run("INFO keyspace");
      return std::stoi(info.substr(info.find("subexpiry=") + 10));
    };
    EXPECT_EQ(after("HSET a f 1 g 2 h 3 lasting 4"), 0);
    EXPECT_EQ(after("HPEXPIRE a 100 FIELDS 3 f g h"), 1);
    for (const char* copy : {"COPY a b", "COPY a c", "COPY a d"}) ebb.Run(copy);
    EXPECT_EQ(after("COPY a e"), 5);
    EXPECT_EQ(after("RENAME e d"), 4);
    EXPECT_EQ(after("SET d plain"), 3);
    EXPECT_EQ(after("MOVE c 1"), 2);
    EXPECT_EQ(after("HPERSIST b FIELDS 1 f"), 2);
    EXPECT_EQ(after("HSET b g 5"), 2);
    EXPECT_EQ(after("HDEL b h"), 1);
    EXPECT_EQ(after("HSETEX all PX 50 FIELDS 1 f 1"), 2);
    ebb.Advance(101ms);
    EXPECT_EQ(after("PING"), 0);
  }
}

}  // namespace
}  // namespace ebb
