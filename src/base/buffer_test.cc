#include "base/buffer.h"

#include <gtest/gtest.h>

#include <string>

#include "base/random.h"

namespace ebb {
namespace {

TEST(Buffer, BehavesLikeAString) {
  Random random(1);
  Buffer buffer;
  std::string model;
  for (int step = 0; step < 2000; ++step) {
    const std::string bytes = random.HexDigits(1 + random.Below(900));
    const size_t offset = random.Below(model.size() + 1);
    if (const uint64_t choice = random.Below(8); choice < 5) {
      buffer.Append(bytes);
      model += bytes;
    } else if (choice < 7) {
      buffer.Insert(offset, bytes);
      model.insert(offset, bytes);
    } else {
      buffer.Consume(offset);
      model.erase(0, offset);
    }
    ASSERT_EQ(buffer.view(), model);
  }
  buffer.Consume(buffer.size());
  EXPECT_EQ(buffer.capacity(), 0);
}

}  // namespace
}  // namespace ebb
