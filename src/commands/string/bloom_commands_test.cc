#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

TEST(Bloom, RemembersItemsAndGrows) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("BF.MEXISTS f a b"), "[:0 :0]");
  EXPECT_EQ(ebb.Run("BF.INSERT f NOCREATE ITEMS a"), "-ERR not found");
  EXPECT_EQ(ebb.Run("BF.INSERT f CAPACITY 2 EXPANSION 3 ITEMS a b a"), "[:1 :1 :0]");
  EXPECT_EQ(ebb.Run("BF.ADD f c"), ":1");
  EXPECT_EQ(ebb.Run("COPY f g"), ":1");
  EXPECT_EQ(ebb.Run("BF.MEXISTS g a c z"), "[:1 :1 :0]");
  EXPECT_EQ(ebb.Run("BF.CARD f"), ":3");
  EXPECT_EQ(ebb.Run("BF.INFO f CAPACITY"), "[:8]");
  EXPECT_EQ(ebb.Run("BF.INFO f filters"), "[:2]");
  EXPECT_EQ(ebb.Run("TYPE f"), "+MBbloom--");

  TestClient& modern = ebb.Connect();
  modern.client().reply.set_protocol(Protocol::kResp3);
  EXPECT_EQ(modern.Run("BF.EXISTS f a"), "#t");
  EXPECT_EQ(modern.Run("BF.INFO f EXPANSION"), "{+Expansion rate :3}");
}

TEST(Bloom, AFullFilterStopsAtTheFirstItemThatDoesNotFitAndSoDoesTheJournal) {
  TestServer ebb;
  ebb.Run("BF.RESERVE f 0.001 2 NONSCALING");
  EXPECT_EQ(ebb.Run("BF.MADD f a b c d"), "[:1 :1 -ERR non scaling filter is full]");
  EXPECT_EQ(ebb.Run("BF.ADD f c"), "-ERR non scaling filter is full");
  EXPECT_EQ(ebb.Run("BF.ADD f a"), ":0");
  EXPECT_EQ(ebb.Run("BF.INFO f EXPANSION"), "[nil]");
  EXPECT_EQ(ebb.TakeJournal(), "BF.RESERVE f 0.001 2 NONSCALING; BF.MADD f a b");
}

TEST(Bloom, ABadOrOversizedRequestMakesNoKey) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("BF.RESERVE f 1 10"),
            "-ERR error rate must be in the range (0.000000, 1.000000)");
  EXPECT_EQ(ebb.Run("BF.RESERVE f 0.1 0"), "-ERR capacity must be in the range [1, 1073741824]");
  EXPECT_EQ(ebb.Run("BF.RESERVE f 0.1 9 EXPANSION"), "-ERR no expansion");
  EXPECT_EQ(ebb.Run("BF.RESERVE f 0.1 9 EXPANSION 2 NONSCALING"),
            "-Nonscaling filters cannot expand");
  EXPECT_EQ(ebb.Run("BF.INSERT f NOCREATE ITEMS"),
            "-ERR wrong number of arguments for 'bf.insert' command");
  EXPECT_EQ(ebb.Run("BF.RESERVE f 1e-9 1000000000"), "-ERR Insufficient memory to create filter");
  ebb.config.maxmemory = 50 << 20;
  EXPECT_EQ(ebb.Run("BF.RESERVE f 0.01 100000000"), "-ERR Insufficient memory to create filter");
  EXPECT_EQ(ebb.Run("DBSIZE"), ":0");

  ebb.Run("BF.RESERVE f 0.1 9");
  EXPECT_EQ(ebb.Run("BF.RESERVE f 0.1 9"), "-ERR item exists");
}

}  // namespace
}  // namespace ebb
