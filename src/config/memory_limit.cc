#include "config/memory_limit.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace ebb {
namespace {

using std::filesystem::path;

// A container may see its own group at the mount point, and none of those that its path names.
int64_t LeastAlong(const path& mount, path group, const char* file) {
  int64_t least = INT64_MAX;
  for (;; group = group.parent_path()) {
    // No limit is written as "max" in v2, and as a huge number in v1.
    if (int64_t limit = 0; std::ifstream(mount / group / file) >> limit)
      least = std::min(least, limit);
    if (group.empty()) return least;
  }
}

}  // namespace

int64_t MemoryLimit(const path& root) {
  const path mounts = root / "sys/fs/cgroup";
  int64_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // Each line is ID:CONTROLLERS:PATH, with no controllers for v2.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const path group = path(fields[2]).relative_path();
    if (fields[1].empty()) least = std::min(least, LeastAlong(mounts, group, "memory.max"));
    else if (fields[1].contains("memory"))
      least = std::min(least, LeastAlong(mounts / "memory", group, "memory.limit_in_bytes"));
  }
  return least;
}

}  // namespace ebb
