#include "memory/region.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/buffer.h"

namespace ebb {

Region::Region(size_t size) : reserved_(size) {
  void* mapped = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  base_ = static_cast<char*>(OrAbort(mapped == MAP_FAILED ? nullptr : mapped));
  // The first touch of a huge page takes milliseconds, and part of one cannot be given back.
  madvise(base_, size, MADV_NOHUGEPAGE);
}

Region::~Region() { munmap(base_, reserved_); }

void Region::OpenUpTo(size_t size) {
  constexpr size_t kStep = size_t{2} << 20;
  if (size <= opened_) return;
  const size_t end = std::min(reserved_, (size + kStep - 1) / kStep * kStep);
  if (size > end || mprotect(base_ + opened_, end - opened_, PROT_READ | PROT_WRITE) != 0) {
    OrAbort(nullptr);
  }
  opened_ = end;
}

void Region::Release(size_t offset, size_t size) { madvise(base_ + offset, size, MADV_DONTNEED); }

size_t PhysicalMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

size_t ResidentBytes() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace ebb
