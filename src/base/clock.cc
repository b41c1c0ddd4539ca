#include "base/clock.h"

namespace ebb {
namespace {

uint64_t ProcessorTicks() {
#if defined(__aarch64__)
  uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return __builtin_ia32_rdtsc();
#endif
}

struct Reading {
  Nanos time;
  uint64_t ticks;
};

// Both clocks at one moment: the tightest of several tries, since any one may be preempted.
Reading ReadBoth(const Clock& clock) {
  Reading best{};
  uint64_t tightest = UINT64_MAX;
  for (int attempt = 0; attempt < 8; ++attempt) {
    const uint64_t before = ProcessorTicks();
    const Nanos time = clock.Steady();
    const uint64_t spread = ProcessorTicks() - before;
    if (spread < tightest) {
      tightest = spread;
      best = {time, before + (spread / 2)};
    }
  }
  return best;
}

}  // namespace

SystemClock::SystemClock() {
  const Reading first = ReadBoth(*this);
  Reading last = first;
  while (last.time - first.time < std::chrono::microseconds(500)) last = ReadBoth(*this);
  const auto elapsed = static_cast<__uint128_t>((last.time - first.time).count());
  first_tick_ = first.ticks;
  nanos_per_tick_ = static_cast<uint64_t>((elapsed << 32) / (last.ticks - first.ticks));
}

Nanos SystemClock::Wall() const { return std::chrono::system_clock::now().time_since_epoch(); }

Nanos SystemClock::Steady() const { return std::chrono::steady_clock::now().time_since_epoch(); }

Nanos SystemClock::Stopwatch() const {
  const __uint128_t ticks = ProcessorTicks() - first_tick_;
  return Nanos(static_cast<int64_t>((ticks * nanos_per_tick_) >> 32));
}

void SystemClock::SpinUntil(Nanos reading) const {
  while (Stopwatch() < reading) {
  }
}

}  // namespace ebb
