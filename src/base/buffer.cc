#include "base/buffer.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace ebb {

void Buffer::Absorb(Buffer& other) {
  if (empty() && !other.empty()) swap(other);
  else Append(other.view());
  other.Clear();
}

void Buffer::Replace(size_t offset, size_t count, std::string_view bytes) {
  if (count == 0 && bytes.empty()) return;  // There may be no block.
  Reserve(bytes.size());
  const std::string_view rest = view().substr(offset + count);
  std::memmove(front_ + offset + bytes.size(), rest.data(), rest.size());
  back_ = CopyBytes(front_ + offset, bytes) + rest.size();
}

void Buffer::Grow(size_t count) {
  constexpr size_t kSmallestBlock = 4096;
  const size_t held = size();
  // Twice what is held, so that the moves below take constant time for each byte.
  const size_t wanted = std::max({kSmallestBlock, held + count, 2 * held});
  if (front_ != block_) std::memmove(block_, front_, held);
  if (wanted > capacity()) {
    block_ = static_cast<char*>(OrAbort(std::realloc(block_, wanted)));
    limit_ = block_ + wanted;
  }
  front_ = block_;
  back_ = block_ + held;
}

void* OrAbort(void* allocated) {
  if (allocated == nullptr) [[unlikely]] {
    std::fputs("Ebb is out of memory: the system refused an allocation.\n", stderr);
    std::abort();
  }
  return allocated;
}

}  // namespace ebb
