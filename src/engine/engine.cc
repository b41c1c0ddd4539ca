// The engine's life, its lock, and its clients' comings and goings.
#include "engine/engine.h"

#include <thread>
#include <utility>

#include "acl/access_control.h"
#include "sessions/client_limits.h"
#include "sessions/fieldsets.h"
#include "sessions/pubsub.h"
#include "sessions/transaction.h"
#include "store/notifier.h"
#include "store/tracking.h"
#include "store/watches.h"

namespace ebb {
namespace {

constexpr int64_t kLeasesSweptPerTick = 4096;

}  // namespace

Engine::Turn::Turn(Engine& engine, Host* host) : engine_(engine) {
  engine.lock_.lock();
  engine.host_ = host;
  engine.turn_began_ = engine.last_command_ended_ = engine.clock.Stopwatch();
  engine.ReadClock();
}

Engine::Turn::~Turn() {
  engine_.host_ = nullptr;  // It is too late for this turn to serve a client that is woken.
  engine_.Commit();
  engine_.stats.time_locked += engine_.clock.Stopwatch() - engine_.turn_began_;
  engine_.lock_.unlock();
}

Engine::Engine(Settings& all_settings, const Clock& time_source, const CommandTable& table,
               uint64_t seed)
    : settings(all_settings),
      config(all_settings.config()),
      clock(time_source),
      commands(table),
      storage(seed),
      keyspace(config, storage, relay),
      expirer(keyspace, clock),
      evictor(keyspace, expirer),
      compactor(keyspace),
      waiters(*this),
      stats(table.rows().size()),
      acl(std::make_unique<AccessControl>(*this)),
      watches(std::make_unique<Watches>(keyspace)),
      pubsub(std::make_unique<PubSub>()),
      notifier(std::make_unique<Notifier>(config, *pubsub)),
      tracking(std::make_unique<Tracking>(*this)),
      client_limits(std::make_unique<ClientLimits>(*this)),
      started_at(clock.Steady()),
      run_id(storage.random.HexDigits(40)) {
  for (const std::string_view name : {"maxmemory", "maxmemory-policy"}) {
    settings.OnChange(name, [this]() -> Outcome<> {
      evictor.Reconsider();
      return {};
    });
  }
  EveryTick([this] { client_limits->Patrol(); });
  EveryTick([this] { leases.Sweep(kLeasesSweptPerTick); });
  ReadClock();
  Tick();
}

Engine::~Engine() = default;

void Engine::Attach(Client& client) {
  client.id = ++last_client_id_;
  client.connected_at = client.active_at = steady_now_;
  acl->Greet(client);
  client.limits = client_limits.get();
  clients_.emplace(client.id, &client);
}

void Engine::Detach(Client& client) {
  if (client.Is(ClientFlag::kBlocked)) blocking.Forget(client);
  if (client.Is(ClientFlag::kPostponed)) pause.Forget(client);
  durability.Forget(client);
  Reset(client);
  client_limits->Forget(client);
  clients_.erase(client.id);
}

void Engine::Reset(Client& client) {
  using enum ClientFlag;
  monitors.Remove(client);
  EndTransaction(client);
  pubsub->Forget(client);
  tracking->Disable(client);
  client.flags.Set(kRepliesOff | kSkipThisReply | kSkipNextReply | kNoTouch | kNoEvict, false);
  acl->Greet(client);
  client.db = 0;
  client.name.clear();
  client.fieldsets.reset();
  client.reply.set_protocol(Protocol::kResp2);
}

bool Engine::NeedsAuthentication(const Client& client) const {
  return !client.Is(ClientFlag::kAuthenticated) && !acl->is_open();
}

void Engine::Disconnect(Client& client) const {
  if (&client == current_client_) client.flags.Set(ClientFlag::kCloseAfterReply);
  else client.Close();
}

void Engine::EndTransaction(Client& client) {
  client.flags.Set(ClientFlag::kInMulti, false);
  if (client.transaction) client.transaction->Clear();
  watches->Forget(client);
}

void Engine::ServeWhileBusy(const char* refusal) {
  Host* const host = host_;
  Client* const client = std::exchange(current_client_, nullptr);
  busy_refusal_ = refusal;
  lock_.unlock();
  if (host != nullptr) host->ServeOthers();
  std::this_thread::yield();  // To another reactor that waits for the lock.
  lock_.lock();
  busy_refusal_ = nullptr;
  current_client_ = client;
  host_ = host;
}

void Engine::ReadClock() {
  clock_read_at_ = last_command_ended_;
  steady_now_ = clock.Steady();
  if (!busy()) keyspace.SetTime(clock.Wall());
}

}  // namespace ebb
