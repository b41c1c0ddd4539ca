#pragma once

#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace ebb {

// A queue of bytes: filled at the back, consumed at the front. An emptied buffer holds no memory,
// so an idle connection costs next to nothing and busy ones reuse the same warm blocks.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(block_); }

  std::string_view view() const { return {front_, size()}; }
  size_t size() const { return back_ - front_; }
  bool empty() const { return back_ == front_; }
  size_t capacity() const { return limit_ - block_; }
  size_t room() const { return limit_ - back_; }

  // Returns where at least `count` bytes can be written. They join the queue on Commit().
  char* Reserve(size_t count) {
    if (room() < count) [[unlikely]]
      Grow(count);
    return back_;
  }
  void Commit(char* end) { back_ = end; }

  void Append(std::string_view bytes) { Commit(CopyBytes(Reserve(bytes.size()), bytes)); }
  // Moves all of `other` to the back, without copying if this is empty.
  void Absorb(Buffer& other);
  // Puts `bytes` in place of `count` others.
  void Replace(size_t offset, size_t count, std::string_view bytes);
  void Insert(size_t offset, std::string_view bytes) { Replace(offset, 0, bytes); }
  void Truncate(size_t new_size) { back_ = front_ + new_size; }

  void Consume(size_t count) {
    front_ += count;
    if (empty()) Clear();
  }
  void Clear() { *this = Buffer(); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(front_, other.front_);
    std::swap(back_, other.back_);
    std::swap(limit_, other.limit_);
  }
  void Grow(size_t count);

  char* block_ = nullptr;
  char* front_ = nullptr;
  char* back_ = nullptr;
  char* limit_ = nullptr;
};

// Ends the process if an allocation failed: half-made changes cannot be undone.
void* OrAbort(void* allocated);

}  // namespace ebb
