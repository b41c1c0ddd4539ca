#include "keyspace/prefix_index.h"

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "base/random.h"

namespace ebb {
namespace {

std::string RandomName(Random& random) {
  constexpr std::string_view kLetters("\0ab\xff", 4);
  std::string name(random.Below(7), ' ');
  for (char& letter : name) letter = kLetters[random.Below(kLetters.size())];
  return name;
}

TEST(PrefixIndex, FindsWhatTryingEveryPrefixWould) {
  Random random(1);
  for (size_t count = 0; count < 60; ++count) {
    std::set<std::string> sorted;
    while (sorted.size() < count) sorted.insert(RandomName(random));
    const std::vector<std::string_view> prefixes(sorted.begin(), sorted.end());
    const PrefixIndex index(prefixes);
    for (int trial = 0; trial < 300; ++trial) {
      const std::string name = RandomName(random);
      uint32_t longest = PrefixIndex::kNone;
      for (uint32_t i = 0; i < prefixes.size(); ++i) {
        if (name.starts_with(prefixes[i])) longest = i;
      }
      ASSERT_EQ(index.Find(name), longest);
    }
  }
}

}  // namespace
}  // namespace ebb
