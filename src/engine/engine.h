#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "catalog/command_table.h"
#include "config/settings.h"
#include "dispatch/call.h"
#include "dispatch/monitors.h"
#include "dispatch/slow_log.h"
#include "keyspace/compactor.h"
#include "keyspace/eviction/evictor.h"
#include "keyspace/eviction/usage_keeper.h"
#include "keyspace/expirer.h"
#include "keyspace/journal.h"
#include "keyspace/keyspace.h"
#include "rules/token_table.h"
#include "sessions/client.h"
#include "sessions/durability_gate.h"
#include "state/latency_log.h"
#include "state/pause.h"
#include "state/stats.h"
#include "state/timers.h"
#include "store/partition.h"
#include "store/waiters.h"

namespace ebb {

class AccessControl;
class Network;
class Notifier;
class Persistence;
class PubSub;
class Replication;
class Scripting;
class Tls;
class Tracking;
class Watches;

// Parts from later layers that commands need. Whoever builds the server sets them.
struct Services {
  Network* network = nullptr;
  Persistence* persistence = nullptr;
  Replication* replication = nullptr;
  Scripting* scripting = nullptr;
  const Tls* tls = nullptr;
  // As DUMP does, for feeds.
  std::string (*dump_value)(const Entry& entry, const Config& config) = nullptr;
};

// What admission and expiry must know of replication, which keeps it true.
struct Role {
  bool is_replica = false;
  bool is_cut_off = false;  // A replica whose link is not up.
  int64_t good_replicas = 0;
  // Those of full syncs that are half built. Their memory must not cost the present keys.
  int arriving_snapshots = 0;
};

// A thread that serves clients.
class Host {
 public:
  virtual ~Host() = default;
  // Serves those that are ready, without waiting. Called without the engine lock, from inside a
  // command that this thread is running.
  virtual void ServeOthers() = 0;
};

struct Request {
  const Command* command = nullptr;  // As CommandTable::Resolve() gives it.
  Args args;
  const uint64_t* hashes = nullptr;  // As Call takes them.
};

// Runs commands, one at a time, and the upkeep between them. It knows no socket, and no clock but
// the one that it is given. Everything here is guarded by the engine lock, which a Turn holds,
// except `commands` and `storage.hash`.
class Engine {
 public:
  // Holds the lock. It reads the clock at its start, and flushes the journal at its end, before
  // any of its replies can leave.
  class Turn {
   public:
    explicit Turn(Engine& engine, Host* host = nullptr);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Engine& engine_;
  };

  Engine(Settings& all_settings, const Clock& time_source, const CommandTable& table,
         uint64_t seed);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Clients (engine.cc).
  void Attach(Client& client);
  void Detach(Client& client);
  // Undoes all that the client's commands have set up, as RESET does.
  void Reset(Client& client);
  // Drops what the client has queued, and its watches.
  void EndTransaction(Client& client);
  const std::map<uint64_t, Client*>& clients() const { return clients_; }
  bool NeedsAuthentication(const Client& client) const;
  // The client whose command is running still gets its reply.
  void Disconnect(Client& client) const;

  // Commands (dispatch.cc).
  // Checks, runs and answers a request. If the client is left kPostponed, nothing was done, and
  // the request must be offered again when it wakes. Requires: client.MayRunCommands().
  Status Execute(Client& client, const Request& request);
  // Runs a command inside a transaction or script, which makes its own checks and reports the
  // error.
  Status RunNested(Call& call);
  // Runs a blocked command again. False if it no longer may, and was refused. Requires: no pause
  // holds it.
  bool Resume(Client& client, const Command& command, Args args);
  void CountCall(Client& client, const Command& command) {
    ++stats.commands[command.id].calls;
    ++stats.commands_processed;
    ++client.commands_run;
  }
  Reply& ReplyFor(Client& client);
  // Writes an error reply, and counts it.
  void SendError(Reply& reply, std::string_view message);
  // The error lasts until the next call.
  std::unexpected<Error> FailWith(std::string message);
  // The client whose command is running, if any.
  Client* current_client() const { return current_client_; }

  // Admission (admission.cc).
  // Fails unless the command exists and takes that many words.
  Status CheckForm(const Request& request);
  // Fails if the server's state forbids a command with these flags. It changes nothing.
  Status CheckWrite(const Client& client, Flags<CommandFlag> flags) const;
  // Whether only commands flagged kStale may run.
  bool RefusesStaleData() const { return role.is_cut_off && !config.replica_serve_stale_data; }

  // For a command that overruns to call now and then: lets go of the lock for a moment, in which
  // other clients get `refusal` for any command not flagged kAllowBusy, and time stands still.
  void ServeWhileBusy(const char* refusal);
  bool busy() const { return busy_refusal_ != nullptr; }
  const char* busy_refusal() const { return busy_refusal_; }

  // Upkeep (upkeep.cc).
  // Does one slice of what is due. Returns how long until more is: zero if some is left.
  Nanos RunUpkeep();
  // Runs `work` ten times a second, between commands.
  void EveryTick(std::function<void()> work);
  // To be called when any reason to keep due keys, or not to evict, comes or goes.
  void DecideFateOfDueKeys();
  // Readings from the last few microseconds, which cost nothing to ask for.
  Nanos steady_now() const { return steady_now_; }
  Nanos stopwatch() const { return last_command_ended_; }
  // The thread whose turn it is.
  Host* host() const { return host_; }

  // Passes the journal to its readers. It must come before any client's output is taken.
  void Commit() {
    journal.Flush();
    durability.Review();
  }

  // No command runs after this.
  void Stop() { stopped_ = true; }
  bool stopped() const { return stopped_; }

  Settings& settings;
  const Config& config;
  const Clock& clock;
  const CommandTable& commands;
  Storage storage;
  ChangeRelay relay{*this};
  Keyspace keyspace;
  Expirer expirer;
  Evictor evictor;
  Compactor compactor;
  Journal journal;
  DurabilityGate durability;
  Timers timers;
  Waiters waiters;
  TokenTable leases{keyspace, compactor, clock};
  TokenTable lock_tokens{keyspace, compactor, clock};
  Pause pause{*this};
  Stats stats;
  SlowLog slow_log;
  LatencyLog latency_log{config, clock};
  Monitors monitors;
  const std::unique_ptr<AccessControl> acl;
  const std::unique_ptr<Watches> watches;
  const std::unique_ptr<PubSub> pubsub;
  const std::unique_ptr<Notifier> notifier;
  const std::unique_ptr<Tracking> tracking;
  const std::unique_ptr<ClientLimits> client_limits;
  Services services;
  Role role;
  bool loading = false;  // Only commands flagged kLoading run.
  bool snapshot_failed = false;
  const Nanos started_at;  // Steady time.
  const std::string run_id;

 private:
  // Fails if the command may not run, and postpones the client if it may not yet.
  Status Admit(Client& client, const Request& request, Call::Origin origin);
  Flags<CommandFlag> RefinedFlags(const Request& request);

  void Refuse(Client& client, const Request& request, const Error& error);
  Status RunOutermost(Client& client, const Request& request, Call::Origin origin);
  Status Invoke(Call& call, Nanos& stopwatch);
  void RecordDuration(const Call& call, Nanos took);
  // Without those of rules, for which a read must not wait on the log, or fail with it.
  uint64_t changes_by_commands() const { return keyspace.changes() - relay.changes_by_rules(); }
  void ReadClock();
  void CatchUpWithClock();
  void Tick();

  UsageKeeper usage_keeper_{keyspace, started_at};
  std::mutex lock_;
  Host* host_ = nullptr;
  Nanos steady_now_{};
  Nanos turn_began_{};  // These three are stopwatch readings.
  Nanos clock_read_at_{};
  Nanos last_command_ended_{};
  Client* current_client_ = nullptr;
  const char* busy_refusal_ = nullptr;
  bool stopped_ = false;

  std::map<uint64_t, Client*> clients_;
  uint64_t last_client_id_ = 0;
  std::vector<std::function<void()>> tick_work_;
  DiscardedReply discarded_reply_;
  std::string error_text_;
};

}  // namespace ebb
