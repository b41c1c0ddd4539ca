#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

// The slot sizes of an Arena: every multiple of 4 bytes up to 256, then 32 steps to each doubling,
// each raised as far as it can be without a page holding fewer slots.
namespace ebb::size_classes {

inline constexpr size_t kPageSize = size_t{64} << 10;
inline constexpr size_t kGrain = 4;
inline constexpr size_t kLargestSlot = 4680;

constexpr size_t NextSlotSize(size_t previous) {
  const size_t wanted = previous + std::max(kGrain, std::bit_floor(previous) / 32);
  const size_t raised = kPageSize / (kPageSize / wanted) / kGrain * kGrain;
  return previous < 256 ? previous + kGrain : raised;
}

struct Classes {
  size_t count = 0;
  std::array<uint16_t, 256> slot_size{};
  std::array<uint8_t, (kLargestSlot / kGrain) + 1> of_grains{};
};

inline constexpr Classes kClasses = [] {
  Classes classes;
  size_t grains = 0;
  for (size_t size = kGrain; grains < classes.of_grains.size(); size = NextSlotSize(size)) {
    for (; grains * kGrain <= size && grains < classes.of_grains.size(); ++grains) {
      classes.of_grains[grains] = classes.count;
    }
    classes.slot_size[classes.count++] = size;
  }
  return classes;
}();

constexpr uint8_t ClassOf(size_t size) { return kClasses.of_grains[(size + kGrain - 1) / kGrain]; }
constexpr size_t SlotSizeFor(size_t size) { return kClasses.slot_size[ClassOf(size)]; }

}  // namespace ebb::size_classes
