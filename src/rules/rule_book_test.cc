#include "rules/rule_book.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <string>

#include "base/random.h"

namespace ebb {
namespace {

using namespace std::string_literals;

std::string RandomName(Random& random) {
  constexpr std::string_view kLetters("\0ab\xff", 4);
  std::string name(random.Below(6), ' ');
  for (char& letter : name) letter = kLetters[random.Below(kLetters.size())];
  return name;
}

std::string PrefixOver(RuleBook& book, std::string_view key) {
  const ActiveRule* rule = book.Match(key);
  return rule == nullptr ? "none" : rule->prefix;
}

TEST(RuleBook, MatchesWhatTryingEveryRuleWouldAsRulesComeAndGo) {
  Random random(1);
  RuleBook book({});
  std::map<std::string, Rule> model;
  for (int step = 0; step < 1500; ++step) {
    Rule rule = {.prefix = RandomName(random)};
    if (random.Below(4) == 0) rule.feed = RandomName(random);
    if (random.Below(3) == 0) {
      ASSERT_TRUE(book.Put(rule));
      model[rule.prefix] = rule;
    } else {
      ASSERT_EQ(book.Erase(rule.prefix), model.erase(rule.prefix) == 1);
    }
    for (int trial = 0; trial < 4; ++trial) {
      const std::string name = RandomName(random);
      std::string longest = "none";
      bool is_feed = false;
      for (const auto& [prefix, each] : model) {
        if (name.starts_with(prefix)) longest = prefix;
        is_feed |= each.feed == name;
      }
      ASSERT_EQ(PrefixOver(book, name), is_feed ? "none" : longest);
      ASSERT_EQ(book.Protects(name), is_feed);
      ASSERT_EQ(book.feeds().contains(name), is_feed);
    }
  }
  EXPECT_TRUE(std::ranges::equal(book.all(), model | std::views::keys, {}, &Rule::prefix));
}

TEST(RuleBook, ASerialisedJavaStringIsMatchedByItsText) {
  const std::string header = "\xac\xed\x00\x05t\x00"s;
  RuleBook book({{{.prefix = ""}, {.prefix = "s:", .feed = "s:feed"}}});
  EXPECT_EQ(PrefixOver(book, header + "\x03s:1"), "s:");
  EXPECT_EQ(PrefixOver(book, header + "\x06s:feed"), "s:");  // Another key than the stream.
  EXPECT_EQ(PrefixOver(book, header + "\x03t:1"), "");
  EXPECT_EQ(PrefixOver(book, header + "\x04s:1"), "");
  EXPECT_EQ(PrefixOver(book, header), "");

  ASSERT_TRUE(book.Put({.prefix = header}));
  EXPECT_EQ(PrefixOver(book, header + "\x03s:1"), header);
}

TEST(RuleBook, PastItsLimitItOnlyReplacesRules) {
  RuleBook book({});
  for (size_t i = 0; i < kMostRules; ++i) ASSERT_TRUE(book.Put({.prefix = std::to_string(i)}));
  EXPECT_EQ(book.Put({.prefix = "more"}).error(), "there may be at most 4096 rules");
  EXPECT_TRUE(book.Put({.prefix = "7", .protect = true}));
  EXPECT_TRUE(book.Protects("7:1"));
}

}  // namespace
}  // namespace ebb
