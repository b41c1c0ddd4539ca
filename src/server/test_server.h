#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "config/settings.h"
#include "engine/engine.h"

namespace ebb {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

// A client of a TestEngine. Replies are read as text: a bulk string bare, a null as nil, other
// scalars after their RESP type byte (+OK, :7, -ERR ..., ,1.5), and aggregates as [a b], {k v},
// ~[a b] and >[a b]. Several are joined by spaces.
class TestClient {
 public:
  explicit TestClient(Engine& engine);
  TestClient(const TestClient&) = delete;
  TestClient& operator=(const TestClient&) = delete;
  ~TestClient();

  // Runs an inline command, and gives all that the client has been sent since it last read.
  std::string Run(std::string_view line);
  std::string RunWords(const std::vector<std::string>& words);
  std::string Read();

  Client& client() { return client_; }

 private:
  Engine& engine_;
  Client client_;
};

// An engine with every command, on a clock that moves only when told to.
class TestEngine : private JournalReader {
 public:
  TestEngine();

  std::string Run(std::string_view line) { return clients_.front().Run(line); }
  std::string RunWords(const std::vector<std::string>& words) {
    return clients_.front().RunWords(words);
  }
  TestClient& Connect() { return clients_.emplace_back(engine); }

  // Does all the upkeep that is due, as a reactor would.
  void RunDueWork();
  void Advance(Nanos by) {
    clock.Advance(by);
    RunDueWork();
  }

  // The records since the last call, such as "SET k v; DEL k". The first SELECT 0 is left out.
  std::string TakeJournal();

  ManualClock clock;
  Settings settings;
  Config& config = settings.config();
  Engine engine;

 private:
  void Consume(std::string_view records) override { journal_ += records; }

  std::shared_ptr<Scripting> scripting_;
  std::shared_ptr<Persistence> persistence_;
  std::shared_ptr<Replication> replication_;
  std::string journal_;
  bool journal_taken_ = false;
  std::deque<TestClient> clients_;
};

}  // namespace ebb
