#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

using std::string_literals::operator""s;

TEST(Strings, AValueSurvivesGrowingOutOfItsSlotAndKeepsItsDeadline) {
  TestServer ebb;
  std::string model(Entry::kLongestInlineValue - 2, 'a');
  ebb.RunWords({"SET", "k", model, "PX", "500"});
  for (const char* tail : {"b", "c", "d", "e"}) {
    ebb.RunWords({"APPEND", "k", tail});
    model += tail;
    ASSERT_EQ(ebb.Run("GET k"), model);
  }
  EXPECT_EQ(ebb.Run("PTTL k"), ":500");
}

// Inside a transaction, the first reply is still unsent when the change comes.
TEST(Strings, ALongValueInAnUnsentReplyIsUntouchedByAnyChangeToItsKey) {
  const std::string value(20'000, 'a');
  const std::string other(value.size(), 'b');
  for (const std::string& change :
       {"SET k " + other, "APPEND k " + other, "SETRANGE k 0 b"s, "SETBIT k 0 1"s, "SET k short"s,
        "BITFIELD k SET u8 0 0"s, "BITOP NOT k k"s, "DEL k"s, "RENAME k j"s, "FLUSHALL"s}) {
    TestServer ebb;
    const size_t when_empty = ebb.partition.storage.used_bytes();
    for (const std::string& line : {"SET k " + value, "MULTI"s, "GET k"s, change}) ebb.Run(line);
    EXPECT_TRUE(ebb.Run("EXEC").starts_with("[" + value + " ")) << change.substr(0, 12);
    ebb.Run("FLUSHALL");
    ebb.RunDueWork();
    EXPECT_EQ(ebb.partition.storage.used_bytes(), when_empty);
  }
}

TEST(Strings, ALongValueIsChangedInPlaceOnceItsReadersHaveBeenServed) {
  TestServer ebb;
  const auto place = [&] {
    return static_cast<const void*>(
        ebb.partition.keyspace.db(0).Peek(ebb.partition.storage.hash("k"))->value().data());
  };
  ebb.RunWords({"SET", "k", std::string(20'000, 'a')});
  const void* const first = place();
  ebb.Run("GET k");
  ebb.Run("SETRANGE k 0 b");
  EXPECT_EQ(place(), first);
  EXPECT_EQ(ebb.Run("GET k"), "b" + std::string(19'999, 'a'));
}

TEST(Strings, AnOverflowChangesNothing) {
  TestServer ebb;
  ebb.Run("SET n 9223372036854775807");
  ebb.TakeJournal();
  EXPECT_EQ(ebb.Run("INCR n"), "-ERR increment or decrement would overflow");
  EXPECT_EQ(ebb.Run("SETRANGE n 9223372036854775807 x"),
            "-ERR string exceeds maximum allowed size (proto-max-bulk-len)");
  EXPECT_EQ(ebb.Run("SET n 1 EX 9223372036854775807"), "-ERR invalid expire time in 'set' command");
  EXPECT_EQ(ebb.Run("GET n"), "9223372036854775807");
  EXPECT_EQ(ebb.TakeJournal(), "");
}

TEST(Strings, ConditionsAndRelativeTimesNeverReachTheJournal) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("SET k 1 NX GET EX 2"), "nil");
  EXPECT_EQ(ebb.Run("SET k 2 IFEQ 9"), "nil");
  EXPECT_EQ(ebb.Run("INCRBYFLOAT k 0.5"), "1.5");
  EXPECT_EQ(ebb.Run("DELEX k IFEQ 1.5"), ":1");
  EXPECT_EQ(ebb.TakeJournal(), "SET k 1 PXAT 1800000002000; SET k 1.5 KEEPTTL; DEL k");
}

TEST(Strings, IncrExHoldsItsBoundsAndItsFirstDeadline) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("INCREX n BYINT 2 UBOUND 3 PX 100 ENX"), "[:2 :2]");
  EXPECT_EQ(ebb.Run("INCREX n BYINT 2 UBOUND 3 PX 900 ENX"), "[:2 :0]");
  EXPECT_EQ(ebb.Run("INCREX n BYINT 2 UBOUND 3 SATURATE PX 900 ENX"), "[:3 :1]");
  EXPECT_EQ(ebb.Run("PTTL n"), ":100");
}

TEST(Keys, AFlushedDatabaseEmptiesAtOnceAndIsFreedLater) {
  TestServer ebb;
  const size_t when_empty = ebb.partition.storage.used_bytes();
  for (int i = 0; i < 1000; ++i) ebb.RunWords({"SET", std::to_string(i), "v"});
  ebb.Run("FLUSHDB");
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");
  EXPECT_GT(ebb.partition.storage.used_bytes(), when_empty + 10'000);
  ebb.RunDueWork();
  EXPECT_EQ(ebb.partition.storage.used_bytes(), when_empty);
}

}  // namespace
}  // namespace ebb
