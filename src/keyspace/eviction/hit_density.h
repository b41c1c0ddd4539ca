#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "keyspace/eviction/ghosts.h"
#include "keyspace/eviction/usage_record.h"

namespace ebb {

// The adaptive policies' model, after Beckmann, Chen and Cidon, "LHD" (NSDI 2018). Keys are classed
// by how often they have been used and how long ago. From the hits that each class gets, and the
// time that keys spend in it, it learns how many hits a key can be expected to earn for its stay.
//
// A key's record is a 9-bit stamp and a 3-bit count. Time is bytes inserted, not seconds.
class HitDensity {
 public:
  static constexpr size_t kTicksPerTurnover = 32;
  static constexpr uint8_t kHighestCount = 7;

  explicit HitDensity(Heap& heap);

  void Tick(size_t key_count);

  uint16_t RecordFor(uint8_t count) const { return RecordAt(ticks_, count); }
  static uint8_t CountOf(uint16_t record) { return (record >> kStampBits) & kHighestCount; }

  // A key that comes back soon after it left takes up where it was.
  uint16_t Insert(uint64_t hash) const {
    const std::optional<uint8_t> count = ghosts_.Find(hash);
    return RecordFor(count ? Raised(*count) : 0);
  }
  // Uses within one tick count once, so that a burst does not pass for popularity.
  uint16_t Use(uint16_t record) {
    const size_t age = AgeOf(record);
    ++classes_[CountOf(record)][BinOf(age)].hits;
    return age == 0 ? record : RecordFor(Raised(CountOf(record)));
  }
  void Depart(uint64_t hash, uint16_t record) { ghosts_.Add(hash, CountOf(record)); }

  // log2 of the hits to be expected for each tick of stay. The keys that eviction asks about are
  // also the model's sample of all keys.
  float Rank(uint16_t record) {
    Class& of_key = classes_[CountOf(record)][BinOf(AgeOf(record))];
    ++of_key.seen;
    return of_key.rank;
  }

  usage_record::Summary Summarize(uint16_t record) const {
    return {AgeOf(record) * kRecencyTicksPerTick, CountOf(record)};
  }
  uint16_t RecordFrom(usage_record::Summary summary) const {
    const size_t age = std::min(summary.age / kRecencyTicksPerTick, kStampMask / 2);
    return RecordAt(ticks_ - age, std::min(summary.reuses, kHighestCount));
  }

  // Ghosts are kept only while keys are being evicted. 0 drops them.
  void SizeGhostsFor(size_t key_count);

 private:
  static constexpr int kStampBits = 9;
  static constexpr size_t kStampMask = (1 << kStampBits) - 1;
  static constexpr size_t kBins = 18;
  static constexpr size_t kRecencyTicksPerTick = 8;

  struct Class {
    uint64_t hits = 0;  // These two since the last lesson.
    uint32_t seen = 0;
    float rank = 0;
    double past_hits = 0;
    double past_exposure = 0;  // Keys times ticks.
  };

  static uint16_t RecordAt(size_t tick, uint8_t count) {
    return usage_record::kFirstOfHitDensity | (count << kStampBits) | (tick & kStampMask);
  }
  static uint8_t Raised(uint8_t count) { return count < kHighestCount ? count + 1 : count; }
  size_t AgeOf(uint16_t record) const { return (ticks_ - record) & kStampMask; }
  // Two to each doubling.
  static size_t BinOf(size_t age) {
    if (age < 4) return age;
    const size_t exponent = std::bit_width(age) - 1;
    return (2 * exponent) + ((age >> (exponent - 1)) & 1);
  }

  void Learn(size_t key_count);
  void Rerank();

  std::array<std::array<Class, kBins>, kHighestCount + 1> classes_{};
  size_t ticks_ = 0;
  Ghosts ghosts_;
};

}  // namespace ebb
