#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>

namespace ebb {

// Counts values in bins about 3% wide, for percentiles.
class Histogram {
 public:
  void Record(uint64_t value) {
    ++bins_[BinOf(value)];
    ++count_;
    max_ = std::max(max_, value);
  }

  void Add(const Histogram& other) {
    for (size_t bin = 0; bin < bins_.size(); ++bin) bins_[bin] += other.bins_[bin];
    count_ += other.count_;
    max_ = std::max(max_, other.max_);
  }
  // What was recorded after the copy `earlier` was taken, but with the max() of all time. If the
  // counting has started afresh since, that is everything.
  Histogram Since(const Histogram& earlier) const {
    Histogram later = *this;
    for (size_t bin = 0; bin < bins_.size(); ++bin) {
      if (bins_[bin] < earlier.bins_[bin]) return *this;
      later.bins_[bin] -= earlier.bins_[bin];
    }
    later.count_ -= earlier.count_;
    return later;
  }

  uint64_t count() const { return count_; }
  uint64_t max() const { return max_; }
  // Exact if `bound` is a power of two.
  uint64_t CountBelow(uint64_t bound) const {
    return std::accumulate(bins_.data(), bins_.data() + BinOf(bound), uint64_t{0});
  }

  // A value that `percent` of those recorded do not exceed; 0 if there are none.
  uint64_t Percentile(double percent) const {
    uint64_t seen = 0;
    for (size_t bin = 0; bin < BinOf(max_); ++bin) {
      seen += bins_[bin];
      if (seen == 0 || static_cast<double>(seen) * 100 < percent * static_cast<double>(count_))
        continue;
      const size_t shift = std::max<size_t>(bin >> kPrecision, 1) - 1;
      return std::min(max_, ((bin - (shift << kPrecision) + 1) << shift) - 1);
    }
    return max_;
  }

 private:
  static constexpr int kPrecision = 5;

  static size_t BinOf(uint64_t value) {
    const int shift = std::max<int>(std::bit_width(value), kPrecision + 1) - (kPrecision + 1);
    return (static_cast<size_t>(shift) << kPrecision) + (value >> shift);
  }

  std::array<uint64_t, (65 - kPrecision) << kPrecision> bins_{};
  uint64_t count_ = 0;
  uint64_t max_ = 0;
};

}  // namespace ebb
