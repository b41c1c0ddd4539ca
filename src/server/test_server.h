#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "config/settings.h"
#include "server/parts.h"

namespace ebb {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// A client of a TestServer. Replies are read as text: a bulk string bare, a null as nil, other
// scalars after their RESP type byte (+OK, :7, -ERR ..., ,1.5), and aggregates as [a b], {k v},
// ~[a b] and >[a b]. Several are joined by spaces.
class TestClient {
 public:
  explicit TestClient(Parts& server);
  TestClient(const TestClient&) = delete;
  TestClient& operator=(const TestClient&) = delete;
  ~TestClient();

  // Runs an inline command, and gives all that the client has been sent since it last read.
  std::string Run(std::string_view line);
  std::string RunWords(const std::vector<std::string>& words);
  std::string Read();

  Client& client() { return client_; }

 private:
  Parts& server_;
  Client client_;
};

// Every command.
const CommandTable& SharedCommands();

// What a TestServer is built on.
struct TestSurroundings {
  ManualClock clock;
  Settings settings;
  Config& config = settings.config();
};

// A server with every command and no listening socket, on a clock that moves only when told to.
class TestServer : public TestSurroundings, public Parts, private JournalReader {
 public:
  explicit TestServer(const FileSystem& files = kSystemFiles);

  std::string Run(std::string_view line) { return clients_.front().Run(line); }
  std::string RunWords(const std::vector<std::string>& words) {
    return clients_.front().RunWords(words);
  }
  TestClient& Connect() { return clients_.emplace_back(*this); }

  // Does all the upkeep that is due, as a reactor would.
  void RunDueWork();
  void Advance(Nanos by) {
    clock.Advance(by);
    RunDueWork();
  }

  // The records since the last call, such as "SET k v; DEL k". The first SELECT 0 is left out.
  std::string TakeJournal();

  Partition& partition = store.partition;

 private:
  void Consume(std::string_view records) override { journal_ += records; }

  std::string journal_;
  bool journal_taken_ = false;
  std::deque<TestClient> clients_;
};

}  // namespace ebb
