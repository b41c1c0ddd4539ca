#include "memory/arena.h"

#include <sanitizer/asan_interface.h>

#include <cassert>
#include <cstring>

#include "base/bytes.h"

namespace ebb {

using size_classes::kClasses;
using size_classes::kGrain;
using size_classes::kPageSize;

Arena::Arena(size_t capacity) : slots_(capacity), pages_(capacity / kPageSize * sizeof(Page)) {
  for (size_t i = 0; i < classes_.size(); ++i) {
    classes_[i].slots_per_page = kPageSize / kClasses.slot_size[i];
  }
}

Arena::~Arena() {
  assert(used_bytes_ == 0);
  ASAN_UNPOISON_MEMORY_REGION(slots_.base(), page_count_ * kPageSize);
}

Handle Arena::Allocate(size_t size) {
  assert(size <= size_classes::kLargestSlot);
  const uint8_t class_index = size_classes::ClassOf(size);
  SizeClass& size_class = classes_[class_index];
  if (size_class.with_room == kNoPage) [[unlikely]]
    OpenPage(class_index);
  const PageId id = size_class.with_room;
  Page& page = PageAt(id);

  const bool reused = page.first_free != kNoSlot;
  const size_t grain = reused ? page.first_free : page.live * (page.slot_size / kGrain);
  const auto handle = static_cast<Handle>((id * (kPageSize / kGrain)) + grain);
  ASAN_UNPOISON_MEMORY_REGION(At(handle), page.slot_size);
  if (reused) page.first_free = LoadAt<uint16_t>(At(handle));

  if (++page.live == size_class.slots_per_page) Unlink(id);
  ++size_class.live;
  used_bytes_ += page.slot_size;
  return handle;
}

void Arena::Free(Handle handle) {
  const PageId id = PageIdOf(handle);
  Page& page = PageAt(id);
  SizeClass& size_class = classes_[page.size_class];
  StoreAt(At(handle), page.first_free);
  page.first_free = OffsetOf(handle) % kPageSize / kGrain;
  ASAN_POISON_MEMORY_REGION(At(handle), page.slot_size);
  --size_class.live;
  used_bytes_ -= page.slot_size;
  freed_bytes_ += page.slot_size;

  // To the front, so that the next allocation takes this slot while it is still in the cache.
  if (page.live-- == size_class.slots_per_page) Link(id);
  if (page.live == 0) [[unlikely]] {
    if (!page.emptying) Withdraw(id);
    empty_.push_back(id);
  }
}

size_t Arena::SizeClass::SurplusPages() const {
  const size_t needed = (live + slots_per_page - 1) / slots_per_page;
  return open_pages > needed ? open_pages - needed : 0;
}

size_t Arena::ReclaimableBytes() const {
  size_t pages = 0;
  for (const SizeClass& size_class : classes_) pages += size_class.SurplusPages();
  return pages * kPageSize;
}

bool Arena::MarkSparsePages(Budget& budget) {
  constexpr uint32_t kSweeps = 8;
  for (; sweep_ <= kSweeps; ++sweep_, sweep_page_ = 1) {
    for (; sweep_page_ < page_count_; ++sweep_page_) {
      if (!budget.Spend()) return false;
      const Page& page = PageAt(sweep_page_);
      const SizeClass& size_class = classes_[page.size_class];
      const bool sparse = page.live * kSweeps < size_class.slots_per_page * sweep_;
      if (sparse && !page.emptying && size_class.SurplusPages() > 0) Withdraw(sweep_page_);
    }
  }
  sweep_ = 1;
  return true;
}

void Arena::ReleaseEmptyPages(Budget& budget, size_t keep) {
  constexpr int64_t kStepsPerRelease = 64;
  while (empty_.size() > keep && !budget.exhausted()) {
    slots_.Release(empty_.back() * kPageSize, kPageSize);
    released_.push_back(empty_.back());
    empty_.pop_back();
    budget.Spend(kStepsPerRelease);
  }
}

void Arena::OpenPage(uint8_t size_class) {
  PageId id = page_count_;
  if (auto& unused = empty_.empty() ? released_ : empty_; !unused.empty()) {
    id = unused.back();
    unused.pop_back();
  } else {
    ++page_count_;
    slots_.OpenUpTo(page_count_ * kPageSize);
    pages_.OpenUpTo(page_count_ * sizeof(Page));
    ASAN_POISON_MEMORY_REGION(slots_.base() + (id * kPageSize), kPageSize);
  }
  PageAt(id) = {
      .slot_size = kClasses.slot_size[size_class], .first_free = kNoSlot, .size_class = size_class};
  ++classes_[size_class].open_pages;
  Link(id);
}

// Nothing more is allocated from the page until it has been empty.
void Arena::Withdraw(PageId id) {
  Page& page = PageAt(id);
  Unlink(id);
  page.emptying = true;
  --classes_[page.size_class].open_pages;
}

// Links that end at kNoPage are written to its record, which nothing reads.
void Arena::Link(PageId id) {
  Page& page = PageAt(id);
  PageId& first = classes_[page.size_class].with_room;
  page.previous = kNoPage;
  page.next = first;
  PageAt(first).previous = id;
  first = id;
}

void Arena::Unlink(PageId id) {
  const Page& page = PageAt(id);
  PageAt(page.next).previous = page.previous;
  if (page.previous == kNoPage) classes_[page.size_class].with_room = page.next;
  else PageAt(page.previous).next = page.next;
}

Handle Arena::Move(Handle handle) {
  const size_t size = SizeOf(handle);
  const Handle moved = Allocate(size);
  std::memcpy(At(moved), At(handle), size);
  Free(handle);
  return moved;
}

}  // namespace ebb
