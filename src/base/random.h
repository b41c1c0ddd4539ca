#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace ebb {

// A small seeded generator (SplitMix64) for sampling. Not for secrets.
class Random {
 public:
  using result_type = uint64_t;

  explicit Random(uint64_t seed) : state_(seed) {}

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return UINT64_MAX; }

  uint64_t operator()() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  // Uniform in [0, bound).
  uint64_t Below(uint64_t bound) {
    return static_cast<uint64_t>((static_cast<__uint128_t>((*this)()) * bound) >> 64);
  }

  std::string HexDigits(size_t count) {
    std::string digits(count, '0');
    for (char& digit : digits) digit = "0123456789abcdef"[Below(16)];
    return digits;
  }

 private:
  uint64_t state_;
};

}  // namespace ebb
