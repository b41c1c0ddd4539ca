#include "types/packed.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "table/table.h"

namespace ebb {
namespace {

std::string Encode(std::string_view text) {
  const EncodedElement element(text);
  std::string bytes(element.size(), '\0');
  EXPECT_EQ(element.WriteTo(bytes.data()), bytes.data() + bytes.size());
  return bytes;
}

std::vector<std::string> TextsAtEveryBoundary() {
  std::vector<std::string> texts = {"-0", "01", "+1", " 1", "1 ", "-", "9223372036854775808"};
  for (const size_t size : {0, 1, 127, 128, 255, 256, 65535, 65536}) texts.emplace_back(size, 'x');
  for (const int64_t integer : {INT64_MIN, INT64_MAX, int64_t{0}, int64_t{111}, int64_t{112}}) {
    texts.push_back(std::to_string(integer));
  }
  for (int bits = 7; bits < 63; bits += 8) {
    const int64_t edge = int64_t{1} << bits;
    for (const int64_t integer : {edge - 1, edge, -edge, -edge - 1}) {
      texts.push_back(std::to_string(integer));
    }
  }
  return texts;
}

TEST(Packed, AnElementReadsBackAndEqualsOnlyItself) {
  const std::vector<std::string> texts = TextsAtEveryBoundary();
  for (const std::string& text : texts) {
    const std::string bytes = Encode(text);
    EXPECT_EQ(Element::At(bytes.data()).text(), text);
    EXPECT_EQ(packed::Skip(bytes.data()), bytes.data() + bytes.size());
    for (const std::string& other : texts) {
      EXPECT_EQ(EncodedElement(other).IsAt(bytes.data()), other == text);
    }
  }
}

TEST(Packed, IntegersTakeTheFewestBytes) {
  EXPECT_EQ(Encode("111").size(), 1);
  EXPECT_EQ(Encode("-128").size(), 2);
  EXPECT_EQ(Encode("8388607").size(), 4);
  EXPECT_EQ(Encode("1800000000000").size(), 7);
}

TEST(Packed, SplicingMatchesAVector) {
  Storage storage(1);
  Table table(storage, Table::Role::kKeys);
  EntryRef ref = table.Find(storage.hash("key"));
  ref.Assign(Type::kList, "", kNever);
  const std::vector<std::string> texts = TextsAtEveryBoundary();
  std::vector<std::string> model;
  for (int step = 0; step < 1000; ++step) {
    const size_t index = storage.random.Below(model.size() + 1);
    const size_t removed = std::min(storage.random.Below(4), model.size() - index);
    model.erase(model.begin() + index, model.begin() + index + removed);
    std::vector<EncodedElement> inserted;
    for (size_t count = storage.random.Below(3); count > 0; --count) {
      const std::string& text = texts[storage.random.Below(texts.size())];
      model.insert(model.begin() + index + inserted.size(), text);
      inserted.emplace_back(text);
    }
    SplicePacked(ref, std::ranges::next(Packed(ref.entry().value()).begin(), index), removed,
                 inserted);

    const Packed packed(ref.entry().value());
    std::vector<std::string> held;
    for (const Element element : packed) held.emplace_back(element.text());
    ASSERT_EQ(held, model);
    ASSERT_EQ(packed.size(), model.size());
    ASSERT_EQ(packed.bytes().empty(), model.empty());
  }
}

}  // namespace
}  // namespace ebb
