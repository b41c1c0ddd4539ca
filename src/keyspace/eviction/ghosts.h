#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "memory/heap.h"

namespace ebb {

// Remembers, in 2 bytes each, about as many departed keys as the cache holds, with how often each
// was used. A bucket is a queue of four: 13 bits of fingerprint and 3 of count.
class Ghosts {
 public:
  explicit Ghosts(Heap& heap) : heap_(heap) {}
  Ghosts(const Ghosts&) = delete;
  Ghosts& operator=(const Ghosts&) = delete;
  ~Ghosts() { Resize(0); }

  size_t capacity() const { return bucket_count_ * kPerBucket; }
  // Forgets them all.
  void Resize(size_t capacity) {
    heap_.Free(buckets_);
    bucket_count_ = (capacity + kPerBucket - 1) / kPerBucket;
    buckets_ = capacity == 0
                   ? nullptr
                   : static_cast<uint64_t*>(heap_.AllocateZeroed(bucket_count_ * sizeof(uint64_t)));
  }

  void Add(uint64_t hash, uint8_t count) {
    if (buckets_ == nullptr) return;
    uint64_t& bucket = BucketOf(hash);
    bucket = (bucket << 16) | (FingerprintOf(hash) << 3) | count;
  }

  // The latest count of the key, if it is remembered.
  std::optional<uint8_t> Find(uint64_t hash) const {
    if (buckets_ == nullptr) return std::nullopt;
    for (uint64_t rest = BucketOf(hash); rest != 0; rest >>= 16) {
      if ((rest & 0xffff) >> 3 == FingerprintOf(hash)) return rest & 7;
    }
    return std::nullopt;
  }

 private:
  static constexpr size_t kPerBucket = 4;

  // Never 0, which marks a vacancy.
  static uint64_t FingerprintOf(uint64_t hash) { return 1 + (((hash >> 16) & 0xffff) % 8191); }
  uint64_t& BucketOf(uint64_t hash) const { return buckets_[((hash >> 32) * bucket_count_) >> 32]; }

  Heap& heap_;
  uint64_t* buckets_ = nullptr;
  size_t bucket_count_ = 0;
};

}  // namespace ebb
