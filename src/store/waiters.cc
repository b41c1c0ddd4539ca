#include "store/waiters.h"

#include <algorithm>

namespace ebb {

size_t Waiters::timeout_count() const {
  return std::ranges::count_if(waiters_,
                               [](const auto& item) { return item.second.timer != Timers::Id(); });
}

size_t Waiters::count_of_keys_awaited_for_any_change() const {
  return std::ranges::count_if(
      queues_, [](const auto& item) { return item.second.waiting_for_any_change > 0; });
}

bool Waiters::HasWaiter(size_t db, std::string_view key, const Command& command) const {
  const auto queue = queues_.find(KeyOrder::View(db, key));
  return queue != queues_.end() && std::ranges::any_of(queue->second.clients, [&](Client* client) {
           return waiters_.at(client).command == &command;
         });
}

void Waiters::Block(Client& client, const Command& command, Args args, const Wait& wait) {
  const auto [found, is_new] = waiters_.try_emplace(&client);
  Waiter& waiter = found->second;
  waiter.blocked_again = !is_new;
  if (is_new) {
    const Args words = wait.retry_as.empty() ? args : wait.retry_as;
    waiter.command = &command;
    waiter.words.assign(words.begin(), words.end());
    Enlist(client, waiter, wait);
  }
  if (wait.retry_after != Nanos::zero()) RetryAfter(waiter.places.front().first, wait.retry_after);
}

void Waiters::Enlist(Client& client, Waiter& waiter, const Wait& wait) {
  client.flags.Set(ClientFlag::kBlocked);
  waiter.in_turn = wait.in_turn;
  waiter.waits_for_itself = wait.waits_for_itself;
  waiter.type = wait.type;
  waiter.on_timeout = wait.on_timeout;
  for (const std::string_view key : wait.keys) {
    const auto queue = queues_.try_emplace({client.db, std::string(key)}).first;
    std::list<Client*>& clients = queue->second.clients;
    if (!clients.empty() && clients.back() == &client) continue;  // It named the key twice.
    const Command*& sole = queue->second.sole_command;
    sole = clients.empty() || sole == waiter.command ? waiter.command : nullptr;
    waiter.places.emplace_back(queue, clients.insert(clients.end(), &client));
    if (!wait.type) ++queue->second.waiting_for_any_change;
  }
  if (wait.timeout != Nanos::zero()) {
    waiter.timer =
        env_.timers.At(env_.clock.Steady() + wait.timeout, [this, &client] { TimeOut(client); });
  }
}

// The earliest wish stands. Those who asked for later ask again when they are retried.
void Waiters::RetryAfter(Queues::iterator queue, Nanos delay) {
  Timers::Id& timer = queue->second.retry_timer;
  const Nanos when = env_.clock.Steady() + delay;
  if (timer != Timers::Id() && timer.when <= when) return;
  env_.timers.Cancel(timer);
  timer = env_.timers.At(when, [this, queue] {
    queue->second.retry_timer = {};
    MarkReady(queue);
  });
}

void Waiters::DbChanged(size_t db) {
  auto queue = queues_.lower_bound(KeyOrder::View(db, ""));
  for (; queue != queues_.end() && queue->first.first == db; ++queue) MarkReady(queue);
}

void Waiters::PauseEased() {
  for (auto queue = queues_.begin(); queue != queues_.end(); ++queue) {
    if (std::exchange(queue->second.held, false)) MarkReady(queue);
  }
}

void Waiters::TimeOut(Client& client) {
  waiters_.at(&client).on_timeout(sessions_.ReplyFor(client));
  Release(client);
}

void Waiters::NoteCommandsQueued(Client& client) {
  const Waiter& waiter = waiters_.at(&client);
  if (waiter.waits_for_itself && waiter.waits_for_itself()) TimeOut(client);
}

void Waiters::FailWith(Client& client, std::string_view error) {
  ++env_.stats.commands[waiters_.at(&client).command->id].failed;
  sessions_.SendError(sessions_.ReplyFor(client), error);
  Release(client);
}

void Waiters::Forget(Client& client) {
  const Waiter waiter = std::move(waiters_.extract(&client).mapped());
  env_.timers.Cancel(waiter.timer);
  for (const auto& [queue, place] : waiter.places) {
    queue->second.clients.erase(place);
    if (!waiter.type) --queue->second.waiting_for_any_change;
    if (!queue->second.clients.empty()) continue;
    env_.timers.Cancel(queue->second.retry_timer);
    queues_.erase(queue);
  }
  client.flags.Set(ClientFlag::kBlocked, false);
}

void Waiters::FailAllIn(const Command& command, std::string_view error) {
  for (auto next = waiters_.begin(); next != waiters_.end();) {
    const auto& [client, waiter] = *next++;
    if (waiter.command == &command) FailWith(*client, error);
  }
}

void Waiters::MarkReady(size_t db, std::string_view key) {
  if (const auto queue = queues_.find(KeyOrder::View(db, key)); queue != queues_.end())
    MarkReady(queue);
}

void Waiters::MarkReady(Queues::iterator queue) {
  if (!std::exchange(queue->second.ready, true)) ready_.push_back(queue->first);
}

// Serving one client may ready more keys.
void Waiters::ServeReady(const Pause& pause, Resume resume) {
  for (; !ready_.empty(); ready_.pop_front()) Serve(ready_.front(), pause, resume);
}

void Waiters::Serve(const KeyId& key, const Pause& pause, Resume resume) {
  const auto found = queues_.find(key);
  if (found == queues_.end()) return;
  Queue& queue = found->second;
  queue.ready = false;
  Db& db = keyspace_.db(key.first);
  const Key hashed = keyspace_.storage().hash(key.second);

  // The queue goes with its last client, so nothing of it is read after that one has run.
  auto next = queue.clients.begin();
  for (size_t left = queue.clients.size(); left > 0; --left) {
    const Entry* entry = db.table().Get(hashed);
    if (entry != nullptr && db.IsDead(*entry)) entry = nullptr;
    if (entry == nullptr && queue.waiting_for_any_change == 0) return;
    Client& client = **next++;
    const Waiter& waiter = waiters_.at(&client);
    const bool satisfied = !waiter.type || (entry != nullptr && entry->type() == *waiter.type);
    if (!satisfied || client.Is(ClientFlag::kCloseNow)) continue;
    if (pause.Holds(waiter.command->flags)) queue.held = true;
    else if (Retry(client, resume) && waiter.in_turn && queue.sole_command != nullptr) return;
  }
}

bool Waiters::Retry(Client& client, Resume resume) {
  Waiter& waiter = waiters_.at(&client);
  const std::vector<std::string_view> words(waiter.words.begin(), waiter.words.end());
  waiter.blocked_again = false;
  const bool ran = resume(client, {waiter.command, Args(words)});
  if (waiter.blocked_again) return true;
  Release(client, ran);
  return false;
}

void Waiters::Release(Client& client, bool counts_as_call) {
  if (counts_as_call) sessions_.CountCall(client, *waiters_.at(&client).command);
  Forget(client);
  client.active_at = env_.steady_now;  // Waiting was not idleness.
  client.Wake();
}

}  // namespace ebb
