#include "dispatch/batch.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text/format.h"
#include "server/test_server.h"

namespace ebb {
namespace {

class BatchTest : public testing::Test {
 protected:
  void Add(Batch& batch, TestClient& sender, std::string requests) {
    for (std::string_view rest = inputs_.emplace_back(std::move(requests)); !rest.empty();) {
      const size_t length = batch.Add(sender.client(), parser_, rest, {}).value();
      ASSERT_GT(length, 0U);
      rest.remove_prefix(length);
    }
  }
  void Add(std::string requests) { Add(batch_, client_, std::move(requests)); }

  std::string Execute(TestClient& sender, size_t index) {
    const Turn turn(server_.dispatcher.lock);
    std::ignore = server_.dispatcher.Execute(sender.client(), batch_.Prepare(index));
    return sender.Read();
  }
  std::string ExecuteAll() {
    std::vector<std::string> replies(batch_.size());
    for (size_t i = 0; i < replies.size(); ++i) replies[i] = Execute(client_, i);
    return Join(replies, " ");
  }

  // The words of a request, with a # before each that comes with its right hash.
  std::string Describe(const Request& request) {
    std::vector<std::string> words(request.args.size());
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = request.args[i];
      const bool hashed = request.hashes[i] != 0;
      if (hashed) EXPECT_EQ(request.hashes[i], server_.partition.storage.hash(word).hash) << word;
      words[i] = Format("{}{}", hashed ? "#" : "", word);
    }
    return Join(words, " ");
  }

  TestServer server_;
  TestClient& client_ = server_.Connect();
  std::deque<std::string> inputs_;
  RequestParser parser_;
  Batch batch_{SharedCommands(), server_.partition.keyspace};
};

TEST_F(BatchTest, HashesKeysAndNoOtherWords) {
  Add("SET k v\r\nMSET a 1 b 2\r\nECHO k\r\nOBJECT ENCODING k\r\n");
  EXPECT_EQ(Describe(batch_.Prepare(0)), "SET #k v");
  EXPECT_EQ(Describe(batch_.Prepare(1)), "MSET #a 1 #b 2");
  EXPECT_EQ(Describe(batch_.Prepare(2)), "ECHO k");
  EXPECT_EQ(Describe(batch_.Prepare(3)), "OBJECT ENCODING #k");
}

TEST_F(BatchTest, NoHashSurvivesClear) {
  Add("MGET a b c\r\n");
  EXPECT_EQ(Describe(batch_.Prepare(0)), "MGET #a #b #c");
  batch_.Clear();
  Add("SET k v GET\r\n");
  ASSERT_EQ(batch_.size(), 1U);
  EXPECT_EQ(Describe(batch_.Prepare(0)), "SET #k v GET");
}

TEST_F(BatchTest, RequestsOutliveTheReallocationOfItsArrays) {
  for (int i = 0; i < 1000; ++i) Add(Format("SET key{0} \"value {0}\"\r\n", i));
  for (int i = 0; i < 1000; ++i)
    ASSERT_EQ(Describe(batch_.Prepare(i)), Format("SET #key{0} value {0}", i));
}

TEST_F(BatchTest, RequestsMayBeSkipped) {
  for (int i = 0; i < 300; ++i) Add(Format("GET key{}\r\n", i));
  for (const int i : {5, 63, 64, 200, 299})
    EXPECT_EQ(Describe(batch_.Prepare(i)), Format("GET #key{}", i));
}

TEST_F(BatchTest, OneCommandMayHaveMoreKeysThanArePrefetched) {
  std::string pairs;
  std::string keys;
  for (int i = 0; i < 700; ++i) {
    pairs += Format(" key{0} {0}", i);
    keys += Format(" key{}", i);
  }
  Add(Format("MSET{}\r\nMGET key0 key699\r\nDEL{}\r\nDBSIZE\r\n", pairs, keys));
  EXPECT_EQ(ExecuteAll(), "+OK [0 699] :700 :0");
}

TEST_F(BatchTest, ASelectAppliesToTheRequestsAfterIt) {
  server_.Run("SET k zero");
  Add("GET k\r\nSELECT 1\r\nGET k\r\nSET k one\r\nSWAPDB 0 1\r\nGET k\r\n");
  EXPECT_EQ(ExecuteAll(), "zero +OK nil +OK +OK zero");
}

TEST_F(BatchTest, EachClientKeepsItsOwnDatabase) {
  TestClient& other = server_.Connect();
  other.Run("SELECT 1");
  other.Run("SET k one");
  Add("GET k\r\n");
  Add(batch_, other, "GET k\r\n");
  EXPECT_EQ(Execute(client_, 0), "nil");
  EXPECT_EQ(Execute(other, 1), "one");
}

TEST_F(BatchTest, AFlushMayFreeWhatWasPrefetched) {
  const std::string long_text(5000, 'x');
  server_.RunWords({"SET", "long", long_text});
  server_.RunWords({"HSET", "table", "field", long_text});
  Add("STRLEN long\r\nFLUSHALL SYNC\r\nPING\r\nPING\r\nPING\r\nGET long\r\nHGET table field\r\n");
  EXPECT_EQ(ExecuteAll(), ":5000 +OK +PONG +PONG +PONG nil nil");
}

TEST_F(BatchTest, BlankLinesAndEmptyArraysAreConsumedButAreNotRequests) {
  Add("\r\n  \r\n*0\r\nPING\r\n\n*-1\r\n");
  EXPECT_EQ(ExecuteAll(), "+PONG");
}

TEST_F(BatchTest, AnIncompleteOrMalformedRequestAddsNothing) {
  RequestParser waiting;
  RequestParser failing;
  EXPECT_EQ(batch_.Add(client_.client(), waiting, "*2\r\n$3\r\nGET\r\n$1\r\n", {}).value(), 0U);
  EXPECT_FALSE(batch_.Add(client_.client(), failing, "*2\r\n$3\r\nGET\r\n?\r\n", {}));
  Add("GET k\r\n");
  ASSERT_EQ(batch_.size(), 1U);
  EXPECT_EQ(Describe(batch_.Prepare(0)), "GET #k");
}

TEST_F(BatchTest, AnUnknownCommandKeepsItsPlaceWithNoRow) {
  Add("NOSUCH k\r\nOBJECT NOSUCH k\r\nget k\r\n");
  EXPECT_EQ(batch_.Prepare(0).command, nullptr);
  EXPECT_EQ(Describe(batch_.Prepare(0)), "NOSUCH k");
  EXPECT_EQ(batch_.Prepare(1).command, nullptr);
  EXPECT_EQ(batch_.Prepare(2).command, SharedCommands().Find("get"));
}

// Keys are hashed before admission checks the arity.
TEST_F(BatchTest, AnyCommandMayComeWithTooFewWords) {
  for (const Command& command : SharedCommands().rows()) {
    std::string line(command.name);
    std::ranges::replace(line, '|', ' ');
    for (int words = 0; words < 4; ++words, line += " 9") {
      batch_.Clear();
      Add(line + "\r\nECHO next\r\n");
      std::string described = Describe(batch_.Prepare(0));
      std::erase(described, '#');
      EXPECT_EQ(described, line);
      EXPECT_EQ(Describe(batch_.Prepare(1)), "ECHO next") << line;
    }
  }
}

TEST_F(BatchTest, ARenamedCommandRunsUnderItsTrueNameWhichOnlyTheJournalMayUse) {
  CommandTable commands;
  commands.Add("string", {SharedCommands().Find("get"), 1});
  const std::vector<std::vector<std::string>> renames = {{"get", "fetch"}};
  ASSERT_TRUE(commands.Rename(renames));
  for (const Naming naming : {Naming::kClient, Naming::kJournal}) {
    Batch batch(commands, server_.partition.keyspace, naming);
    Add(batch, client_, "FETCH k\r\nGET k\r\n");
    EXPECT_EQ(Describe(batch.Prepare(0)), "get #k");
    EXPECT_EQ(batch.Prepare(1).command,
              naming == Naming::kJournal ? commands.Find("get") : nullptr);
  }
}

}  // namespace
}  // namespace ebb
