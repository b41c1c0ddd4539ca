#include "types/list/list.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "table/table.h"
#include "types/list/chunked_list.h"

namespace ebb {
namespace {

using enum ListEnd;

class ListTest : public testing::Test {
 protected:
  void Fill(ListEditor& editor, size_t count, std::string_view element) {
    editor.Push(kRight, std::vector(count, element));
  }

  Storage storage_{7};
  Table table_{storage_, Table::Role::kKeys};
  EntryRef ref_ = table_.Find(storage_.hash("list"));
};

class ListModelTest : public ListTest, public testing::WithParamInterface<int64_t> {
 protected:
  // Few enough kinds that removals find some, on both sides of each change of encoding.
  std::string AnyElement() {
    const uint64_t kind = random_.Below(100);
    if (kind == 0) return std::string(5000 + random_.Below(2) * 4000, 'h');
    if (kind < 5) return std::string(250 + random_.Below(6), 'l');
    if (kind < 50) return std::to_string(static_cast<int>(random_.Below(9) * 100) - 200);
    return std::string(random_.Below(9), 's');
  }
  auto Place(size_t index) { return model_.begin() + static_cast<ptrdiff_t>(index); }

  void Push(ListEditor& editor, ListEnd end) {
    std::vector<std::string> elements(1 + random_.Below(random_.Below(8) == 0 ? 120 : 3));
    std::ranges::generate(elements, [&] { return AnyElement(); });
    editor.Push(end, std::vector<std::string_view>(elements.begin(), elements.end()));
    if (end == kLeft) model_.insert(model_.begin(), elements.rbegin(), elements.rend());
    else model_.insert(model_.end(), elements.begin(), elements.end());
  }

  void Drop(ListEditor& editor, ListEnd end) {
    const size_t count = random_.Below(12) == 0 ? random_.Below(model_.size() + 1) : 1;
    editor.Drop(end, count);
    if (end == kLeft) model_.erase(model_.begin(), Place(count));
    else model_.resize(model_.size() - count);
  }

  void Remove(ListEditor& editor, ListEnd from) {
    const std::string element = AnyElement();
    const size_t most = random_.Below(4) == 0 ? SIZE_MAX : 1 + random_.Below(5);
    if (from == kRight) std::ranges::reverse(model_);
    size_t removed = 0;
    std::erase_if(model_,
                  [&](auto& held) { return held == element && removed < most && ++removed; });
    if (from == kRight) std::ranges::reverse(model_);
    EXPECT_EQ(editor.Remove(element, from, most), removed);
  }

  void Change(ListEditor& editor) {
    const ListEnd end = random_.Below(2) == 0 ? kLeft : kRight;
    const size_t index = random_.Below(model_.size());
    switch (model_.empty() ? 0 : random_.Below(6)) {
      case 0:
        return Push(editor, end);
      case 1:
        return Drop(editor, end);
      case 2:
        return Remove(editor, end);
      case 3:
        return editor.Set(index, model_[index] = AnyElement());
      case 4:
        return editor.Insert(index + 1, *model_.insert(Place(index + 1), AnyElement()));
      default:
        std::ranges::rotate(model_, end == kLeft ? Place(1) : model_.end() - 1);
        return editor.Rotate(end);
    }
  }

  void ExpectModelIn(const Entry& entry) {
    const List list(entry);
    ASSERT_EQ(list.size(), model_.size());
    size_t index = 0;
    list.ForEach([&](const Element& element) { ASSERT_TRUE(element.text() == model_[index++]); });
    list.Walk(index - 1, index, kLeft,
              [&](const Element& element) { ASSERT_TRUE(element.text() == model_[--index]); });
  }

  Random random_{11};
  std::vector<std::string> model_;
};

TEST_P(ListModelTest, AgreesWithAVector) {
  ListEditor editor(ref_, GetParam());
  for (int step = 0; step < 2500 && !HasFailure(); ++step) {
    Change(editor);
    const Entry& entry = ref_.entry();
    ASSERT_TRUE(!entry.holds_object() || entry.object<ChunkedList>().IsConsistent());
    ASSERT_EQ(entry.holds_object() ? entry.object().spent() : entry.value().empty(),
              model_.empty());
    if (model_.empty()) continue;
    const size_t index = random_.Below(model_.size());
    ASSERT_EQ((*List(entry).At(index)).text(), model_[index]);
    if (step % 16 != 0) continue;
    EntryRef copy = table_.Find(storage_.hash("copy"));
    copy.AssignCopy(entry);
    ExpectModelIn(copy.entry());
  }
}

INSTANTIATE_TEST_SUITE_P(Limits, ListModelTest, testing::Values(0, 4, 128, -1, -2, -5));

TEST_F(ListTest, UnpacksPastTheLimitAndPacksAtHalfOfItKeepingItsDeadline) {
  ListEditor editor(ref_, 8);
  ref_.SetDeadline(Deadline::At(99));
  Fill(editor, 8, "a");
  EXPECT_FALSE(ref_.entry().holds_object());
  editor.Push(kLeft, "b");
  editor.Drop(kRight, 4);
  EXPECT_TRUE(ref_.entry().holds_object());
  editor.Drop(kRight, 1);
  EXPECT_FALSE(ref_.entry().holds_object());
  EXPECT_EQ(ref_.deadline(), Deadline::At(99));
}

TEST_F(ListTest, MoreEmptyElementsThanAPackedCountHoldsAreAllKept) {
  ListEditor editor(ref_, INT32_MAX);
  Fill(editor, 70'000, "");
  EXPECT_EQ(editor.size(), 70'000);
}

TEST_F(ListTest, ALargeListWastesLittleMemory) {
  ListEditor editor(ref_, -2);
  Fill(editor, 20'000, std::string(32, 'v'));
  EXPECT_LT(storage_.heap.used_bytes(), 20'000 * 35);
}

TEST_F(ListTest, ALongTrimmedPartIsFreedInSlices) {
  ListEditor editor(ref_, 2);
  Fill(editor, 1000, "a");
  editor.Drop(kLeft, 900);
  EXPECT_EQ(editor.size(), 100);
  EXPECT_EQ(storage_.freer.pending(), 1);
}

}  // namespace
}  // namespace ebb
