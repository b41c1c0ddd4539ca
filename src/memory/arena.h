#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/budget.h"
#include "memory/region.h"
#include "memory/size_classes.h"

namespace ebb {

// Names a slot of an Arena in 40 bits: its offset, in grains. Zero names none.
enum class Handle : uint64_t { kNone = 0 };

// A slab allocator for small blocks, with no overhead per block. Guarded by the engine lock.
//
// It is compacted with its owners' help: MarkSparsePages() picks pages to empty, the owners pass
// each handle that they hold through Relocate(), and ReleaseEmptyPages() returns the memory.
//
// Invariants:
//  1. A page in use holds slots of one class, and at least one is live.
//  2. It is on its class's list exactly when it has room and is not being emptied.
class Arena {
 public:
  static constexpr size_t kLargestCapacity = size_classes::kGrain << 40;

  // Only addresses are reserved for the capacity.
  explicit Arena(size_t capacity);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Requires: size <= kLargestSlot. A slot whose size is a power of two up to 256 is aligned to it.
  Handle Allocate(size_t size);
  void Free(Handle handle);

  char* At(Handle handle) const { return slots_.base() + OffsetOf(handle); }
  size_t SizeOf(Handle handle) const { return PageOf(handle).slot_size; }

  size_t used_bytes() const { return used_bytes_; }
  // The pages that are in use, or empty but not yet released.
  size_t held_bytes() const {
    return (page_count_ - 1 - released_.size()) * size_classes::kPageSize;
  }
  // Grows with every Free(), so that a caller can tell when the next figure may have changed.
  size_t freed_bytes() const { return freed_bytes_; }
  // What a new round of compaction would gain.
  size_t ReclaimableBytes() const;

  // Marks as many pages as the others have room to take in, the sparsest first. True when done.
  bool MarkSparsePages(Budget& budget);
  // Moves the slot if its page is marked, and gives the handle to use from now on.
  Handle Relocate(Handle handle) { return PageOf(handle).emptying ? Move(handle) : handle; }

  bool HasPagesToRelease() const { return empty_.size() > kSparePages; }
  void ReleaseEmptyPages(Budget& budget, size_t keep = kSparePages);

 private:
  using PageId = uint32_t;
  static constexpr PageId kNoPage = 0;  // Never used, so that no slot's handle is kNone.
  static constexpr uint16_t kNoSlot = UINT16_MAX;
  static constexpr size_t kSparePages = 8;

  struct Page {
    PageId previous, next;
    uint16_t slot_size;
    uint16_t live;
    // In grains. Freed slots form a list; with none on it, the page's first `live` are in use.
    uint16_t first_free;
    uint8_t size_class;
    bool emptying;
  };

  struct SizeClass {
    PageId with_room = kNoPage;
    uint32_t slots_per_page = 0;
    size_t open_pages = 0;  // Those not being emptied.
    size_t live = 0;

    size_t SurplusPages() const;
  };

  static size_t OffsetOf(Handle handle) {
    return static_cast<size_t>(handle) * size_classes::kGrain;
  }
  static PageId PageIdOf(Handle handle) { return OffsetOf(handle) / size_classes::kPageSize; }
  Page& PageAt(PageId id) const { return reinterpret_cast<Page*>(pages_.base())[id]; }
  Page& PageOf(Handle handle) const { return PageAt(PageIdOf(handle)); }

  void OpenPage(uint8_t size_class);
  void Withdraw(PageId id);
  void Link(PageId id);
  void Unlink(PageId id);
  Handle Move(Handle handle);

  Region slots_;
  Region pages_;
  PageId page_count_ = 1;
  std::array<SizeClass, size_classes::kClasses.count> classes_;
  std::vector<PageId> empty_;
  std::vector<PageId> released_;
  size_t used_bytes_ = 0;
  size_t freed_bytes_ = 0;

  // Where MarkSparsePages() resumes: each sweep takes pages an eighth fuller than the last.
  uint32_t sweep_ = 1;
  PageId sweep_page_ = 1;
};

}  // namespace ebb
