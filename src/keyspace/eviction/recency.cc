#include "keyspace/eviction/recency.h"

#include <algorithm>
#include <functional>

namespace ebb {

void Recency::PassSecond() {
  ++seconds_;
  second_starts_.push_front(++ticks_);
  while (second_starts_.size() > 1 && ticks_ - second_starts_.end()[-2] > kCount)
    second_starts_.pop_back();
}

uint16_t Recency::Refresh(uint16_t stamp) const {
  return AgeOf(stamp) < kOldestFine ? stamp : CoarseStampFor(IdleSeconds(stamp));
}

uint64_t Recency::IdleSeconds(uint16_t stamp) const {
  if (IsCoarse(stamp)) {
    const uint64_t periods = ((seconds_ / kCoarseSeconds) - (stamp - kFirstCoarse)) % kCoarseCount;
    return periods * kCoarseSeconds;
  }
  const uint64_t tick = ticks_ - AgeOf(stamp);
  if (tick < second_starts_.back())
    return second_starts_.size() - 1 + (second_starts_.back() - tick);
  return std::ranges::lower_bound(second_starts_, tick, std::greater()) - second_starts_.begin();
}

uint16_t Recency::StampFor(uint64_t idle_seconds) const {
  idle_seconds = std::min(idle_seconds, kLongestIdle);
  const size_t known = std::min<size_t>(idle_seconds, second_starts_.size() - 1);
  const uint64_t tick = second_starts_[known] - (idle_seconds - known);
  return ticks_ - tick < kOldestFine ? tick & kCount : CoarseStampFor(idle_seconds);
}

uint16_t Recency::CoarseStampFor(uint64_t idle_seconds) const {
  const uint64_t used_at = seconds_ - std::min(idle_seconds, kLongestIdle);
  return kFirstCoarse + (used_at / kCoarseSeconds % kCoarseCount);
}

}  // namespace ebb
