#pragma once

#include <cstddef>

namespace ebb {

// A range of addresses that never moves. It is reserved without access, which costs nothing and
// counts against no limit on data, and is opened from the front as it is needed.
class Region {
 public:
  explicit Region(size_t size);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  char* base() const { return base_; }

  // Makes the first `size` bytes usable, or ends the process.
  void OpenUpTo(size_t size);
  // Gives whole pages back to the system. They stay usable.
  void Release(size_t offset, size_t size);

 private:
  char* base_;
  size_t reserved_;
  size_t opened_ = 0;
};

size_t PhysicalMemoryBytes();
// This process's resident set.
size_t ResidentBytes();

}  // namespace ebb
