#include <gtest/gtest.h>

#include "server/test_server.h"

namespace ebb {
namespace {

TEST(Bitmaps, MaxmemoryBindsOnlyAWriteThatGrowsTheString) {
  TestServer ebb;
  ebb.Run("CONFIG SET maxmemory 1mb");
  EXPECT_EQ(ebb.Run("GETBIT b 200000000"), ":0");
  EXPECT_EQ(ebb.Run("BITFIELD_RO b GET u8 200000000"), "[:0]");
  EXPECT_EQ(ebb.Run("BITFIELD b SET u8 0 7 GET u8 200000000"), "[:0 :0]");
  EXPECT_TRUE(ebb.Run("SETBIT b 200000000 1").starts_with("-OOM"));
  EXPECT_TRUE(ebb.Run("BITFIELD b SET u8 0 9 INCRBY u8 200000000 1").starts_with("-OOM"));
  EXPECT_EQ(ebb.Run("GET b"), "\7");
  EXPECT_EQ(ebb.Run("GETBIT b 4294967296"), "-ERR bit offset is not an integer or out of range");
}

}  // namespace
}  // namespace ebb
