#include "keyspace/eviction/hit_density.h"

#include <algorithm>
#include <cmath>

namespace ebb {
namespace {

constexpr size_t kTicksPerLesson = 4;
constexpr double kMemory = 0.97;  // The share of the past that a lesson keeps.

// Until a class has had hits of its own, its rate is taken to be kPriorRate * (count + 1) / age,
// with the weight of kPriorHits.
constexpr double kPriorHits = 8;
constexpr double kPriorRate = 0.3;

double WidthOf(size_t bin) { return bin < 4 ? 1 : std::ldexp(1, static_cast<int>(bin / 2) - 1); }

double MeanAgeOf(size_t bin) {
  const double first =
      bin < 4 ? static_cast<double>(bin) : WidthOf(bin) * static_cast<double>(2 + (bin % 2));
  return first + ((WidthOf(bin) - 1) / 2);
}

}  // namespace

HitDensity::HitDensity(Heap& heap) : ghosts_(heap) { Rerank(); }

void HitDensity::Tick(size_t key_count) {
  if (++ticks_ % kTicksPerLesson != 0) return;
  Learn(key_count);
  Rerank();
}

void HitDensity::SizeGhostsFor(size_t key_count) {
  const size_t capacity = ghosts_.capacity();
  if (key_count > 2 * capacity || 2 * key_count + 4 < capacity || key_count == 0)
    ghosts_.Resize(key_count);
}

void HitDensity::Learn(size_t key_count) {
  double seen = 0;
  for (const auto& by_age : classes_) {
    for (const Class& one : by_age) seen += one.seen;
  }
  for (auto& by_age : classes_) {
    for (Class& one : by_age) {
      if (seen > 0) {
        one.past_hits = (kMemory * one.past_hits) + static_cast<double>(one.hits);
        one.past_exposure = (kMemory * one.past_exposure) +
                            (one.seen / seen * static_cast<double>(kTicksPerLesson * key_count));
      }
      one.hits = one.seen = 0;
    }
  }
}

// A class is worth the best rate that a key could earn by staying on from it, to any later age.
void HitDensity::Rerank() {
  for (size_t count = 0; count < classes_.size(); ++count) {
    auto& by_age = classes_[count];
    std::array<double, kBins> rate{};
    std::array<double, kBins> chance{};  // Of a hit while passing through the bin.
    for (size_t bin = 0; bin < kBins; ++bin) {
      const double prior_exposure =
          kPriorHits * (MeanAgeOf(bin) + 1) / (kPriorRate * static_cast<double>(count + 1));
      rate[bin] =
          (by_age[bin].past_hits + kPriorHits) / (by_age[bin].past_exposure + prior_exposure);
      chance[bin] = -std::expm1(-rate[bin] * WidthOf(bin));
    }
    for (size_t from = 0; from < kBins; ++from) {
      double unhit = 1;
      double hits = 0;
      double stay = 0;
      double best = 0;
      for (size_t bin = from; bin < kBins; ++bin) {
        hits += unhit * chance[bin];
        stay += unhit * chance[bin] / rate[bin];
        unhit -= unhit * chance[bin];
        best = std::max(best, hits / stay);
      }
      by_age[from].rank = static_cast<float>(std::log2(best));
    }
  }

  // The oldest keys go first, before their stamps wrap and they pass for new.
  float lowest = 0;
  for (const auto& by_age : classes_)
    lowest = std::min(lowest, std::ranges::min(by_age, {}, &Class::rank).rank);
  for (auto& by_age : classes_) by_age.back().rank = lowest - 1;
}

}  // namespace ebb
