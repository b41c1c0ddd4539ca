#include "config/memory_limit.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace ebb {
namespace {

namespace fs = std::filesystem;

class MemoryLimitTest : public testing::Test {
 protected:
  MemoryLimitTest() { EXPECT_NE(mkdtemp(root_.data()), nullptr); }
  ~MemoryLimitTest() override { fs::remove_all(root_); }

  void Write(const fs::path& name, const std::string& line) const {
    fs::create_directories(root_ / name.parent_path());
    std::ofstream(root_ / name) << line << '\n';
  }

  std::string root_ = testing::TempDir() + "root-XXXXXX";
};

TEST_F(MemoryLimitTest, AGroupIsBoundByThoseAboveIt) {
  Write("proc/self/cgroup", "0::/pods/pod:1/ebb");
  Write("sys/fs/cgroup/pods/pod:1/ebb/memory.max", "max");
  Write("sys/fs/cgroup/pods/pod:1/memory.max", "2000");
  Write("sys/fs/cgroup/pods/memory.max", "3000");
  EXPECT_EQ(MemoryLimit(root_), 2000);
}

TEST_F(MemoryLimitTest, AContainerFindsItsGroupAtTheMountPoint) {
  Write("proc/self/cgroup", "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n0::/");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000");
  EXPECT_EQ(MemoryLimit(root_), 1000);
}

TEST_F(MemoryLimitTest, WithNoLimitItIsTheMachinesMemory) {
  std::string label;
  int64_t kilobytes = 0;
  std::ifstream("/proc/meminfo") >> label >> kilobytes;
  EXPECT_EQ(MemoryLimit(root_), kilobytes << 10);
  Write("proc/self/cgroup", "4:memory:/");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(MemoryLimit(root_), kilobytes << 10);
}

}  // namespace
}  // namespace ebb
