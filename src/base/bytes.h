#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace ebb {

static_assert(std::endian::native == std::endian::little);

// Reads a T from memory of any alignment.
template <class T>
T LoadAt(const void* from) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

template <class T>
void StoreAt(void* to, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::memcpy(to, static_cast<const void*>(&value),
              sizeof(T));  // NOLINT(bugprone-sizeof-expression)
}

// Returns the end of the copy. Unlike memcpy, it accepts an empty view of nothing.
inline char* CopyBytes(char* to, std::string_view from) {
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
  return to + from.size();
}

inline constexpr size_t kCacheLine = 64;

inline void Prefetch(const void* address) { __builtin_prefetch(address); }

}  // namespace ebb
