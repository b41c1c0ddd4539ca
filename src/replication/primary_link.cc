// How a replica reaches its primary and catches up.
#include "replication/primary_link.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "base/text/format.h"
#include "net/socket.h"
#include "persist/persistence.h"
#include "replication/channel.h"
#include "replication/replicas.h"

namespace ebb {
namespace {

using namespace std::chrono_literals;

constexpr Nanos kShortestDelay = 20ms;
constexpr Nanos kLongestDelay = 30s;

Outcome<std::string> Ask(Channel& channel, const std::vector<std::string>& words) {
  std::string answer =
      EBB_TRY(channel.Ask(std::vector<std::string_view>(words.begin(), words.end())));
  if (answer.starts_with('+')) return answer.substr(1);
  return Problem(Format("it answered {} with {}", words[0], answer));
}

// A snapshot comes after its size or, from a primary that does not know that yet, between two
// copies of a random mark.
struct Framing {
  static Outcome<Framing> Parse(std::string_view line) {
    constexpr std::string_view kMarked = "$EOF:";
    if (line.starts_with(kMarked) && line.size() == kMarked.size() + kReplicationIdSize)
      return Framing{.mark = std::string(line.substr(kMarked.size()))};
    const std::optional<uint64_t> size = ParseUnsigned(line.substr(1));
    if (line.starts_with('$') && size) return Framing{.size = *size};
    return Problem(Format("in place of a snapshot it sent {}", line));
  }

  bool EndsHere(rdb::Input& in) const {
    if (mark.empty()) return in.offset() == size;
    const Result<std::string_view> last = in.Take(mark.size());
    return last && *last == mark;
  }

  uint64_t size = UINT64_MAX;
  std::string mark;
};

size_t StreamDbOf(const rdb::Snapshot& snapshot) {
  const auto field = snapshot.aux.find(kStreamDbField);
  return field == snapshot.aux.end() ? 0 : ParseUnsigned(field->second).value_or(0);
}

}  // namespace

PrimaryLink::PrimaryLink(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher,
                         Persistence& persistence, const Tls& tls, History& history,
                         Replicas& replicas, LocalExpiry& local_expiry, HostAndPort primary,
                         Handover handover)
    : env_(env),
      state_(state),
      store_(store),
      dispatcher_(dispatcher),
      persistence_(persistence),
      tls_(tls),
      history_(history),
      replicas_(replicas),
      local_expiry_(local_expiry),
      primary_(std::move(primary)),
      handover_(std::move(handover)),
      thread_([this] { Run(); }) {}

void PrimaryLink::Cancel() {
  cancelled_ = true;
  if (client_) client_->Close();
}

Outcome<> PrimaryLink::Enter(Lock& lock) {
  for (lock.emplace(dispatcher_.lock); !cancelled_ && !state_.stopped;
       lock.emplace(dispatcher_.lock)) {
    if (!state_.busy() && !state_.loading) return {};
    lock.reset();
    std::this_thread::sleep_for(1ms);
  }
  return Problem("it is no longer wanted");
}

void PrimaryLink::Run() {
  for (Nanos delay{}; !cancelled_;) {
    {
      Channel channel(env_.clock, cancelled_);
      Outcome<> outcome = Synchronize(channel);
      if (outcome) outcome = Follow(channel);
      delay = NoteFailure(outcome.error(), delay);
    }
    for (Nanos slept{}; slept < delay && !cancelled_; slept += kShortestDelay)
      std::this_thread::sleep_for(kShortestDelay);
  }
  finished_ = true;
}

// Gives how long to wait. Each full sync costs the primary a fork, so those slow down the most.
Nanos PrimaryLink::NoteFailure(const std::string& problem, Nanos last_delay) {
  Lock lock;
  if (!Enter(lock)) return kShortestDelay;
  if (std::exchange(last_problem_, problem) != problem)
    log::Warning("No link with the primary {}:{}: {}", primary_.host, primary_.port, problem);
  const Stage reached = stage_;
  if (reached == Stage::kUp) {
    down_since_ = env_.steady_now;
    if (env_.steady_now - stage_began_ > kLongestDelay) last_delay = 0s;
  }
  SetStage(Stage::kDown);
  if (handover_) std::exchange(handover_, {})(Problem(problem));
  if (reached == Stage::kUp && history_.recording) return kShortestDelay;
  return std::clamp<Nanos>(2 * last_delay, reached == Stage::kUp ? 1s : 100ms,
                           reached >= Stage::kSyncing ? kLongestDelay : 1s);
}

void PrimaryLink::SetStage(Stage stage) {
  stage_ = stage;
  stage_began_ = env_.steady_now;
  state_.role.is_cut_off = stage != Stage::kUp;
}

Outcome<> PrimaryLink::Synchronize(Channel& channel) {
  EBB_TRY(Introduce(channel));
  const std::string answer = EBB_TRY(AskToContinue(channel));
  const std::vector<std::string> words = absl::StrSplit(answer, ' ');
  const bool has_id = words.size() > 1 && words[1].size() == kReplicationIdSize;
  if (has_id && words[0] == "CONTINUE") return Continue(words[1]);
  const int64_t offset = words.size() == 3 ? ParseInt(words[2]).value_or(-1) : -1;
  if (has_id && words[0] == "FULLRESYNC" && offset >= 0)
    return LoadSnapshot(channel, words[1], offset);
  return Problem("it answered PSYNC with " + answer);
}

Outcome<> PrimaryLink::Introduce(Channel& channel) {
  Lock lock;
  EBB_TRY(Enter(lock));
  SetStage(Stage::kConnecting);
  const Config config = env_.config;
  const TlsContext tls = tls_.for_primary();
  lock.reset();

  channel.timeout = std::chrono::seconds(config.repl_timeout);
  EBB_TRY(channel.Connect(primary_, tls));
  TuneTcp(channel.descriptor(), config.tcp_keepalive);
  if (!config.masterauth.empty()) {
    const std::string user = config.masteruser.empty() ? "default" : config.masteruser;
    EBB_TRY(Ask(channel, {"AUTH", user, config.masterauth}));
  }
  const int64_t own_port = tls && config.tls.port != 0 ? config.tls.port : config.port;
  const int64_t port = config.replica_announce_port != 0 ? config.replica_announce_port : own_port;
  EBB_TRY(Ask(channel, {"REPLCONF", "listening-port", std::to_string(port)}));
  if (!config.replica_announce_ip.empty())
    EBB_TRY(Ask(channel, {"REPLCONF", "ip-address", config.replica_announce_ip}));
  EBB_TRY(Ask(channel, {"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "ebb"}));
  // Valkey leaves out of its snapshot what an older replica could not load, or refuses. Redis
  // does not know the option.
  EBB_TRY(channel.Ask(std::array<std::string_view, 3>{"REPLCONF", "version", "9.1.0"}));
  return {};
}

Outcome<std::string> PrimaryLink::AskToContinue(Channel& channel) {
  Lock lock;
  EBB_TRY(Enter(lock));
  Sentence request = {"PSYNC", "?", "-1"};
  if (history_.recording) request = {"PSYNC", history_.id, std::to_string(history_.offset() + 1)};
  if (handover_) request.emplace_back("FAILOVER");
  lock.reset();

  std::string answer = EBB_TRY(Ask(channel, request));
  EBB_TRY(Enter(lock));
  if (handover_) std::exchange(handover_, {})({});
  return answer;
}

Outcome<> PrimaryLink::Continue(std::string_view id) {
  Lock lock;
  EBB_TRY(Enter(lock));
  if (!history_.recording) return Problem("it would continue what was never begun");
  log::Notice("Continuing from the primary's backlog, at offset {}", history_.offset());
  if (id != history_.id) {
    history_.Branch(std::string(id));
    replicas_.DisconnectAll();  // So that they learn the new id.
  }
  return {};
}

// The snapshot is built beside the data, a block in each turn. Until it is whole and sound, clients
// see only the old data.
Outcome<> PrimaryLink::LoadSnapshot(Channel& channel, std::string_view id, uint64_t offset) {
  constexpr uint64_t kBytesPerTurn = 64 << 10;
  Lock lock;
  EBB_TRY(Enter(lock));
  log::Notice("Starting a full sync");
  SetStage(Stage::kSyncing);
  snapshot_bytes_ = 0;
  lock.reset();
  const std::string header = EBB_TRY(channel.ReadLine());
  const Framing framing = EBB_TRY(Framing::Parse(header));

  EBB_TRY(Enter(lock));
  const auto count_arriving = [this](int change) {
    state_.role.arriving_snapshots += change;
    store_.partition.keyspace.set_modes(state_.modes());
  };
  count_arriving(1);
  const absl::Cleanup arrived = [&] { count_arriving(-1); };
  // Lets go of the lock, and now and then tells the primary to wait on.
  auto leave = [&, spoke_at = env_.steady_now] mutable {
    const bool must_speak = env_.steady_now - spoke_at > 1s;
    if (must_speak) spoke_at = env_.steady_now;
    lock.reset();
    if (must_speak) std::ignore = channel.SendBytes("\n");
  };
  const auto source = [&](std::span<char> space) -> Outcome<size_t> {
    const size_t most = std::min({space.size(), kBytesPerTurn, framing.size - snapshot_bytes_});
    if (most == 0) return 0;
    leave();
    Outcome<size_t> count = channel.Read(space.first(most));
    EBB_TRY(Enter(lock));
    snapshot_bytes_ += count.value_or(0);
    return count;
  };
  rdb::Input in(source, 0);
  Outcome<rdb::Snapshot> snapshot = rdb::ReadSnapshot(in, store_.partition.keyspace);
  if (!snapshot) return Problem("its snapshot cannot be loaded: " + snapshot.error());
  if (!framing.EndsHere(in)) return Problem("its snapshot does not end where it should");
  channel.input.Insert(0, in.unread());
  log::Notice("Received a snapshot of {} keys", snapshot->keys);

  while (state_.pause.active()) {
    leave();
    std::this_thread::sleep_for(1ms);
    EBB_TRY(Enter(lock));
  }
  return Install(std::move(*snapshot), id, offset);
}

Outcome<> PrimaryLink::Install(rdb::Snapshot snapshot, std::string_view id, uint64_t offset) {
  const size_t db = StreamDbOf(snapshot);
  if (db >= store_.partition.keyspace.db_count())
    return Problem("it has more databases than this server");
  Persistence& persistence = persistence_;
  EBB_TRY(persistence.dataset.Install(Purpose::kReplica, std::move(snapshot)));
  history_.Restart(std::string(id), offset);
  history_.recording = true;
  history_.db = db;
  if (const Outcome<> logging = persistence.AfterFullSync(); !logging)
    log::Warning("The log could not begin again after the full sync: {}", logging.error());
  return {};
}

}  // namespace ebb
