#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "server/test_server.h"

namespace ebb {
namespace {

using testing::StartsWith;

constexpr std::string_view kNoFieldset = "-ERR no such fieldset";

TEST(HashImport, PairsValuesWithFieldsByPositionAndReplacesTheWholeKey) {
  TestServer t;
  t.Run("HSETEX k EX 100 FIELDS 2 old 1 name 2");
  t.Run("EXPIRE k 100");
  EXPECT_EQ(t.Run("HIMPORT PREPARE user name email age"), "+OK");
  EXPECT_EQ(t.Run("HIMPORT SET k user ann a@b 30"), "+OK");
  EXPECT_EQ(t.Run("HGETALL k"), "[age 30 name ann email a@b]");
  EXPECT_EQ(t.Run("TTL k"), ":-1");
  EXPECT_EQ(t.Run("HTTL k FIELDS 1 name"), "[:-1]");
}

TEST(HashImport, ARefusalChangesNothing) {
  TestServer t;
  t.Run("HIMPORT PREPARE pair a b");
  t.Run("HIMPORT SET k pair 1 2");
  t.Run("SET text v");
  t.TakeJournal();
  EXPECT_EQ(t.Run("HIMPORT PREPARE pair x y x"), "-ERR duplicate field name in fieldset");
  EXPECT_EQ(t.Run("HIMPORT SET k pair 3"), "-ERR value count does not match fieldset field count");
  EXPECT_EQ(t.Run("HIMPORT SET k PAIR 3 4"), kNoFieldset);
  EXPECT_THAT(t.Run("HIMPORT SET text unknown 3"), StartsWith("-WRONGTYPE"));
  EXPECT_EQ(t.TakeJournal(), "");
  EXPECT_EQ(t.Run("HGETALL k"), "[a 1 b 2]");
  EXPECT_EQ(t.Run("HIMPORT SET k pair 3 4"), "+OK");
}

TEST(HashImport, AFieldsetLastsUntilItsConnectionDiscardsIt) {
  TestServer t;
  for (const std::string name : {"a", "b", "c"}) t.Run("HIMPORT PREPARE " + name + " f");
  EXPECT_EQ(t.Connect().Run("HIMPORT SET k a 1"), kNoFieldset);
  t.Run("SELECT 1");
  EXPECT_EQ(t.Run("HIMPORT DISCARD a"), ":1");
  EXPECT_EQ(t.Run("HIMPORT DISCARD a"), ":0");
  EXPECT_EQ(t.Run("HIMPORT DISCARDALL"), ":2");
  EXPECT_EQ(t.Run("HIMPORT SET k b 1"), kNoFieldset);
  t.Run("HIMPORT PREPARE a f");
  t.Run("RESET");
  EXPECT_EQ(t.Run("HIMPORT SET k a 1"), kNoFieldset);
}

TEST(HashImport, EachRunOfAScriptHasItsOwnFieldsets) {
  TestServer t;
  const std::string prepare = "redis.call('HIMPORT', 'PREPARE', 's', 'inner') ";
  const std::string set = "return redis.pcall('HIMPORT', 'SET', 'k', 's', 1)";
  t.Run("HIMPORT PREPARE s outer");
  EXPECT_EQ(t.RunWords({"EVAL", prepare + set, "0"}), "+OK");
  EXPECT_EQ(t.Run("HKEYS k"), "[inner]");
  EXPECT_EQ(t.RunWords({"EVAL", set, "0"}), kNoFieldset);
  t.Run("HIMPORT SET k s 1");
  EXPECT_EQ(t.Run("HKEYS k"), "[outer]");
}

TEST(HashImport, FieldsetsCountAsTheClientsMemory) {
  TestServer t;
  TestClient& importer = t.Connect();
  const size_t before = importer.client().memory();
  for (int i = 0; i < 2; ++i)
    importer.RunWords({"HIMPORT", "PREPARE", "s", std::string(9000, 'f')});
  EXPECT_NEAR(importer.client().memory() - before, 9000, 1000);
  importer.Run("HIMPORT DISCARD s");
  EXPECT_EQ(importer.client().memory(), before);
}

}  // namespace
}  // namespace ebb
