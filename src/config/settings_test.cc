#include "config/settings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

namespace ebb {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::IsEmpty;
using ::testing::Pair;

class SettingsTest : public ::testing::Test {
 protected:
  std::string Set(const std::vector<Settings::Assignment>& assignments) {
    const Outcome<> outcome = settings_.Set(assignments);
    return outcome ? "OK" : outcome.error();
  }
  std::string ReadBack(std::string_view name, std::string_view text) {
    const std::string result = Set({{name, text}});
    return result == "OK" ? settings_.TextOf(name) : result;
  }
  auto Get(const std::vector<std::string_view>& patterns) { return settings_.Get(patterns); }

  Settings settings_;
};

TEST_F(SettingsTest, NoTwoRowsShareAName) {
  std::set<std::string_view> names;
  for (const Setting& setting : settings_.table()) {
    EXPECT_TRUE(names.insert(setting.name).second) << setting.name;
    EXPECT_TRUE(setting.alias.empty() || names.insert(setting.alias).second) << setting.alias;
  }
}

TEST_F(SettingsTest, EveryValueThatIsReadCanBeWrittenBack) {
  for (const Setting& setting : settings_.table()) {
    if (setting.traits.HasAny(SettingTrait::kUnlisted) || setting.name == "dir") continue;
    const std::string text = settings_.TextOf(setting.name);
    EXPECT_TRUE(settings_.Load(setting.name, {text})) << setting.name;
    EXPECT_EQ(settings_.TextOf(setting.name), text);
  }
}

TEST_F(SettingsTest, SizesTakeUnitsInAnyCase) {
  EXPECT_EQ(ReadBack("maxmemory", "3k"), "3000");
  EXPECT_EQ(ReadBack("maxmemory", "3KB"), "3072");
  EXPECT_EQ(ReadBack("maxmemory", "5gB"), "5368709120");
  EXPECT_EQ(ReadBack("maxmemory-clients", "10%"), "10%");
  for (const char* bad : {"", "mb", "-1", "1.5gb", "1 mb", "1tb", "9999999999999gb"}) {
    EXPECT_THAT(ReadBack("maxmemory", bad), EndsWith("argument must be a memory value")) << bad;
  }
}

TEST_F(SettingsTest, RefusalsUseRedisWording) {
  EXPECT_EQ(Set({{"nope", "1"}}),
            "ERR Unknown option or number of arguments for CONFIG SET - 'nope'");
  EXPECT_EQ(Set({{"databases", "1"}}),
            "ERR CONFIG SET failed (possibly related to argument 'databases') - can't set "
            "immutable config");
  EXPECT_THAT(Set({{"dir", "/"}}), EndsWith("can't set protected config"));
  EXPECT_THAT(Set({{"hz", "1"}, {"HZ", "2"}}), EndsWith("duplicate parameter"));
  EXPECT_THAT(Set({{"maxmemory-samples", "65"}}), EndsWith("between 1 and 64 inclusive"));
  EXPECT_THAT(Set({{"save", "1"}}), EndsWith("Invalid save parameters"));
}

TEST_F(SettingsTest, HzIsClamped) {
  EXPECT_EQ(ReadBack("hz", "0"), "1");
  EXPECT_EQ(ReadBack("hz", "1000"), "500");
}

TEST_F(SettingsTest, EventLettersReadBackInOneOrderAndNoneIsLost) {
  EXPECT_EQ(ReadBack("notify-keyspace-events", "KEA"), "AKE");
  EXPECT_EQ(ReadBack("notify-keyspace-events", "Emxgn"), "gxnEm");
  EXPECT_EQ(ReadBack("notify-keyspace-events", "KAn"), "AnK");
}

TEST_F(SettingsTest, SavePointsAreReplacedButOutputLimitsAreMerged) {
  EXPECT_EQ(ReadBack("save", "10 1 20 2"), "10 1 20 2");
  EXPECT_EQ(ReadBack("save", ""), "");
  EXPECT_EQ(ReadBack("client-output-buffer-limit", "replica 1kb 2 3"),
            "normal 0 0 0 slave 1024 2 3 pubsub 33554432 8388608 60");
}

TEST_F(SettingsTest, GetGivesEachMatchingNameOnce) {
  EXPECT_THAT(
      Get({"hash-max-*-value", "*ASH-max-zip*value"}),
      ElementsAre(Pair("hash-max-listpack-value", "64"), Pair("hash-max-ziplist-value", "64")));
  EXPECT_THAT(Get({"MaxMemory"}), ElementsAre(Pair("MaxMemory", "0")));
  EXPECT_THAT(Get({"loadmodule", ""}), IsEmpty());
}

TEST_F(SettingsTest, ASettingWithoutMeaningReadsBack) {
  EXPECT_EQ(ReadBack("activedefrag", "yes"), "yes");
  EXPECT_EQ(ReadBack("active-defrag-ignore-bytes", "2mb"), "2097152");
}

TEST_F(SettingsTest, WhatRedisFixesAtStartUpIsFixedHereToo) {
  EXPECT_THAT(Set({{"daemonize", "yes"}}), EndsWith("can't set immutable config"));
  EXPECT_THAT(Set({{"pidfile", "ebb.pid"}}), EndsWith("can't set immutable config"));
}

TEST_F(SettingsTest, AHiddenSettingIsFoundOnlyByItsName) {
  EXPECT_THAT(Get({"key-load-*"}), IsEmpty());
  EXPECT_THAT(Get({"key-load-delay"}), ElementsAre(Pair("key-load-delay", "0")));
}

TEST_F(SettingsTest, ABadValueUndoesTheOthersAndCallsNoHook) {
  settings_.OnChange("hz", []() -> Outcome<> {
    ADD_FAILURE();
    return {};
  });
  EXPECT_NE(Set({{"hz", "50"}, {"save", "1 1"}, {"timeout", "x"}}), "OK");
  EXPECT_EQ(settings_.config().hz, 10);
  EXPECT_EQ(settings_.TextOf("save"), "3600 1 300 100 60 10000");
  EXPECT_FALSE(settings_.Mentioned("hz"));
  EXPECT_EQ(Set({{"hz", "10"}}), "OK");
  EXPECT_TRUE(settings_.Mentioned("hz"));
}

TEST_F(SettingsTest, AFailingHookUndoesEverythingAndEarlierHooksHearOfIt) {
  std::vector<int64_t> seen;
  settings_.OnChange("hz", [&]() -> Outcome<> {
    seen.push_back(settings_.config().hz);
    return {};
  });
  settings_.OnChange("timeout", [&]() -> Outcome<> {
    if (settings_.config().timeout != 0) return Problem("not now");
    return {};
  });
  EXPECT_THAT(Set({{"hz", "50"}, {"timeout", "1"}}), EndsWith("'timeout') - not now"));
  EXPECT_THAT(seen, ElementsAre(50, 10));
  EXPECT_EQ(settings_.config().timeout, 0);
}

}  // namespace
}  // namespace ebb
