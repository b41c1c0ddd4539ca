#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <type_traits>
#include <utility>

namespace ebb {

class Heap;

struct HeapDeleter {
  template <class T>
  void operator()(T* object) const;

  Heap* heap = nullptr;
};

// An object made by Heap::New.
template <class T>
using Owned = std::unique_ptr<T, HeapDeleter>;

// The general allocator, counting what users' data takes from it. Standard and Abseil containers
// draw on it through std::pmr. Allocation never fails. Guarded by the engine lock.
class Heap final : public std::pmr::memory_resource {
 public:
  Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  ~Heap() override;

  void* Allocate(size_t size, size_t alignment = alignof(std::max_align_t));
  // Large blocks come straight from the system, untouched.
  void* AllocateZeroed(size_t size);
  void* Reallocate(void* block, size_t size);
  void Free(void* block);
  // Stops counting a block, which someone else will pass to free().
  void Disown(const void* block) { used_ -= SizeOf(block); }
  // What the block really takes, all of which may be used.
  static size_t SizeOf(const void* block);
  // What a large block of this size would take.
  static size_t SizeFor(size_t size);

  template <class T, class... Arguments>
  Owned<T> New(Arguments&&... arguments) {
    void* block = Allocate(sizeof(T), alignof(T));
    return Owned<T>(new (block) T(std::forward<Arguments>(arguments)...), HeapDeleter{this});
  }

  size_t used_bytes() const { return used_; }
  // Freed since the last Purge() and not reused. The allocator gives it back within seconds.
  size_t slack_bytes() const { return high_water_ - used_; }
  // Gives it back now.
  void Purge();

 private:
  void* do_allocate(size_t size, size_t alignment) override { return Allocate(size, alignment); }
  void do_deallocate(void* block, size_t /*size*/, size_t /*alignment*/) override { Free(block); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  void* Count(void* block);

  size_t used_ = 0;
  size_t high_water_ = 0;
};

template <class T>
void HeapDeleter::operator()(T* object) const {
  void* block = object;
  if constexpr (std::is_polymorphic_v<T>) block = dynamic_cast<void*>(object);
  object->~T();
  heap->Free(block);
}

}  // namespace ebb
