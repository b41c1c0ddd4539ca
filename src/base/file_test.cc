#include "base/file.h"

#include <gtest/gtest.h>

namespace ebb {
namespace {

TEST(File, ADirectoryThatHasNoFsyncIsNoFailedDisk) {
  EXPECT_TRUE(kSystemFiles.SyncDirectory("/proc"));  // It answers EINVAL.
  EXPECT_FALSE(kSystemFiles.SyncDirectory("/proc/none"));
}

}  // namespace
}  // namespace ebb
