#include "types/bloom_filter.h"

#include <gtest/gtest.h>

#include <vector>

#include "base/hash.h"
#include "base/text/numbers.h"

namespace ebb {
namespace {

using Addition = BloomFilter::Addition;

std::vector<std::string_view> LayersOf(const BloomFilter& filter) {
  std::vector<std::string_view> layers(filter.layer_count());
  for (size_t i = 0; i < layers.size(); ++i) layers[i] = filter.bits(i);
  return layers;
}

TEST(BloomFilter, KeepsItsErrorRateAndEveryItemAsItGrows) {
  constexpr int kAbsent = 20'000;
  Storage storage(1);
  const Owned<BloomFilter> filter =
      BloomFilter::Make(storage, {.error_rate = 0.02, .capacity = 50});
  int added = 0;
  for (const int total : {50, 750, 12'750}) {
    while (added < total) filter->Add(NumberText(added++));
    int wrong = 0;
    for (int i = 1; i <= kAbsent; ++i) wrong += filter->MayContain(NumberText(-i)) ? 1 : 0;
    EXPECT_LT(wrong, kAbsent * 0.02) << total;
  }
  EXPECT_EQ(filter->layer_count(), 8);
  for (int i = 0; i < added; ++i) ASSERT_TRUE(filter->MayContain(NumberText(i))) << i;
}

// Saved filters would forget their items if this changed.
TEST(BloomFilter, HasTheSameBitsUnderEverySeedAndInEveryVersion) {
  for (const uint64_t seed : {1, 2}) {
    Storage storage(seed);
    const Owned<BloomFilter> filter = BloomFilter::Make(storage, {});
    for (int i = 0; i < 50; ++i) filter->Add(NumberText(i));
    EXPECT_EQ(HashBytes(filter->bits(0), 0), 16706911415741649558U);
  }
}

TEST(BloomFilter, RefusesToPassALimitAndTakesNothing) {
  Storage storage(1);
  EXPECT_EQ(BloomFilter::Make(storage, {.error_rate = 1e-9, .capacity = 1 << 30}), nullptr);
  EXPECT_LT(storage.heap.slack_bytes(), 1000);

  const Owned<BloomFilter> filter = BloomFilter::Make(storage, {.capacity = 1, .expansion = 9999});
  EXPECT_EQ(filter->Add("a", 1000), Addition::kAdded);
  EXPECT_EQ(filter->Add("b", 1000), Addition::kTooLarge);
  EXPECT_EQ(filter->Add("a", 1000), Addition::kPresent);
  EXPECT_EQ(filter->count(), 1);
}

TEST(BloomFilter, IsRestoredOnlyFromPartsThatFit) {
  Storage storage(1);
  const Owned<BloomFilter> filter = BloomFilter::Make(storage, {.capacity = 10});
  for (int i = 0; i < 20; ++i) filter->Add(NumberText(i));
  const std::vector<std::string_view> layers = LayersOf(*filter);

  const auto copy = BloomFilter::Restore(storage, filter->shape(), filter->count(), layers);
  EXPECT_EQ(LayersOf(*copy), layers);
  EXPECT_EQ(BloomFilter::Restore(storage, filter->shape(), 31, layers), nullptr);
  EXPECT_EQ(BloomFilter::Restore(storage, filter->shape(), 9, layers), nullptr);
  EXPECT_EQ(BloomFilter::Restore(storage, {.capacity = 1 << 20}, 20, layers), nullptr);
  EXPECT_EQ(BloomFilter::Restore(storage, {.error_rate = 0}, 20, layers), nullptr);
}

}  // namespace
}  // namespace ebb
