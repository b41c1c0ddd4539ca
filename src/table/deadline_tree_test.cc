#include "table/deadline_tree.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "base/random.h"

namespace ebb {
namespace {

TEST(DeadlineTree, AgreesWithAnArrayOfLeaves) {
  Heap heap;
  DeadlineTree tree(heap);
  Random random(1);
  std::vector<Deadline> model;
  for (const size_t target : {9, 1, 70, 7, 1200, 64, 520, 1}) {
    while (model.size() != target) {
      if (model.size() < target) {
        tree.PushLeaf();
        model.push_back(kNever);
      } else {
        tree.PopLeaf();
        model.pop_back();
      }
      const BucketId id = random.Below(model.size());
      const Deadline deadline = Deadline::FromBits(random.Below(5000));
      if (random.Below(2) == 0) tree.Reset(id, model[id] = deadline);
      else tree.Lower(id, model[id] = std::min(model[id], deadline));

      const Deadline limit = Deadline::FromBits(random.Below(300));
      const auto found = std::find_if(model.begin() + id, model.end(),
                                      [&](Deadline leaf) { return leaf < limit; });
      ASSERT_EQ(tree.FindEarlier(limit, id).value_or(model.size()), found - model.begin());
      ASSERT_EQ(tree.earliest(), std::ranges::min(model));
    }
    ASSERT_TRUE(tree.IsConsistent());
  }
}

}  // namespace
}  // namespace ebb
