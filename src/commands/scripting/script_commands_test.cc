#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "base/text/format.h"
#include "script/scripting.h"
#include "script/sha1.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string Eval(TestServer& ebb, const std::string& script) {
  return ebb.RunWords({"EVAL", script, "0"});
}

std::string LoadLibrary(TestServer& ebb, const std::string& name, const std::string& code) {
  return ebb.RunWords({"FUNCTION", "LOAD", "REPLACE", "#!lua name=" + name + "\n" + code});
}

// Runs a command that overruns, while another client sends one line at each chance it gets.
class Overrun final : private Host {
 public:
  Overrun(TestServer& ebb, std::vector<std::string> lines)
      : ebb_(ebb), other_(ebb.Connect()), lines_(std::move(lines)) {}

  std::string Run(const std::vector<std::string_view>& words) {
    ebb_.clock.set_cost_of_work(1s);
    TestClient& runner = ebb_.Connect();
    const Args args(words);
    const Turn turn(ebb_.dispatcher.lock, this);
    std::ignore = ebb_.dispatcher.Execute(runner.client(), {ebb_.env.commands.Resolve(args), args});
    return runner.Read();
  }

  std::vector<std::string> replies;

 private:
  // When the lines run out, so does the server.
  void ServeOthers() override {
    ebb_.clock.Advance(1s);
    ebb_.state.stopped = replies.size() == lines_.size();
    if (ebb_.state.stopped) return;
    replies.push_back(other_.Run(lines_[replies.size()]));
  }

  TestServer& ebb_;
  TestClient& other_;
  std::vector<std::string> lines_;
};

TEST(Scripts, LuaValuesBecomeReplies) {
  TestServer ebb;
  EXPECT_EQ(ebb.Run("EVAL 'return {KEYS, ARGV}' 1 k a b"), "[[k] [a b]]");
  EXPECT_EQ(Eval(ebb, "return {2.9, 'a', true, false, {ok = 'b\\nc'}, {err = 'X y'}, nil, 1}"),
            "[:2 a :1 nil +b c -X y]");
  const std::string typed =
      "redis.setresp(3) return {true, {double = 1.5}, {map = {k = 1}}, {set = {m = 1}},"
      "{big_number = '1\\r\\n'}, {verbatim_string = {format = 'markdown', string = 's'}}}";
  EXPECT_EQ(Eval(ebb, typed), "[:1 1.5 [k :1] [m] 1   s]");
  ebb.Run("HELLO 3");
  EXPECT_EQ(Eval(ebb, typed), "[#t ,1.5 {k :1} ~[m] (1   mar:s]");
}

TEST(Scripts, RepliesBecomeLuaValues) {
  TestServer ebb;
  EXPECT_EQ(Eval(ebb,
                 "return cjson.encode{redis.call('MSET', 'a', 3e8, 'b', 0.1), "
                 "redis.call('mget', 'a', 'b', 'c'), redis.call('KEYS', 'a')}"),
            R"([{"ok":"OK"},["300000000","0.1",false],["a"]])");
  EXPECT_EQ(Eval(ebb,
                 "redis.setresp(3) return cjson.encode{redis.call('GET', 'c') == nil, "
                 "redis.call('LCS', 'a', 'b', 'IDX').map.len}"),
            "[true,1]");
}

TEST(Scripts, AReplyThatWouldNeverEndIsCutShortWellFormed) {
  TestServer ebb;
  ebb.config.script_memory_limit = 1 << 20;
  EXPECT_THAT(Eval(ebb, "local t = {} t[1] = t t[2] = t return t"), HasSubstr("lua stack limit"));
  EXPECT_THAT(Eval(ebb, "local t = {} for i = 1, 99 do t = {t, t} end return t"),
              EndsWith("-ERR reply exceeds script-memory-limit]"));
}

TEST(Scripts, ACommandIsNeverCutShortByTheMemoryLimit) {
  TestServer ebb;
  ebb.config.script_memory_limit = 1 << 20;
  ebb.Run("SETRANGE big 2000000 x");
  EXPECT_THAT(Eval(ebb, "redis.call('GETDEL', 'big')"), HasSubstr("not enough memory"));
  EXPECT_EQ(Eval(ebb, "return redis.call('EXISTS', 'big')"), ":0");
}

TEST(Scripts, AnErrorNamesItsScriptAndLineAndIsCountedOnce) {
  TestServer ebb;
  const std::string script = "\nreturn redis.call('SELECT', 99)";
  EXPECT_EQ(Eval(ebb, script),
            "-ERR DB index is out of range script: " + Sha1Hex(script) + ", on @user_script:2.");
  EXPECT_EQ(Eval(ebb, "return redis.pcall('EVAL', 'return 1', 0)"),
            "-ERR This Redis command is not allowed from script");
  EXPECT_EQ(Eval(ebb, "return redis.error_reply('MINE own')"), "-MINE own");
  const Stats& stats = ebb.env.stats;
  EXPECT_EQ(stats.error_replies, 3);
  EXPECT_EQ(stats.commands[ebb.env.commands.Find("eval")->id].failed, 3);
}

TEST(Scripts, EffectsAreJournalledAsOneUnit) {
  TestServer ebb;
  Eval(ebb,
       "redis.call('SET', 'a', 1, 'PX', 5) redis.call('SELECT', 2) redis.call('INCR', 'b') "
       "redis.set_repl(redis.REPL_NONE) redis.call('SETEX', 'c', 9, 1) error('late')");
  EXPECT_EQ(ebb.TakeJournal(), "MULTI; SET a 1 PXAT 1800000000005; SELECT 2; INCR b; EXEC");
  EXPECT_EQ(ebb.Run("GET a"), "1");  // The client has not moved.
}

TEST(Scripts, FlagsAndReadOnlyFormsForbidWrites) {
  TestServer ebb;
  const std::string write = "\nreturn redis.call('DEL', 'k')";
  const auto refused = StartsWith("-ERR Write commands are not allowed from read-only scripts.");
  EXPECT_THAT(ebb.RunWords({"EVAL_RO", write, "0"}), refused);
  EXPECT_THAT(Eval(ebb, "#!lua flags=allow-stale,no-writes" + write), refused);
  EXPECT_THAT(ebb.RunWords({"EVAL_RO", "#!lua\nreturn 1", "0"}), HasSubstr("with write flag"));
  EXPECT_EQ(Eval(ebb, "\xef\xbb\xbf#!lua flags=\r" + write), ":0");
}

TEST(Scripts, LackOfMemoryStopsAScriptOnlyBeforeItWrites) {
  TestServer ebb;
  ebb.Run("SET old v");
  ebb.config.maxmemory = 1;
  const std::string set = "\nreturn redis.call('SET', 'k', 'v')";
  EXPECT_THAT(Eval(ebb, set), StartsWith("-OOM"));
  EXPECT_THAT(Eval(ebb, "#!lua\nreturn 1"), StartsWith("-OOM"));
  EXPECT_EQ(Eval(ebb, "#!lua flags=no-writes\nreturn 1"), ":1");
  EXPECT_EQ(Eval(ebb, "#!lua flags=allow-oom" + set), "+OK");
  EXPECT_EQ(Eval(ebb, "redis.call('DEL', 'old')" + set), "+OK");
}

TEST(Scripts, APauseOfWritesHoldsOnlyThoseThatMayWrite) {
  TestServer ebb;
  ebb.Connect().Run("CLIENT PAUSE 100 WRITE");
  EXPECT_EQ(Eval(ebb, "#!lua flags=no-writes\nreturn 1"), ":1");
  ebb.Run("MULTI");
  Eval(ebb, "#!lua flags=no-writes\nreturn 2");
  EXPECT_EQ(ebb.Run("EXEC"), "[:2]");
  EXPECT_EQ(Eval(ebb, "return 3"), "");
}

TEST(Scripts, OnlyTheLeastRecentlyUsedEvalBodiesAreForgotten) {
  TestServer ebb;
  const ScriptCache& cache = ebb.scripting.scripts;
  EXPECT_EQ(cache.lua_bytes(), 0);
  const std::string loaded = ebb.Run("SCRIPT LOAD 'return -1'");
  for (size_t i = 0; i <= ScriptCache::kMostEvictable; ++i) {
    Eval(ebb, Format("return {}", i));
    ebb.Run("EVALSHA " + Sha1Hex("return 0") + " 0");
  }
  const std::string exists = Format("SCRIPT EXISTS {} {} {} {}", loaded, Sha1Hex("return 0"),
                                    Sha1Hex("return 1"), Sha1Hex("return 2"));
  EXPECT_EQ(ebb.Run(exists), "[:1 :1 :0 :1]");
  EXPECT_EQ(ebb.env.stats.evicted_scripts, 1);
  ebb.Run("SCRIPT FLUSH");
  EXPECT_EQ(ebb.Run(exists), "[:0 :0 :0 :0]");
  EXPECT_EQ(cache.lua_bytes() + cache.text_bytes(), 0);
}

TEST(Scripts, LargeArgumentsAndGarbageDoNotLinger) {
  TestServer ebb;
  ebb.RunWords({"EVAL", "return #(ARGV[1] .. 'x')", "0", std::string(4 << 20, 'a')});
  EXPECT_LT(ebb.scripting.scripts.lua_bytes(), 100 << 10);
}

TEST(Scripts, AnOverrunningScriptMakesOthersBusyUntilItIsKilled) {
  TestServer ebb;
  Overrun overrun(ebb, {"GET k", "FUNCTION KILL", "SCRIPT KILL"});
  EXPECT_THAT(
      overrun.Run({"EVAL", "pcall(function() while 1 do end end) redis.call('INCR', 'k')", "0"}),
      StartsWith("-ERR Script killed by user with SCRIPT KILL... script: "));
  EXPECT_THAT(overrun.replies, ElementsAre(StartsWith("-BUSY"), StartsWith("-BUSY"), "+OK"));
  EXPECT_EQ(ebb.Run("GET k"), "nil");
  EXPECT_THAT(ebb.Run("SCRIPT KILL"), StartsWith("-NOTBUSY"));
}

TEST(Scripts, TimeStandsStillWhileOthersAreServed) {
  TestServer ebb;
  ebb.Run("SET k v PX 10");
  Overrun overrun(ebb, std::vector<std::string>(99, "PING"));
  EXPECT_EQ(overrun.Run({"EVAL", "for i = 1, 2e4 do end return redis.call('PTTL', 'k')", "0"}),
            ":10");
  EXPECT_GT(overrun.replies.size(), 5);
}

TEST(Scripts, OneThatHasWrittenEndsOnlyWithTheServerAndLeavesNoRecord) {
  TestServer ebb;
  ebb.Run("SET before 1");
  Overrun overrun(ebb, {"SCRIPT KILL"});
  overrun.Run({"EVAL", "redis.call('SET', 'half', 1) while true do end", "0"});
  EXPECT_THAT(overrun.replies, ElementsAre(StartsWith("-UNKILLABLE")));
  EXPECT_EQ(ebb.TakeJournal(), "SET before 1");
}

TEST(Functions, ALibraryKeepsItsStateAndIsJournalledAsGiven) {
  TestServer ebb;
  const std::string code =
      "local n = 0 server.register_function('Next', function(keys, args) n = n + args[1] "
      "return redis.call('SET', keys[1], n) end)";
  EXPECT_EQ(LoadLibrary(ebb, "counter", code), "counter");
  ebb.Run("FCALL next 1 k 2");
  ebb.Run("FCALL NEXT 1 k 3");
  ebb.Run("FUNCTION DELETE counter");
  EXPECT_EQ(ebb.Run("FCALL next 0"), "-ERR Function not found");
  EXPECT_EQ(ebb.TakeJournal(), "FUNCTION LOAD REPLACE #!lua name=counter\n" + code +
                                   "; SET k 2; SET k 5; FUNCTION DELETE counter");
}

TEST(Functions, ASetOfLibrariesLoadsWholeOrNotAtAll) {
  TestServer ebb;
  FunctionLibraries& libraries = ebb.scripting.libraries;
  const auto load = [&](LoadPolicy policy, const std::vector<std::pair<char, char>>& names) {
    std::vector<std::string> codes;
    codes.reserve(names.size());
    for (const auto& [library, function] : names) {
      codes.push_back(
          Format("#!lua name={0}\nredis.register_function('{1}', function() return '{0}' end)",
                 library, function));
    }
    const auto loaded =
        libraries.Load(std::vector<std::string_view>(codes.begin(), codes.end()), policy);
    return loaded ? ebb.Run("FCALL f 0") : loaded.error();
  };
  EXPECT_EQ(load(LoadPolicy::kAppend, {{'a', 'f'}, {'b', 'g'}}), "a");
  EXPECT_EQ(load(LoadPolicy::kAppend, {{'c', 'h'}, {'a', 'i'}}), "ERR Library 'a' already exists");
  EXPECT_EQ(load(LoadPolicy::kReplace, {{'c', 'h'}, {'b', 'F'}}), "ERR Function F already exists");
  EXPECT_EQ(libraries.function_count(), 2);
  EXPECT_EQ(load(LoadPolicy::kReplace, {{'b', 'f'}, {'a', 'g'}}), "b");
  EXPECT_EQ(load(LoadPolicy::kFlush, {{'c', 'f'}}), "c");
  EXPECT_EQ(ebb.Run("FUNCTION LIST"),
            "[[library_name c engine LUA functions [[name f description nil flags []]]]]");
}

TEST(Functions, LoadingAndRunningHaveSeparatePowers) {
  TestServer ebb;
  EXPECT_THAT(LoadLibrary(ebb, "a", "redis.call('PING')"), HasSubstr("global variable 'call'"));
  EXPECT_THAT(LoadLibrary(ebb, "a", "math.random()"), HasSubstr("global variable 'math'"));
  LoadLibrary(ebb, "a",
              "local add = redis.register_function add('f', function() add('g', add) end)");
  EXPECT_THAT(ebb.Run("FCALL f 0"), HasSubstr("can only be called on FUNCTION LOAD"));
  ebb.clock.set_cost_of_work(100ms);
  EXPECT_THAT(LoadLibrary(ebb, "a", "while true do end"), EndsWith("FUNCTION LOAD timeout"));
}

TEST(Functions, OneThatOverrunsIsShownAndKilled) {
  TestServer ebb;
  LoadLibrary(ebb, "a", "redis.register_function('spin', function() while true do end end)");
  Overrun overrun(ebb, {"FUNCTION STATS", "SCRIPT KILL", "FUNCTION KILL"});
  EXPECT_THAT(overrun.Run({"FCALL", "spin", "0"}), EndsWith("script: spin, on @user_function:2."));
  EXPECT_THAT(overrun.replies,
              ElementsAre(StartsWith("[running_script [name spin command [FCALL spin 0]"),
                          HasSubstr("only call FUNCTION KILL"), "+OK"));
}

TEST(Functions, AnAsyncFlushFreesManyLibrariesLaterAndLeavesNewOnesAlone) {
  TestServer ebb;
  const auto load = [&](int number) {
    LoadLibrary(ebb, Format("l{}", number),
                Format("redis.register_function('f{0}', function() return {0} end)", number));
  };
  const Freer& freer = ebb.partition.storage.freer;
  load(0);
  ebb.Run("FUNCTION FLUSH ASYNC");
  EXPECT_EQ(freer.pending(), 0);

  for (int number = 0; number < 1000; ++number) load(number);
  ebb.Run("FUNCTION FLUSH ASYNC");
  EXPECT_GT(freer.pending(), 0);
  EXPECT_THAT(ebb.Run("FCALL f77 0"), HasSubstr("Function not found"));

  load(77);
  ebb.RunDueWork();
  EXPECT_EQ(freer.pending(), 0);
  EXPECT_THAT(ebb.Run("FCALL f77 0"), EndsWith("77"));
}

}  // namespace
}  // namespace ebb
