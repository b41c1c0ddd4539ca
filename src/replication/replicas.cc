// Keeps replicas fed from the backlog.
#include "replication/replicas.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "replication/transfer.h"
#include "sessions/client_limits.h"

namespace ebb {
namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;
using enum Replica::Stage;

constexpr std::string_view kPing = "*1\r\n$4\r\nPING\r\n";
constexpr std::string_view kGetAck = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n";

std::string HostOf(std::string_view address) {
  const std::string_view host = address.substr(0, address.rfind(':'));
  return std::string(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
}

}  // namespace

Replicas::Replicas(Env& env, ServerState& state, Sessions& sessions, Store& store,
                   Persistence& persistence, History& history)
    : env_(env),
      state_(state),
      sessions_(sessions),
      store_(store),
      persistence_(persistence),
      history_(history) {}

void Replicas::Tick() {
  if (++ticks_ % 10 == 0) EverySecond();
  state_.role.good_replicas = CountGood();
}

Replicas::~Replicas() {
  if (reads_journal_) store_.journal.RemoveReader(*this);
}

size_t Replicas::CountGood() const {
  return std::ranges::count_if(all(), [this](const Replica& replica) {
    return replica.online() && LagOf(replica) <= env_.config.min_replicas_max_lag;
  });
}

int64_t Replicas::LagOf(const Replica& replica) const {
  return (env_.steady_now - replica.heard_at) / 1s;
}

Replica& Replicas::Of(const Client& client) {
  const auto [item, is_new] = by_client_.try_emplace(client.id);
  if (is_new) item->second.address.host = HostOf(client.address);
  return item->second;
}

bool Replicas::Continue(Client& client, std::string_view id, uint64_t offset) {
  store_.journal.Flush();
  Replica& replica = Of(client);
  if (!history_.CanContinue(id, offset) || offset < barriers_[replica.kind]) return false;
  log::Notice("Replica {} continues, {} bytes behind", client.address, history_.offset() - offset);
  client.flags.Set(ClientFlag::kReplica | ClientFlag::kRepliesOff);
  client.reply.Simple(replica.takes_new_id ? "CONTINUE " + history_.id : "CONTINUE");
  replica.speaks_psync = true;
  replica.sent = offset;
  Enter(replica, kStreaming);
  Pump();
  return true;
}

void Replicas::NoteAcknowledgement(const Client& client, uint64_t offset, uint64_t durable) {
  Replica& replica = Of(client);
  if (!replica.online()) return;
  replica.acknowledged = std::max(replica.acknowledged, offset);
  replica.durable = std::max(replica.durable, durable);
  replica.heard_at = env_.steady_now;
  state_.role.good_replicas = CountGood();
  backoff_.NoteOutcome(replica.address, true);
  if (replica.stage == kInstalling) {
    Enter(replica, kStreaming);
    Pump();
  }
}

void Replicas::Consume(std::string_view records) {
  if (!records.empty()) bytes_since_write_ = 0;
  history_.backlog.Append(records);
  Pump(records.size());
}

void Replicas::AppendControl(std::string_view command) {
  const uint64_t before = bytes_since_write_;
  Consume(command);
  bytes_since_write_ = before + command.size();
}

void Replicas::AskForAcknowledgements() {
  store_.journal.Flush();
  if (count() == 0 || asked_at_ == history_.offset()) return;
  AppendControl(kGetAck);
  asked_at_ = history_.offset();
}

void Replicas::ChooseSource() {
  const bool wanted = history_.recording && !state_.role.is_replica;
  if (std::exchange(reads_journal_, wanted) == wanted) return;
  if (wanted) store_.journal.AddReader(*this);
  else store_.journal.RemoveReader(*this);
  pinged_at_ = last_attached_at_ = env_.steady_now;
}

void Replicas::ForgetHistory() {
  DisconnectAll();
  history_.recording = false;
  ChooseSource();
  history_.Restart(store_.partition.storage.random.HexDigits(kReplicationIdSize),
                   history_.offset());
  barriers_.clear();
  asked_at_ = bytes_since_write_ = 0;
}

void Replicas::DisconnectAll() {
  ForEach([](const Replica& replica, Client& client) {
    if (replica.stage != kIntroduced) client.Close();
  });
  state_.role.good_replicas = 0;
}

Client* Replicas::ClientOf(uint64_t id) const {
  const auto found = sessions_.clients().find(id);
  const bool is_going = found == sessions_.clients().end() ||
                        found->second->Is(ClientFlag::kCloseNow | ClientFlag::kCloseAfterReply);
  return is_going ? nullptr : found->second;
}

bool Replicas::IsAttached(uint64_t id) const {
  const Client* client = ClientOf(id);
  return client != nullptr && client->Is(ClientFlag::kReplica);
}

void Replicas::Enter(Replica& replica, Replica::Stage stage) const {
  replica.stage = stage;
  replica.heard_at = env_.steady_now;
  if (stage == kStreaming && replica.kind != PeerKind::kEbb)
    replica.filter.emplace(replica.kind, env_.commands);
}

void Replicas::Drop(Client& client, std::string_view why) {
  log::Warning("Dropping replica {}: {}", client.address, why);
  client.Close();
}

// What the backlog holds beyond its size is charged to the replicas that hold it back.
void Replicas::Pump(size_t fresh_bytes) {
  const uint64_t end = history_.offset();
  const uint64_t usual_begin = end - std::min<uint64_t>(end, env_.config.repl_backlog_size);
  uint64_t needed_from = usual_begin;
  ForEach([&](Replica& replica, Client& client) {
    if (replica.stage < kReceiving || replica.wants_only_snapshot) return;
    if (replica.stage == kStreaming) Feed(replica, client, fresh_bytes);
    client.withheld_bytes = usual_begin - std::min(usual_begin, replica.sent);
    if (client.withheld_bytes != 0) sessions_.limits.Review(client);
    needed_from = std::min(needed_from, replica.sent);
  });
  history_.backlog.DropBefore(needed_from);
}

void Replicas::Feed(Replica& replica, Client& client, size_t fresh_bytes) {
  constexpr size_t kCatchUpPerTurn = 1 << 20;
  const uint64_t stop = replica.sent + fresh_bytes + kCatchUpPerTurn;
  while (replica.sent < history_.offset()) {
    if (client.unsent_bytes >= kWindow) return WakeWithin(1ms);
    if (replica.sent >= stop) return WakeWithin(0ms);
    const std::string_view bytes = history_.backlog.From(replica.sent);
    replica.sent += bytes.size();
    client.Wake();
    if (!replica.filter) {
      client.output.Append(bytes);
    } else if (const Outcome<> passed = replica.filter->Pass(bytes, client.output.tail());
               !passed) {
      barriers_[replica.kind] = history_.offset();
      backoff_.NoteOutcome(replica.address, false);
      return Drop(client, passed.error());
    }
  }
}

void Replicas::WakeWithin(Nanos delay) {
  const Nanos when = env_.steady_now + delay + 1ns;  // Never in this same turn.
  if (wake_ != Timers::Id() && wake_.when <= when) return;
  env_.timers.Cancel(wake_);
  wake_ = env_.timers.At(when, [this] {
    wake_ = {};
    if (!transfer_) StartTransferIfDue();
    if (transfer_) AdvanceTransfer();
    Pump();
  });
}

void Replicas::CheckPulse(Replica& replica, Client& client) {
  if (replica.stage == kIntroduced) return;
  if (replica.stage == kWaiting || (replica.stage == kReceiving && !transfer_->has_begun())) {
    client.output.Append("\n");  // So that it does not time out.
    client.Wake();
    return;
  }
  // While it loads its snapshot, it too sends only newlines.
  const Nanos now = env_.steady_now;
  if (std::exchange(replica.bytes_received, client.bytes_received) != client.bytes_received)
    replica.spoke_at = now;
  const Nanos sign_of_life =
      replica.stage == kStreaming ? std::max(replica.heard_at, replica.spoke_at) : client.active_at;
  const bool owes_a_sign = replica.speaks_psync || replica.stage == kReceiving;
  if (owes_a_sign && now - sign_of_life > seconds(env_.config.repl_timeout))
    Drop(client, "it has passed repl-timeout");
}

void Replicas::EverySecond() {
  const Config& config = env_.config;
  const Nanos now = env_.steady_now;
  ForEach([this](Replica& replica, Client& client) { CheckPulse(replica, client); });
  WakeWithin(0ms);
  if (!reads_journal_) return;

  if (count() > 0) {
    last_attached_at_ = now;
    // During a pause the offset stands still, so that replicas can reach it, for as long as they
    // will bear the silence.
    const bool stands_still =
        state_.pause.active() && now - pinged_at_ < seconds(config.repl_timeout) / 2;
    if (now - pinged_at_ >= seconds(config.repl_ping_replica_period) && !stands_still) {
      pinged_at_ = now;
      AppendControl(kPing);
    }
  } else if (config.repl_backlog_ttl != 0 &&
             now - last_attached_at_ > seconds(config.repl_backlog_ttl)) {
    log::Notice("Freeing the replication backlog, which no replica has come back for");
    ForgetHistory();
  }
}

}  // namespace ebb
