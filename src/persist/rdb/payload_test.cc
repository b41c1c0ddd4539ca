#include "persist/rdb/payload.h"

#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include <string>

#include "persist/rdb/format.h"
#include "persist/rdb/value/containers.h"
#include "persist/rdb/value/listpack.h"
#include "table/table.h"
#include "types/list/list.h"
#include "types/members/hash.h"
#include "types/stream/stream.h"
#include "types/zset/sorted_set.h"

namespace ebb::rdb {
namespace {

class Payload : public testing::Test {
 protected:
  // Restores a value given in hex, and describes it.
  std::string Restore(const std::string& hex) {
    std::string payload = absl::HexStringToBytes(hex + "0e00");
    const uint64_t checksum = Checksum(0, payload);
    payload.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
    EntryRef ref = table_.Find(storage_.hash("key"));
    if (ref.exists()) ref.Erase();
    const Outcome<> restored = RestoreValue(payload, config_, ref);
    return restored ? Describe(ref.entry()) : restored.error();
  }

  const Entry& RoundTrip(const Entry& original) {
    EntryRef ref = table_.Find(storage_.hash("copy"));
    if (ref.exists()) ref.Erase();
    EXPECT_TRUE(RestoreValue(DumpValue(original, config_), config_, ref));
    return ref.entry();
  }

  static std::string Describe(const Entry& entry) {
    std::string text(TypeName(entry.type()));
    const auto add = [&](std::string_view word) { text.append(" ").append(word); };
    if (entry.type() == Type::kList) {
      List(entry).ForEach([&](const Element& element) { add(element.text()); });
    } else if (entry.type() == Type::kStream) {
      add(StreamIdText(entry.object<Stream>().history().last_id));
      entry.object<Stream>().entries().ForEach({}, [&](const StreamEntry& each) {
        add(StreamIdText(each.id()));
        each.ForEachField([&](const Element& name, const Element& value) {
          add(name.text());
          add(value.text());
        });
        return true;
      });
    } else {
      Members(&entry).ForEach([&](const Member& member) {
        add(member.name.text());
        if (entry.type() == Type::kHash) add(member.value.text());
        if (entry.type() == Type::kSortedSet) add(NumberText(ScoreOf(member)));
        if (member.deadline != kNever) add(NumberText(member.deadline.unix_ms()));
      });
    }
    return text;
  }

  Config config_;
  Storage storage_{1};
  Table table_{storage_, Table::Role::kKeys};
};

constexpr std::string_view kRefused = "ERR Bad data format";

TEST(Checksum, IsTheOneThatRedisUses) {
  EXPECT_EQ(Checksum(Checksum(0, "1234"), "56789"), 0xe9c6d914c4b8d9ca);
}

TEST_F(Payload, AChecksumMayBeLeftOutButNotWrong) {
  const auto is_taken_with = [&](const std::string& checksum) {
    EntryRef ref = table_.Find(storage_.hash(checksum));
    return RestoreValue(absl::HexStringToBytes("0001610e00" + checksum), config_, ref).has_value();
  };
  EXPECT_TRUE(is_taken_with("0000000000000000"));
  EXPECT_FALSE(is_taken_with("0100000000000000"));
}

TEST_F(Payload, TheEncodingsOfOlderServersAreRead) {
  // "a", 5, "b", -2.
  const std::string ziplist =
      "1616000000120000000400"
      "000161"
      "03f6"
      "020162"
      "03fefe"
      "ff";
  EXPECT_EQ(Restore("0a" + ziplist), "list a 5 b -2");
  EXPECT_EQ(Restore("0e02" + ziplist + ziplist), "list a 5 b -2 a 5 b -2");
  EXPECT_EQ(Restore("0d" + ziplist), "hash a 5 b -2");
  EXPECT_EQ(Restore("0c" + ziplist), "zset b -2 a 5");
  EXPECT_EQ(Restore("0908"
                    "01"
                    "0161"
                    "01017800"
                    "ff"),
            "hash a x");
  EXPECT_EQ(Restore("0302"
                    "0161fe"
                    "016203312e35"),
            "zset b 1.5 a inf");
  EXPECT_EQ(Restore("1601"
                    "09"
                    "0161"
                    "0178"),
            "hash a x 9");
  EXPECT_EQ(Restore("0f"
                    "00"
                    "00"
                    "0701"
                    "00"),
            "stream 7-1");
}

TEST_F(Payload, ValuesThatBreakTheirTypesRulesAreRefused) {
  EXPECT_EQ(Restore("0202"
                    "0161"
                    "0161"),
            kRefused)
      << "a member twice";
  EXPECT_EQ(Restore("0402"
                    "01610178"
                    "01610179"),
            kRefused)
      << "a field twice";
  EXPECT_EQ(Restore("0501"
                    "0161"
                    "000000000000f87f"),
            kRefused)
      << "a score of NaN";
  EXPECT_EQ(Restore("0100"), kRefused) << "an empty list";
  EXPECT_EQ(Restore("0f"
                    "00"
                    "01"
                    "0701"
                    "00"),
            kRefused)
      << "a length with no entry";
  EXPECT_EQ(Restore("0101"
                    "0161"
                    "00"),
            kRefused)
      << "bytes left over";
}

TEST_F(Payload, ADeclaredSizeTakesNoMemory) {
  for (const char* hex : {"0280ffffffff0161", "0480ffffffff01610161", "0580ffffffff0161",
                          "0080ffffffff61", "00c30180ffffffff61"}) {
    EXPECT_EQ(Restore(hex), kRefused) << hex;
    EXPECT_LT(storage_.used_bytes(), 100'000) << hex;
  }
}

TEST_F(Payload, NamesWhoseHashesClashAreNotTakenForRepeats) {
  config_.encoding.hash_max_listpack_entries = 1000;
  EntryRef ref = table_.Find(storage_.hash("original"));
  ref.Assign(Type::kHash, "", kNever);
  for (int i = 0; i < 1000; ++i) {
    const std::string name = std::to_string(i);
    FieldSlot(ref, name).Assign("v", kNever, config_.encoding);
  }
  EXPECT_EQ(Describe(RoundTrip(ref.entry())), Describe(ref.entry()));
}

TEST_F(Payload, ListElementsOfEveryWidthComeBack) {
  EntryRef ref = table_.Find(storage_.hash("original"));
  ListEditor list(ref, -2);
  for (const size_t size : {0, 63, 64, 65, 16383, 16384, 262144, 262145}) {
    list.Push(ListEnd::kRight, std::string(size, 'x'));
  }
  for (const char* text : {"-128", "128", "32768", "-2147483648", "2147483648", "007", "-"}) {
    list.Push(ListEnd::kRight, text);
  }
  for (const bool compress : {false, true}) {
    config_.rdbcompression = compress;
    EXPECT_TRUE(Describe(RoundTrip(ref.entry())) == Describe(ref.entry())) << compress;
  }
}

TEST_F(Payload, AStreamWithDeletionsAndMixedNamesComesBack) {
  const std::vector<std::vector<std::string_view>> shapes = {
      {"a", "1"}, {"a", "x", "b", "y"}, {"b", "-5000"}};
  Owned<Stream> stream = storage_.heap.New<Stream>(storage_);
  for (uint64_t i = 1; i <= 350; ++i) {
    stream->Append({i * 1000, 1000 - i}, shapes[i % shapes.size()], config_.encoding);
  }
  // The first entry of each block is among them.
  for (uint64_t i = 1; i <= 350; i += 10) stream->Delete({i * 1000, 1000 - i});
  EntryRef ref = table_.Find(storage_.hash("original"));
  ref.Assign(Type::kStream, std::move(stream), kNever);
  EXPECT_EQ(Describe(RoundTrip(ref.entry())), Describe(ref.entry()));
}

TEST(Listpack, AnElementThatFillsItsTrailerIsWrittenAsNowAndReadAsBeforeToo) {
  const std::string text(16378, 'x');
  listpack::Builder builder;
  builder.Add(Element(text));
  const std::string current(builder.Finish());
  const std::string older =
      absl::HexStringToBytes("094000000100f0fa3f0000") + text + absl::HexStringToBytes("00ffffff");
  EXPECT_EQ(absl::BytesToHexString(current.substr(current.size() - 4)), "787fffff");
  for (const std::string& bytes : {current, older}) {
    std::vector<Element> elements;
    ASSERT_TRUE(Unpack(Container::kListpack, bytes, elements));
    ASSERT_EQ(elements.size(), 1);
    EXPECT_TRUE(elements[0].text() == text);
  }
}

TEST(Listpack, HoldsIntegersAndTextsOfEveryWidth) {
  std::vector<std::string> texts;
  for (const size_t size : {0, 63, 64, 125, 126, 4095, 4096, 16377, 16378, 16379}) {
    texts.emplace_back(size, 'x');
  }
  listpack::Builder builder;
  for (const std::string& text : texts) builder.Add(Element(text));
  for (int bit = 0; bit < 63; ++bit) {
    const int64_t power = int64_t{1} << bit;
    for (const int64_t integer : {power - 1, power, -power, -power - 1}) {
      builder.Add(integer);
      texts.push_back(std::to_string(integer));
    }
  }
  std::vector<Element> elements;
  ASSERT_TRUE(Unpack(Container::kListpack, builder.Finish(), elements));
  ASSERT_EQ(elements.size(), texts.size());
  for (size_t i = 0; i < texts.size(); ++i) EXPECT_EQ(elements[i].text(), texts[i]);
}

}  // namespace
}  // namespace ebb::rdb
