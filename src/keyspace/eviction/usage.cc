#include "keyspace/eviction/usage.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ebb {
namespace {

constexpr size_t kRecencyTicksPerTurnover = 256;

// Within 0.09 of log2, and rising with it: a float's bits are its logarithm, piece by piece.
double RoughLog2(uint64_t value) {
  return (std::bit_cast<int32_t>(static_cast<float>(static_cast<int64_t>(value))) * 0x1p-23) - 127;
}

}  // namespace

Usage::Usage(const Config& config, Storage& storage)
    : config_(config),
      random_(storage.random),
      frequency_(config, storage.random),
      density_(storage.heap),
      ticks_at_refresh_(recency_.ticks()) {}

void Usage::OnInsert(Entry& entry, uint64_t hash) {
  if (keeps_recency()) entry.set_usage(recency_.stamp());
  else if (ranking() == Ranking::kHitDensity) entry.set_usage(density_.Insert(hash));
  else entry.set_usage(frequency_.RecordFor(Frequency::kNewKeyCount));
}

void Usage::PassSecond(size_t key_count) {
  recency_.PassSecond();
  frequency_.PassSecond();
  bytes_per_tick_ = 0;  // The limit or the policy may have changed.
  if (ranking() != Ranking::kHitDensity || config_.maxmemory == 0 || key_count == 0)
    density_.SizeGhostsFor(0);
}

void Usage::TickForGrowth(size_t key_count) {
  const bool adaptive = ranking() == Ranking::kHitDensity;
  const size_t ticks_per_turnover =
      adaptive ? HitDensity::kTicksPerTurnover : kRecencyTicksPerTurnover;
  bytes_per_tick_ = std::max<size_t>(1, config_.maxmemory / ticks_per_turnover);
  const size_t ticks = std::min(growth_ / bytes_per_tick_, ticks_per_turnover);
  growth_ %= bytes_per_tick_;
  if (adaptive && std::exchange(evicting_, false)) density_.SizeGhostsFor(key_count);
  for (size_t i = 0; i < ticks; ++i) {
    if (adaptive) density_.Tick(key_count);
    else if (ranking() == Ranking::kLastUse || ranking() == Ranking::kLastChange) recency_.Tick();
  }
}

bool Usage::TakeRefreshDue() {
  const bool is_worn =
      ranking() == Ranking::kFrequency
          ? frequency_.periods() - periods_at_refresh_ >= Frequency::kPeriodsPerRefresh
          : keeps_recency() && recency_.ticks() - ticks_at_refresh_ >= Recency::kTicksPerRefresh;
  const bool due = std::exchange(model_at_refresh_, model()) != model() || is_worn;
  if (due) {
    periods_at_refresh_ = frequency_.periods();
    ticks_at_refresh_ = recency_.ticks();
  }
  return due;
}

void Usage::Refresh(Entry& entry) const {
  uint16_t record = RecordOf(entry);
  if (model() == Model::kRecency) record = recency_.Refresh(record);
  if (model() == Model::kFrequency) record = frequency_.Refresh(record);
  if (record != entry.usage()) entry.set_usage(record);
}

uint16_t Usage::Translate(uint16_t record) const {
  const auto with = [this](Model which, auto action) {
    if (which == Model::kRecency) return action(recency_);
    return which == Model::kFrequency ? action(frequency_) : action(density_);
  };
  const usage_record::Summary summary =
      with(usage_record::ModelOf(record), [&](const auto& from) { return from.Summarize(record); });
  return with(model(), [&](const auto& to) { return to.RecordFrom(summary); });
}

double Usage::Score(const Entry& entry) {
  constexpr size_t kTableBytesPerKey = 13;
  switch (ranking()) {
    case Ranking::kLastUse:
    case Ranking::kLastChange:
      return -RoughLog2(recency_.AgeOf(RecordOf(entry)) + 1);
    case Ranking::kFrequency:
      return frequency_.CountOf(RecordOf(entry));
    case Ranking::kHitDensity:
      return density_.Rank(RecordOf(entry)) - RoughLog2(entry.MemoryUsage(1) + kTableBytesPerKey);
    case Ranking::kDeadline:
      return static_cast<double>(entry.deadline().bits());
    default:
      return static_cast<double>(random_.Below(1 << 30));
  }
}

std::optional<uint64_t> Usage::IdleSeconds(const Entry& entry) const {
  if (!keeps_recency()) return std::nullopt;
  return recency_.IdleSeconds(RecordOf(entry));
}

std::optional<uint8_t> Usage::UseCount(const Entry& entry) const {
  if (keeps_recency()) return std::nullopt;
  if (ranking() == Ranking::kHitDensity) return HitDensity::CountOf(RecordOf(entry));
  return frequency_.CountOf(RecordOf(entry));
}

void Usage::SetIdleSeconds(Entry& entry, uint64_t seconds) const {
  if (keeps_recency()) entry.set_usage(recency_.StampFor(seconds));
}

void Usage::SetUseCount(Entry& entry, uint8_t count) const {
  if (ranking() == Ranking::kFrequency) entry.set_usage(frequency_.RecordFor(count));
  if (ranking() == Ranking::kHitDensity)
    entry.set_usage(density_.RecordFor(std::min(count, HitDensity::kHighestCount)));
}

}  // namespace ebb
