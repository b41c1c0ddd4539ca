#include "memory/heap.h"

#include <malloc.h>

#include <bit>
#include <cassert>
#include <cstdlib>

#include "base/buffer.h"

#ifdef EBB_JEMALLOC
#include <jemalloc/jemalloc.h>

// One arena, since one thread at a time holds the engine. Freed pages go back to the system within
// about a second, off the request path. That goes for the largest blocks too, which by default are
// given back at once, so that each big reply would fault its buffer in afresh.
// NOLINTNEXTLINE(readability-identifier-naming)
const char* malloc_conf =
    "narenas:1,background_thread:true,max_background_threads:1,dirty_decay_ms:1000,"
    "muzzy_decay_ms:0,oversize_threshold:0";
#endif

namespace ebb {

Heap::Heap() {
#ifdef EBB_JEMALLOC
  // jemalloc 5.3.0 makes its first arena before it heeds oversize_threshold.
  size_t never = SIZE_MAX;
  mallctl("arena.0.oversize_threshold", nullptr, nullptr, &never, sizeof never);
#endif
}

Heap::~Heap() { assert(used_ == 0); }

void* Heap::Allocate(size_t size, size_t alignment) {
  // jemalloc starts a larger block at a random place in an extra page, unless told otherwise.
  constexpr size_t kLargestSmallBlock = 14 << 10;
  constexpr size_t kPage = 4096;
  if (size > kLargestSmallBlock) alignment = kPage;
  if (alignment <= alignof(std::max_align_t)) return Count(std::malloc(std::max(size, alignment)));
  return Count(std::aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment));
}

void* Heap::AllocateZeroed(size_t size) { return Count(std::calloc(size, 1)); }

void* Heap::Reallocate(void* block, size_t size) {
  Disown(block);
  return Count(std::realloc(block, size));
}

void Heap::Free(void* block) {
  Disown(block);
  std::free(block);
}

size_t Heap::SizeOf(const void* block) { return malloc_usable_size(const_cast<void*>(block)); }

// jemalloc has four sizes to each doubling.
size_t Heap::SizeFor(size_t size) {
  const size_t step = std::max<size_t>(std::bit_floor(size) / 4, 1);
  return (size + step - 1) / step * step;
}

void Heap::Purge() {
  high_water_ = used_;
#ifdef EBB_JEMALLOC
  static_assert(MALLCTL_ARENAS_ALL == 4096);
  mallctl("arena.4096.purge", nullptr, nullptr, nullptr, 0);
#endif
}

void* Heap::Count(void* block) {
  used_ += SizeOf(OrAbort(block));
  high_water_ = std::max(high_water_, used_);
  return block;
}

}  // namespace ebb
