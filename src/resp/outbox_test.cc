#include "resp/outbox.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "base/random.h"

namespace ebb {
namespace {

// Its owner lets go at once.
Loan Lend(const std::string& bytes) {
  char* const block = strdup(bytes.c_str());
  return {{block, bytes.size()}, SharedBlock::Share(block)->Borrow()};
}

std::string Contents(const Outbox& box) {
  std::string all;
  box.ForEachRun([&](std::string_view run) {
    EXPECT_FALSE(run.empty());
    all += run;
    return true;
  });
  return all;
}

// In the model, only borrowed bytes are '#'.
size_t PositionOutsideLoans(const std::string& model, Random& random) {
  return std::min(model.find_first_not_of('#', random.Below(model.size() + 1)), model.size());
}

void AppendSome(Outbox& box, std::string& model, Random& random) {
  for (uint64_t left = random.Below(4); left > 0; --left) {
    const bool borrows = random.Below(2) == 0;
    const size_t size = 1 + random.Below(9);
    const std::string bytes = borrows ? std::string(size, '#') : random.HexDigits(size);
    if (borrows) box.Append(Lend(bytes));
    else box.Append(bytes);
    model += bytes;
  }
}

TEST(Outbox, BehavesLikeAString) {
  Random random(1);
  Outbox box;
  std::string model;
  for (int step = 0; step < 20'000; ++step) {
    if (const uint64_t choice = random.Below(8); choice < 3) {
      AppendSome(box, model, random);
    } else if (choice < 5) {
      Outbox other;
      AppendSome(other, model, random);
      box.Absorb(other);
      ASSERT_TRUE(other.empty());
    } else if (choice < 7) {
      const size_t one = PositionOutsideLoans(model, random);
      const size_t other = choice == 5 ? one : PositionOutsideLoans(model, random);
      const auto [begin, end] = std::minmax(one, other);
      const std::string bytes = random.HexDigits(random.Below(5));
      box.Replace(begin, end, bytes);
      model.replace(begin, end - begin, bytes);
    } else {
      const size_t count = random.Below(model.size() + 1);
      box.Consume(count);
      model.erase(0, count);
    }
    ASSERT_EQ(Contents(box), model);
    ASSERT_EQ(box.size(), model.size());
    ASSERT_EQ(box.size() - box.copied_size(), std::ranges::count(model, '#'));
  }
  box.Consume(box.size());
  EXPECT_EQ(box.capacity(), 0);
}

TEST(Outbox, ALoanCountsWholeUntilAllOfItHasGone) {
  Outbox box;
  box.Append(Lend(std::string(1000, '#')));
  box.Consume(999);
  EXPECT_EQ(box.capacity(), 1000);
  box.Consume(1);
  EXPECT_EQ(box.capacity(), 0);
}

}  // namespace
}  // namespace ebb
