#include "types/string/hyperloglog.h"

#include <gtest/gtest.h>

#include <string>

#include "table/table.h"
#include "types/string/sparse_runs.h"

namespace ebb {
namespace {

using namespace std::string_view_literals;

class HyperLogLogTest : public testing::Test {
 protected:
  static HyperLogLog View(const EntryRef& ref) { return *HyperLogLog::Open(ref.entry().value()); }

  static HllRegisters RegistersOf(const EntryRef& ref) {
    HllRegisters registers;
    EXPECT_TRUE(View(ref).MergeInto(registers));
    return registers;
  }

  EntryRef WithNumbers(std::string_view name, int count, size_t longest_sparse = 3000) {
    EntryRef ref = table_.Find(storage_.hash(name));
    HyperLogLogEditor::Clear(ref);
    HyperLogLogEditor editor(ref, longest_sparse);
    for (int number = 0; number < count; ++number) EXPECT_TRUE(editor.Add(std::to_string(number)));
    return ref;
  }

  Storage storage_{7};
  Table table_{storage_, Table::Role::kKeys};
};

// The expected values in these two come from Redis 8.8.
TEST_F(HyperLogLogTest, StoresTheBytesThatRedisDoes) {
  EntryRef ref = WithNumbers("letters", 0);
  for (const char* element : {"a", "b", "c"})
    EXPECT_TRUE(HyperLogLogEditor(ref, 3000).Add(element));
  EXPECT_EQ(ref.entry().value(),
            "HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x60\xf3\x80\x50\xb1\x84\x4b\xfb\x80\x42\x5a"sv);
}

TEST_F(HyperLogLogTest, CountsAsRedisDoes) {
  const EntryRef sparse = WithNumbers("sparse", 1000);
  EXPECT_EQ(View(sparse).Count().value(), 1001);
  EXPECT_EQ(sparse.entry().value().size(), 1923);
  const EntryRef dense = WithNumbers("dense", 20'000);
  EXPECT_EQ(View(dense).Count().value(), 19891);
  EXPECT_TRUE(View(dense).is_dense());
}

TEST_F(HyperLogLogTest, BothFormsHoldTheSameRegisters) {
  const EntryRef sparse = WithNumbers("sparse", 3000, SIZE_MAX);
  const EntryRef dense = WithNumbers("dense", 3000, 0);
  ASSERT_FALSE(View(sparse).is_dense());
  EXPECT_TRUE(RegistersOf(sparse).ranks == RegistersOf(dense).ranks);

  for (const size_t longest_sparse : {100, 10'000}) {
    EntryRef copy = WithNumbers("copy", 0);
    HyperLogLogEditor(copy, longest_sparse).Assign(RegistersOf(dense));
    EXPECT_EQ(View(copy).is_dense(), longest_sparse == 100);
    EXPECT_TRUE(RegistersOf(copy).ranks == RegistersOf(dense).ranks);
    copy.Erase();
  }
}

TEST_F(HyperLogLogTest, ASparseBodyThatIsCutOrLengthenedIsRefused) {
  EntryRef ref = WithNumbers("whole", 40);
  const std::string whole(ref.entry().value());
  for (size_t size = 16; size < whole.size() + 20; ++size) {
    ref.Assign(Type::kString, (whole + std::string(20, '\x83')).substr(0, size), kNever);
    EXPECT_EQ(View(ref).Count().has_value(), size == whole.size());
    EXPECT_EQ(HyperLogLogEditor(ref, 3000).Add("new").has_value(), size == whole.size());
  }
}

TEST(SparseRuns, SkippingFindsWhatReadingEachRunDoes) {
  Random random(5);
  for (int round = 0; round < 200; ++round) {
    // Half of the bytes look like the start of a two-byte code.
    std::string body(61, '\0');
    for (char& byte : body)
      byte = static_cast<char>(random() % 2 == 0 ? random() : 0x40 | (random() % 64));
    for (RunPlace place; place.offset + 1 < body.size();) {
      const SparseRun run = SparseRun::Read(body, place.offset);
      const RunPlace found = FindRun(body, place.first + random.Below(run.length));
      ASSERT_EQ(std::tie(found.offset, found.first, found.previous),
                std::tie(place.offset, place.first, place.previous));
      place = {place.offset + run.size, place.first + run.length, place.offset};
    }
  }
}

}  // namespace
}  // namespace ebb
