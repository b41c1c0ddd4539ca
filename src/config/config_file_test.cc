#include "config/config_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/file.h"
#include "config/command_line.h"
#include "config/memory_limit.h"

namespace ebb {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string Start(Settings& settings, const std::vector<std::string_view>& arguments) {
  const auto invocation = ParseCommandLine(arguments, settings);
  return invocation ? "OK" : invocation.error();
}

class ConfigFileTest : public ::testing::Test {
 protected:
  ConfigFileTest() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  ~ConfigFileTest() override { fs::remove_all(folder_); }

  std::string Write(const std::string& name, const std::string& text) {
    std::ofstream(folder_ + "/" + name, std::ios::binary) << text;
    return folder_ + "/" + name;
  }
  std::string Load(const std::string& text) { return Start(settings_, {Write("ebb.conf", text)}); }
  void Set(std::string_view name, std::string_view text) {
    EXPECT_TRUE(settings_.Set(std::vector<Settings::Assignment>{{name, text}}));
  }

  // Also checks that a restart gives the same values.
  std::string Rewrite() {
    EXPECT_TRUE(RewriteConfigFile(settings_));
    Settings restarted;
    EXPECT_EQ(Start(restarted, {settings_.file_path()}), "OK");
    const std::string_view all[] = {"*"};
    EXPECT_EQ(restarted.Get(all), settings_.Get(all));
    return *ReadFile(settings_.file_path(), SIZE_MAX);
  }

  std::string folder_ = ::testing::TempDir() + "config-XXXXXX";
  Settings settings_;
};

TEST_F(ConfigFileTest, AFileAsAnEditorSavesItReadsLikeACleanOne) {
  ASSERT_EQ(Load("\xEF\xBB\xBFPORT\t7000\r\n\r\n  # it's a note\rMaxMemory  1MB \r\n"
                 "maxmemory-policy AllKeys-LRU\nrequirepass \"a b#\""),
            "OK");
  EXPECT_EQ(settings_.config().port, 7000);
  EXPECT_EQ(settings_.config().maxmemory, 1 << 20);
  EXPECT_EQ(settings_.config().maxmemory_policy, EvictionPolicy::kAllKeysLru);
  EXPECT_EQ(settings_.config().requirepass, "a b#");
}

TEST_F(ConfigFileTest, ABadLineIsNamedWithItsCause) {
  EXPECT_EQ(Load("hz 5\r\n\r\nport 70000"),
            folder_ + "/ebb.conf, line 3: port: argument must be between 0 and 65535 inclusive");
  EXPECT_THAT(Load("prot 1"), EndsWith("line 1: unknown directive \"prot\""));
  EXPECT_THAT(Load("requirepass a b"), EndsWith("requirepass: wrong number of arguments"));
  EXPECT_THAT(Load("maxmemory 2gb # half"), EndsWith("(a comment needs a line of its own)"));
  EXPECT_THAT(Load("requirepass \"a"), EndsWith("line 1: unbalanced quotes"));
  EXPECT_THAT(Load("dir " + folder_ + "/ebb.conf"), EndsWith("dir: Not a directory"));
}

TEST_F(ConfigFileTest, WhatIsUnsafeToIgnoreIsRefusedByName) {
  EXPECT_EQ(Load("cluster-enabled no\nactivedefrag yes\noom-score-adj-values 0 1 2"), "OK");
  EXPECT_THAT(Load("cluster-enabled yes"), EndsWith("cluster-enabled: Ebb has no cluster mode"));
  EXPECT_THAT(Load("loadmodule x.so"), HasSubstr("line 1: loadmodule: "));
}

TEST_F(ConfigFileTest, SaveLinesReplaceTheDefaultAndAddUp) {
  ASSERT_EQ(Load("save 900 1\nsave 60 5 30 6"), "OK");
  EXPECT_EQ(settings_.TextOf("save"), "900 1 60 5 30 6");
}

TEST_F(ConfigFileTest, ABareSaveTurnsSnapshotsOff) {
  ASSERT_EQ(Load("save 900 1\nsave"), "OK");
  EXPECT_TRUE(settings_.config().save.empty());
}

TEST_F(ConfigFileTest, TheModulesThatComeWithRedisArePassedOver) {
  const std::string text = "loadmodule /opt/modules/rejson.so\nloadmodule redisearch.so A 1\n";
  ASSERT_EQ(Load(text), "OK");
  EXPECT_THAT(Rewrite(), HasSubstr(text));
}

TEST_F(ConfigFileTest, AShareOfMemoryIsReadAsBytesAndRewrittenAsAShare) {
  EXPECT_THAT(Load("maxmemory 101%"), EndsWith("a percentage must be between 1 and 100"));
  ASSERT_EQ(Load("maxmemory 75%\n"), "OK");
  EXPECT_EQ(settings_.TextOf("maxmemory"), std::to_string(MemoryLimit() * 3 / 4));
  EXPECT_THAT(Rewrite(), HasSubstr("maxmemory 75%\n"));
  Set("maxmemory", "50%");
  EXPECT_THAT(Rewrite(), HasSubstr("maxmemory 50%\n"));
  Set("maxmemory", "1kb");
  EXPECT_THAT(Rewrite(), HasSubstr("maxmemory 1024\n"));
}

TEST_F(ConfigFileTest, RewriteKeepsEachChangeOfRoleAgainstAnInclude) {
  ASSERT_EQ(Load("include " + Write("site.conf", "replicaof 127.0.0.1 1")), "OK");
  settings_.config().replicaof.reset();
  const std::string promoted = Rewrite();
  EXPECT_THAT(promoted, HasSubstr("replicaof no one\n"));
  EXPECT_EQ(Rewrite(), promoted);
  settings_.config().replicaof = {"127.0.0.1", 2};
  EXPECT_THAT(Rewrite(), EndsWith("replicaof 127.0.0.1 2\n"));
}

TEST_F(ConfigFileTest, IncludesAreReadInPlaceAndInOrder) {
  Write("a.inc", "hz 1\ntimeout 1");
  Write("b.inc", "hz 2\nport 2");
  ASSERT_EQ(Load("include " + folder_ + "/*.inc\ninclude " + folder_ + "/*.none\nport 3"), "OK");
  EXPECT_EQ(settings_.config().timeout, 1);
  EXPECT_EQ(settings_.config().hz, 2);
  EXPECT_EQ(settings_.config().port, 3);
  EXPECT_THAT(Load("include " + folder_ + "/none"), EndsWith("No such file or directory"));
}

TEST_F(ConfigFileTest, ACycleOfIncludesIsRefused) {
  const std::string other = Write("other.conf", "include " + folder_ + "/./ebb.conf");
  EXPECT_THAT(Load("include " + other), EndsWith("ebb.conf includes itself"));
}

TEST_F(ConfigFileTest, OptionsOverrideTheFile) {
  ASSERT_EQ(Start(settings_, {Write("ebb.conf", "port 1\nhz 2"), "--port", "3", "--bind", "a", "-b",
                              "--save", "--requirepass", "--odd one", "--timeout 4"}),
            "OK");
  EXPECT_EQ(settings_.config().port, 3);
  EXPECT_EQ(settings_.config().hz, 2);
  EXPECT_THAT(settings_.config().bind, ElementsAre("a", "-b"));
  EXPECT_TRUE(settings_.config().save.empty());
  EXPECT_EQ(settings_.config().requirepass, "--odd one");
  EXPECT_EQ(settings_.config().timeout, 4);
}

TEST_F(ConfigFileTest, BadOptionsAreNamed) {
  EXPECT_EQ(Start(settings_, {"--port"}), "command line: port: wrong number of arguments");
  EXPECT_EQ(Start(settings_, {"-p", "1"}), "command line: expected --name, but got \"-p\"");
}

TEST_F(ConfigFileTest, RewriteTouchesOnlyWhatChanged) {
  const std::string dir = "dir " + folder_ + "\r\n";
  ASSERT_EQ(Load(dir + "# One\r\nsave 1 1\r\nMaxmemory 1gb\r\nsave 2 2\r\n\r\n# Two"), "OK");
  Set("save", "3 3");
  Set("hz", "20");
  const std::string expected = dir +
                               "# One\r\nsave 3 3\r\nMaxmemory 1gb\r\n\r\n# Two\r\n"
                               "# Generated by CONFIG REWRITE\r\nhz 20\r\n";
  EXPECT_EQ(Rewrite(), expected);
  EXPECT_EQ(Rewrite(), expected);
}

TEST_F(ConfigFileTest, RewriteKeepsTheLogOnWhenSnapshotsWereTurnedOff) {
  ASSERT_EQ(Load(""), "OK");
  Set("save", "");
  EXPECT_THAT(Rewrite(), HasSubstr("appendonly yes\n"));
}

TEST_F(ConfigFileTest, RewriteKeepsTheLogOffWhenSnapshotsWereTurnedOn) {
  ASSERT_EQ(Load("save \"\""), "OK");
  Set("save", "60 1");
  EXPECT_THAT(Rewrite(), HasSubstr("appendonly no\n"));
}

TEST_F(ConfigFileTest, RewriteKeepsUsersTextAsText) {
  ASSERT_EQ(Load(""), "OK");
  Set("requirepass", "a\"\nport 1");
  Set("availability-zone", "it's\nport");
  EXPECT_THAT(Rewrite(), HasSubstr(R"(requirepass "a\"\nport 1")"));
}

TEST_F(ConfigFileTest, RewriteOverridesIncludesAndCopiesNothingOutOfThem) {
  const std::string other = Write("other.conf", "hz 2\nsave 1 1\nrequirepass secret");
  ASSERT_EQ(Load("hz 1\ninclude " + other), "OK");
  Set("hz", "3");
  Set("save", "5 5");
  EXPECT_THAT(Rewrite(), ::testing::Not(HasSubstr("secret")));
}

TEST_F(ConfigFileTest, RewriteKeepsPermissionsAndLinks) {
  const std::string real = Write("real.conf", "");
  fs::permissions(real, fs::perms{0640});
  fs::create_symlink(real, folder_ + "/link.conf");
  ASSERT_EQ(Start(settings_, {folder_ + "/link.conf", "--hz", "7"}), "OK");
  Rewrite();
  EXPECT_THAT(*ReadFile(real, SIZE_MAX), HasSubstr("hz 7\n"));
  EXPECT_EQ(fs::status(real).permissions(), fs::perms{0640});
}

}  // namespace
}  // namespace ebb
