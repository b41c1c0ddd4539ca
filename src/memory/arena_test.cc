#include "memory/arena.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/random.h"

namespace ebb {
namespace {

class ArenaTest : public testing::Test {
 protected:
  struct Block {
    Handle handle;
    std::string bytes;
  };

  ~ArenaTest() override {
    while (!blocks_.empty()) FreeOne();
  }

  void Add(size_t size) {
    const Block& block = blocks_.emplace_back(
        Block{arena_.Allocate(size), std::string(size, static_cast<char>(random_()))});
    CopyBytes(arena_.At(block.handle), block.bytes);
  }

  void FreeOne() {
    std::swap(blocks_[random_.Below(blocks_.size())], blocks_.back());
    arena_.Free(blocks_.back().handle);
    blocks_.pop_back();
  }

  void Compact() {
    for (Budget slice = Budget::OfSteps(50); !arena_.MarkSparsePages(slice);) {
      slice = Budget::OfSteps(50);
    }
    for (Block& block : blocks_) block.handle = arena_.Relocate(block.handle);
    Budget unlimited = Budget::Unlimited();
    arena_.ReleaseEmptyPages(unlimited, 0);
  }

  void ExpectIntact() {
    size_t total = 0;
    for (const Block& block : blocks_) {
      ASSERT_EQ(std::string_view(arena_.At(block.handle), block.bytes.size()), block.bytes);
      total += size_classes::SlotSizeFor(block.bytes.size());
    }
    EXPECT_EQ(arena_.used_bytes(), total);
  }

  Arena arena_{size_t{1} << 30};
  Random random_{1};
  std::vector<Block> blocks_;
};

TEST(SizeClasses, WasteUnderATenthOfAnySlot) {
  for (size_t size = 1; size <= size_classes::kLargestSlot; ++size) {
    const size_t slot = size_classes::SlotSizeFor(size);
    ASSERT_GE(slot, size);
    ASSERT_LE(slot - size, std::max<size_t>(3, slot / 10)) << size;
  }
}

TEST_F(ArenaTest, KeepsEveryBlockThroughChurnAndCompaction) {
  for (int round = 0; round < 12; ++round) {
    const size_t largest = 1 + random_.Below(round % 2 == 0 ? 40 : size_classes::kLargestSlot);
    for (int i = 0; i < 5000; ++i) Add(1 + random_.Below(largest));
    for (size_t i = random_.Below(blocks_.size()); i > 0; --i) FreeOne();
    if (round % 3 == 0) Compact();
    ExpectIntact();
  }
}

TEST_F(ArenaTest, CompactionLeavesOnlyThePagesThatSurvivorsNeed) {
  for (int i = 0; i < 20'000; ++i) Add(256);
  while (blocks_.size() > 1024) FreeOne();
  EXPECT_GT(arena_.ReclaimableBytes(), size_t{4} << 20);
  Compact();
  ExpectIntact();
  EXPECT_EQ(arena_.held_bytes(), 1024 * 256);
  EXPECT_EQ(arena_.ReclaimableBytes(), 0);
}

}  // namespace
}  // namespace ebb
