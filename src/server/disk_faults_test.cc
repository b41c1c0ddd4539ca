// Each scenario runs once for each call that it makes on its files and each way in which that call
// can go wrong. Its writes push 1, 2, 3... onto one list, so a loss, a repeat or a hole shows.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text/format.h"
#include "base/text/words.h"
#include "net/socket.h"
#include "resp/resp_writer.h"
#include "server/test_file_system.h"
#include "server/test_server.h"

namespace ebb {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using Unsynced = TestFileSystem::Unsynced;
using Options = std::vector<std::string>;

const Options kLogOn = {"appendonly yes", "appendfsync always"};
const Options kLogOff = {"appendfsync always"};
const Options kSavePoints = {"save '3600 1'"};

// A server on a directory. The test stands in for its reactor.
class DiskServer {
 public:
  DiskServer(const FileSystem& files, const Path& directory, const Options& options) : ebb_(files) {
    ebb_.post = [this](std::function<void()> task) {
      const std::scoped_lock guard(posted_lock_);
      posted_.push_back(std::move(task));
    };
    ebb_.config.dir = directory;
    ebb_.state.loading = true;  // So that the options take effect at Start().
    for (const std::string& option : options) EXPECT_EQ(Run("CONFIG SET " + option), "+OK");
    const Turn turn(ebb_.dispatcher.lock);
    started = ebb_.persistence.Start();
  }

  // Gives the reply once it may be sent. A child that the command starts has done its work by then,
  // but the server does not notice until time passes.
  std::string Run(std::string_view line) {
    const std::vector<std::string> words = SplitWords(line).value();
    const std::vector<std::string_view> views(words.begin(), words.end());
    {
      const Turn turn(ebb_.dispatcher.lock);
      const Args args(views);
      std::ignore =
          ebb_.dispatcher.Execute(client_.client(), {ebb_.env.commands.Resolve(args), args});
    }
    Settle();
    EXPECT_FALSE(client_.client().Is(ClientFlag::kAwaitingDisk)) << line << " is never answered";
    return client_.Read();
  }

  void Advance(Nanos by) {
    ebb_.Advance(by);
    Settle();
  }

  // Waits for the log's thread and the child, and runs what the thread has posted.
  void Settle() {
    while (true) {
      if (siginfo_t ended{}; ebb_.persistence.child.running())
        waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT);
      ebb_.persistence.log.AwaitOrigin();
      std::unique_lock guard(posted_lock_);
      const auto tasks = std::exchange(posted_, {});
      guard.unlock();
      if (tasks.empty()) return;
      const Turn turn(ebb_.dispatcher.lock);
      for (const auto& task : tasks) task();
    }
  }

  // Whether the operator can see that the log holds everything.
  bool LogIsWhole() {
    const std::string info = Run("INFO persistence");
    return info.contains("aof_enabled:1") && info.contains("aof_rewrite_in_progress:0") &&
           info.contains("aof_rewrite_scheduled:0") &&
           info.contains("aof_last_bgrewrite_status:ok");
  }

  Outcome<> Stop() {
    const Turn turn(ebb_.dispatcher.lock);
    return ebb_.persistence.PrepareToStop(Persistence::FinalSave::kIfSavePoints);
  }

  Outcome<> started;

 private:
  std::mutex posted_lock_;
  std::vector<std::function<void()>> posted_;
  TestServer ebb_;
  TestClient& client_ = ebb_.Connect();
};

// One run of a scenario, and the model of what a restart must give.
struct Trial {
  // Start-up may refuse only if the fault strikes it, and must then work at the next attempt.
  void Start(const Options& with) {
    options = with;
    for (bool may_refuse = true; may_refuse;) {
      server.reset();
      const bool had_struck = files.has_struck();
      server.emplace(files, files.directory(), options);
      if (server->started || files.is_dead()) break;
      may_refuse = !had_struck && files.has_struck();
      ASSERT_TRUE(may_refuse) << server->started.error();
    }
    if (!server->started) return;
    ExpectHistory(*server);
    history = List(*server);
    if (history == replaced) promised = *std::exchange(replaced, std::nullopt);
  }

  static std::string List(DiskServer& ebb) {
    const std::string reply = ebb.Run("LRANGE list 0 -1");
    EXPECT_THAT(reply, StartsWith("["));
    return reply == "[]" ? "" : reply.substr(1, reply.size() - 2) + ' ';
  }

  // The server has all that was promised, and nothing but the start of what was written.
  void ExpectHistory(DiskServer& ebb) const {
    const std::string list = List(ebb);
    if (list == replaced) return;
    EXPECT_THAT(list, StartsWith(promised));
    EXPECT_THAT(history, StartsWith(list));
  }

  std::string Run(std::string_view line) { return files.is_dead() ? "-DEAD" : server->Run(line); }

  // Gives whether it was acknowledged.
  bool Push() {
    if (files.is_dead()) return false;
    const bool acknowledged = Run(Format("RPUSH list {}", ++pushes)).starts_with(':');
    history = List(*server);
    return acknowledged;
  }

  void PushDurably() {
    if (Push()) promised = history;
  }

  // Long enough for a job to be noticed, or to fail and be tried again.
  void Wait() {
    for (int i = 0; i < 4 && !files.is_dead(); ++i) server->Advance(6s);
  }

  void ExpectRecovery() {
    const bool had_struck = files.has_struck();
    Wait();
    if (had_struck && !files.is_dead()) EXPECT_TRUE(Push()) << "writes are still refused";
  }

  void ExpectRestartOn(const Path& directory) const {
    DiskServer restarted(kSystemFiles, directory, options);
    if (restarted.started) return ExpectHistory(restarted);
    ASSERT_NE(allowed_refusal, "") << restarted.started.error();
    EXPECT_THAT(restarted.started.error(), HasSubstr(allowed_refusal));
  }

  void ExpectRestartAfterPowerCut(Unsynced kept) { ExpectRestartOn(files.AfterPowerCut(kept)); }

  // What the next process promises must not rest on what the dead one left unsynced.
  void ExpectRestartAfterKill() {
    files.Revive();
    if (options != kLogOn || !allowed_refusal.empty()) return ExpectRestartOn(files.directory());
    Start(options);
    replaced.reset();
    PushDurably();
    server.reset();
    ExpectRestartAfterPowerCut(Unsynced::kNothing);
  }

  TestFileSystem files;
  std::optional<DiskServer> server;
  Options options;
  int pushes = 0;
  std::string history;                  // The list, as it last was in memory.
  std::string promised;                 // The start of it that is said to be durable.
  std::optional<std::string> replaced;  // A replica's old list, while that may still come back.
  std::string allowed_refusal;
};

class DiskFaults : public ::testing::TestWithParam<DiskFault> {
 protected:
  DiskFaults() { log::SetLevel(log::Level::kNothing); }
  ~DiskFaults() override { log::SetLevel(log::Level::kNotice); }

  // `prepare` meets no fault. However `scenario` ends, the power is then cut.
  static void AtEachCall(void (*prepare)(Trial&), void (*scenario)(Trial&)) {
    int call = 0;
    for (bool struck = true; struck && !HasFailure();) {
      SCOPED_TRACE(Format("with the fault at call {}", ++call));
      Trial trial;
      prepare(trial);
      trial.files.Arm(GetParam(), call);
      scenario(trial);
      trial.server.reset();
      struck = trial.files.has_struck();
      trial.ExpectRestartAfterPowerCut(Unsynced::kNothing);
      if (trial.files.is_dead()) {
        trial.ExpectRestartAfterPowerCut(Unsynced::kNames);
        trial.ExpectRestartAfterKill();
      }
    }
    EXPECT_GT(call, 1);
    RecordProperty("points", call - 1);
  }
};

void StartWithALog(Trial& trial) {
  trial.Start(kLogOn);
  trial.PushDurably();
}

void StartWithASnapshot(Trial& trial) {
  trial.Start(kSavePoints);
  trial.Push();
  ASSERT_EQ(trial.Run("SAVE"), "+OK");
  trial.promised = trial.history;
}

TEST_P(DiskFaults, AFirstLogKeepsTheSnapshotAndWhatFollows) {
  AtEachCall(StartWithASnapshot, [](Trial& trial) {
    trial.Start(kLogOn);
    trial.PushDurably();
    trial.PushDurably();
    trial.ExpectRecovery();
  });
}

TEST_P(DiskFaults, ARewriteKeepsWhatIsWrittenBeforeDuringAndAfter) {
  AtEachCall(StartWithALog, [](Trial& trial) {
    trial.PushDurably();
    trial.Run("BGREWRITEAOF");
    trial.PushDurably();
    trial.Wait();
    trial.PushDurably();
    trial.ExpectRecovery();
    trial.PushDurably();
  });
}

TEST_P(DiskFaults, ALogThatIsTurnedOnProtectsOnceItIsWhole) {
  const auto prepare = [](Trial& trial) {
    trial.Start(kLogOff);
    trial.Push();
    trial.options = kLogOn;
  };
  AtEachCall(prepare, [](Trial& trial) {
    if (trial.Run("CONFIG SET appendonly yes") != "+OK") trial.Run("CONFIG SET appendonly yes");
    trial.Push();
    trial.Wait();
    if (trial.files.is_dead()) return;
    EXPECT_TRUE(trial.server->LogIsWhole());
    trial.PushDurably();
  });
}

TEST_P(DiskFaults, AnOldLogNeverHidesANewerSnapshot) {
  const auto prepare = [](Trial& trial) {
    StartWithALog(trial);
    trial.Run("CONFIG SET appendonly no");
    trial.Push();
    ASSERT_EQ(trial.Run("SAVE"), "+OK");
    trial.promised = trial.history;
    trial.allowed_refusal = "only one of them can be loaded";
  };
  AtEachCall(prepare, [](Trial& trial) {
    // A start on these files must refuse, even if it cannot read what says so.
    if (DiskServer other(trial.files, trial.files.AfterPowerCut(Unsynced::kNothing), kLogOn);
        other.started)
      trial.ExpectHistory(other);
    if (trial.files.has_struck()) return;
    if (trial.Run("CONFIG SET appendonly yes") != "+OK") trial.Run("CONFIG SET appendonly yes");
    trial.Push();
    trial.Wait();
    if (trial.files.is_dead()) return;
    EXPECT_TRUE(trial.server->LogIsWhole());
    trial.allowed_refusal.clear();
    trial.PushDurably();
  });
}

TEST_P(DiskFaults, ARestartCutsOffOnlyTheTornTail) {
  const auto prepare = [](Trial& trial) {
    StartWithALog(trial);
    trial.files.Arm(DiskFault::kCrash, 1);
    trial.Push();
    trial.server.reset();
    trial.files.Revive();
  };
  AtEachCall(prepare, [](Trial& trial) {
    trial.Start(kLogOn);
    trial.PushDurably();
    trial.ExpectRecovery();
  });
}

void SaveInBothWays(Trial& trial) {
  trial.Push();
  if (trial.Run("SAVE") == "+OK") trial.promised = trial.history;
  trial.Push();
  const bool began = trial.Run("BGSAVE").starts_with('+');
  const std::string forked = trial.history;
  trial.Push();
  if (!trial.files.is_dead()) trial.server->Advance(kTickPeriod);
  const std::string info = trial.Run("INFO persistence");
  if (began && info.contains("rdb_bgsave_in_progress:0") &&
      info.contains("rdb_last_bgsave_status:ok"))
    trial.promised = forked;
  trial.ExpectRecovery();
}

TEST_P(DiskFaults, ASnapshotIsReplacedWholeOrNotAtAll) {
  AtEachCall(StartWithASnapshot, SaveInBothWays);
}

TEST_P(DiskFaults, SnapshotsBesideTheLogNeverStopARestart) {
  AtEachCall(StartWithALog, SaveInBothWays);
}

TEST_P(DiskFaults, AnOrderlyStopKeepsEverything) {
  const auto prepare = [](Trial& trial) { trial.Start({"appendonly yes", "appendfsync no"}); };
  AtEachCall(prepare, [](Trial& trial) {
    trial.Push();
    if (trial.server->Stop()) trial.promised = trial.history;
  });
}

// The primary's end of a link, on loopback.
class ScriptedPrimary {
 public:
  ScriptedPrimary() {
    sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    EXPECT_EQ(bind(listener_.get(), generic, size), 0);
    listen(listener_.get(), 1);
    getsockname(listener_.get(), generic, &size);
    port = ntohs(address.sin_port);
  }

  // Returns once the replica has installed a list that holds "a".
  void SyncInFull() {
    static const std::string kSnapshot = [] {
      TestServer primary;
      primary.Run("RPUSH list a");
      std::string bytes;
      primary.persistence.dataset.Write(Purpose::kReplica, [&](std::string_view more) {
        bytes += more;
        return true;
      });
      return bytes;
    }();
    ASSERT_TRUE(WaitUntilReady(listener_.get(), POLLIN, kPatience));
    link_ = Descriptor(accept(listener_.get(), nullptr, nullptr));
    TuneTcp(link_.get(), 0);
    ASSERT_TRUE(WriteAll(link_.get(), Format("+OK\r\n+OK\r\n+OK\r\n+FULLRESYNC {} 0\r\n${}\r\n{}",
                                             std::string(40, 'f'), kSnapshot.size(), kSnapshot)));
    AskWhatIsDurable();
  }

  // Gives the offset after it.
  size_t Send(std::initializer_list<std::string_view> words) {
    Buffer request;
    AppendRequest(request, std::span(words));
    EXPECT_TRUE(WriteAll(link_.get(), request.view()));
    return offset_ += request.size();
  }

  // Waits until all that was sent has been applied.
  size_t AskWhatIsDurable() {
    const std::string applied =
        Format("\r\n{}\r\n$4\r\nFACK\r\n", Send({"REPLCONF", "GETACK", "*"}));
    std::string heard;
    while (!heard.contains(applied)) {
      std::array<char, 1024> room;
      const bool ready = WaitUntilReady(link_.get(), POLLIN, kPatience);
      const ssize_t got = ready ? read(link_.get(), room.data(), room.size()) : 0;
      if (got <= 0) return ADD_FAILURE() << "the replica said only " << heard, 0;
      heard.append(room.data(), got);
    }
    return std::stoul(heard.substr(heard.find('\n', heard.find(applied) + applied.size())));
  }

  uint16_t port;

 private:
  static constexpr auto kPatience = 30s;

  Descriptor listener_{socket(AF_INET, SOCK_STREAM, 0)};
  Descriptor link_;
  size_t offset_ = 0;
};

// Ends by promoting the replica. What it has told its primary is on disk counts as promised.
void FollowAPrimary(Trial& trial) {
  ScriptedPrimary primary;
  trial.Run(Format("REPLICAOF 127.0.0.1 {}", primary.port));
  primary.SyncInFull();
  trial.replaced = std::exchange(trial.promised, "a ");
  trial.history = "a b ";
  trial.server->Settle();
  const size_t offset = primary.Send({"RPUSH", "list", "b"});
  primary.AskWhatIsDurable();
  trial.server->Advance(kTickPeriod);
  if (primary.AskWhatIsDurable() >= offset) {
    trial.promised = trial.history;
    trial.replaced.reset();
  }
  trial.server->Run("REPLICAOF NO ONE");
  trial.Wait();
}

TEST_P(DiskFaults, AReplicasLogHoldsTheOldDataOrTheNew) {
  AtEachCall(StartWithALog, [](Trial& trial) {
    FollowAPrimary(trial);
    if (trial.files.is_dead()) return;
    EXPECT_TRUE(trial.server->LogIsWhole());
    trial.replaced.reset();
    trial.PushDurably();
  });
}

TEST_P(DiskFaults, AReplicaWithSavePointsSavesAfterAFullSync) {
  AtEachCall(StartWithASnapshot, [](Trial& trial) {
    FollowAPrimary(trial);
    if (!trial.files.is_dead()) trial.replaced.reset();
  });
}

std::string NameOfFault(const ::testing::TestParamInfo<DiskFault>& fault) {
  return std::array{"IoError", "NoSpace", "TornWrite", "Crash"}[fault.index];
}

INSTANTIATE_TEST_SUITE_P(Each, DiskFaults,
                         ::testing::Values(DiskFault::kIoError, DiskFault::kNoSpace,
                                           DiskFault::kTornWrite, DiskFault::kCrash),
                         NameOfFault);

}  // namespace
}  // namespace ebb
