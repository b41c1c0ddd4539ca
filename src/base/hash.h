#pragma once

#include <cstdint>
#include <string_view>

namespace ebb {

// XXH3, 64 bits.
uint64_t HashBytes(std::string_view bytes, uint64_t seed);

// A name with its hash, so that it is hashed once however often it is looked up.
struct Key {
  std::string_view name;
  uint64_t hash;
};

// Hashes names under a seed that clients cannot guess. Safe on any thread.
class Hasher {
 public:
  explicit Hasher(uint64_t seed) : seed_(seed) {}

  Key operator()(std::string_view name) const { return {name, HashBytes(name, seed_)}; }

 private:
  uint64_t seed_;
};

}  // namespace ebb
