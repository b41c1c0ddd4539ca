#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "keyspace/keyspace.h"
#include "resp/args.h"
#include "sessions/sessions.h"
#include "state/pause.h"
#include "state/timers.h"
#include "store/wait.h"

namespace ebb {

// Clients whose last command waits. When a key that one waits on changes, its command runs again,
// in the order in which the clients came; if it blocks again, it keeps its place and its timeout.
// A pause holds such a command as it would a new one.
class Waiters {
 public:
  // Runs a waiter's command again. False if it was refused.
  using Resume = absl::FunctionRef<bool(Client&, const Request&)>;

  Waiters(Env& env, Sessions& sessions, Keyspace& keyspace)
      : env_(env), sessions_(sessions), keyspace_(keyspace) {}

  size_t client_count() const { return waiters_.size(); }
  size_t key_count() const { return queues_.size(); }
  size_t count_of_keys_awaited_for_any_change() const;
  size_t timeout_count() const;

  // Whether some client is blocked on the key in this command.
  bool HasWaiter(size_t db, std::string_view key, const Command& command) const;

  void Block(Client& client, const Command& command, Args args, const Wait& wait);

  // Adds the key to the Effects, if anybody waits on it.
  void KeyChanged(size_t db, std::string_view key) {
    if (!queues_.empty() && queues_.contains(KeyOrder::View(db, key))) [[unlikely]]
      keyspace_.effects().rare().ready_keys.push_back({db, std::string(key)});
  }
  // These only take note. ServeReady() acts, once the command or transaction is over.
  void MarkReady(size_t db, std::string_view key);
  void DbChanged(size_t db);
  void PauseEased();
  bool any_ready() const { return !ready_.empty(); }
  void ServeReady(const Pause& pause, Resume resume);

  // These require: the client is blocked.
  void TimeOut(Client& client);
  void NoteCommandsQueued(Client& client);
  void FailWith(Client& client, std::string_view error);
  // Ends the wait with no reply.
  void Forget(Client& client);

  // FailWith() for each client that is blocked in the command.
  void FailAllIn(const Command& command, std::string_view error);

 private:
  using KeyId = std::pair<size_t, std::string>;

  struct Queue {
    std::list<Client*> clients;
    size_t waiting_for_any_change = 0;
    const Command* sole_command = nullptr;  // Null once clients have waited in different ones.
    Timers::Id retry_timer;
    bool ready = false;
    bool held = false;  // A pause has kept one of its clients from being served.
  };
  // Searched by pair<size_t, string_view>, with no copy.
  struct KeyOrder {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
    using View = std::pair<size_t, std::string_view>;
    bool operator()(const View& a, const View& b) const { return a < b; }
  };
  using Queues = std::map<KeyId, Queue, KeyOrder>;

  struct Waiter {
    const Command* command = nullptr;
    std::vector<std::string> words;
    std::optional<Type> type;
    std::function<void(Reply&)> on_timeout;
    std::vector<std::pair<Queues::iterator, std::list<Client*>::iterator>> places;
    Timers::Id timer;
    std::function<bool()> waits_for_itself;
    bool in_turn = false;
    bool blocked_again = false;
  };

  void Enlist(Client& client, Waiter& waiter, const Wait& wait);
  void MarkReady(Queues::iterator queue);
  void RetryAfter(Queues::iterator queue, Nanos delay);
  void Serve(const KeyId& key, const Pause& pause, Resume resume);
  // Says whether the client waits on.
  bool Retry(Client& client, Resume resume);
  void Release(Client& client, bool counts_as_call = true);

  Env& env_;
  Sessions& sessions_;
  Keyspace& keyspace_;
  std::map<Client*, Waiter> waiters_;
  Queues queues_;
  std::deque<KeyId> ready_;
};

}  // namespace ebb
