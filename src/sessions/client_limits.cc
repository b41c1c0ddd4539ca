#include "sessions/client_limits.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "base/log.h"

namespace ebb {
namespace {

using enum ClientFlag;
using std::chrono::seconds;

constexpr std::string_view kOutputLimit = "client-output-buffer-limit";
constexpr std::string_view kSharedLimit = "maxmemory-clients";

const OutputLimit& OutputLimitOf(const Client& client, const Config& config) {
  return config.client_output_buffer_limit[static_cast<size_t>(client.output_class())];
}

bool IsEvictable(const Client& client) {
  return !client.Is(kNoEvict | kReplaying | kCloseNow) &&
         client.output_class() != ClientClass::kReplica;
}

}  // namespace

bool ClientLimits::AdmitOutput(Client& client, size_t more) {
  if (client.Is(kCloseNow)) return false;
  const size_t output = client.pending_output() + more;
  if (output > HardOutputLimit(client)) [[unlikely]]
    Close(client, kOutputLimit, env_.stats.output_buffer_disconnections);
  else if (output > SharedLimit() && IsEvictable(client)) [[unlikely]]
    Close(client, kSharedLimit, env_.stats.evicted_clients);
  return !client.Is(kCloseNow);
}

void ClientLimits::Review(Client& client) {
  if (AdmitOutput(client, 0) && HasOverstayedSoftLimit(client)) [[unlikely]]
    Close(client, kOutputLimit, env_.stats.output_buffer_disconnections);
  Forget(client);
  client.counted_bytes = IsEvictable(client) ? client.memory() : 0;
  total_bytes_ += client.counted_bytes;
  if (total_bytes_ > SharedLimit()) [[unlikely]]
    EvictLargest();
}

void ClientLimits::Patrol() {
  constexpr size_t kFewestPerCall = 32;
  const auto& clients = clients_;
  auto next = clients.upper_bound(last_patrolled_id_);
  for (size_t left = std::min(clients.size(), kFewestPerCall + (clients.size() / 10)); left > 0;
       --left, ++next) {
    if (next == clients.end()) next = clients.begin();
    Client& client = *next->second;
    last_patrolled_id_ = client.id;
    if (HasTimedOut(client)) {
      log::Verbose("Closing {}, which was idle", client.address);
      client.Close();
    }
    Review(client);
  }
}

void ClientLimits::Forget(Client& client) {
  total_bytes_ -= std::exchange(client.counted_bytes, 0);
}

// With none set, there is still room only for the two largest values: one request can ask for
// terabytes.
size_t ClientLimits::HardOutputLimit(const Client& client) const {
  constexpr size_t kLeastByDefault = size_t{1} << 30;
  const Config& config = env_.config;
  if (const int64_t limit = OutputLimitOf(client, config).hard_bytes; limit != 0) return limit;
  return std::max(kLeastByDefault, 2 * static_cast<size_t>(config.proto_max_bulk_len));
}

size_t ClientLimits::SharedLimit() const {
  constexpr size_t kLeast = 128 << 10;  // Any less, and nobody could connect to raise it.
  const auto [amount, is_percent] = env_.config.maxmemory_clients;
  const size_t limit = is_percent ? env_.config.maxmemory / 100 * amount : amount;
  return limit == 0 ? SIZE_MAX : std::max(limit, kLeast);
}

bool ClientLimits::HasOverstayedSoftLimit(Client& client) const {
  const OutputLimit& limit = OutputLimitOf(client, env_.config);
  if (limit.soft_bytes == 0 || std::cmp_less(client.pending_output(), limit.soft_bytes)) {
    client.over_soft_limit_since.reset();
    return false;
  }
  if (!client.over_soft_limit_since) client.over_soft_limit_since = env_.steady_now;
  return (env_.steady_now - *client.over_soft_limit_since) / seconds(1) > limit.soft_seconds;
}

bool ClientLimits::HasTimedOut(const Client& client) const {
  const bool waits_by_design = client.Is(kBlocked | kPostponed | kMonitor | kReplaying) ||
                               client.output_class() != ClientClass::kNormal;
  return env_.config.timeout != 0 && !waits_by_design &&
         env_.steady_now - client.active_at > seconds(env_.config.timeout);
}

void ClientLimits::EvictLargest() {
  std::vector<Client*> heap;
  for (const auto& [id, client] : clients_) heap.push_back(client);
  std::ranges::make_heap(heap, {}, &Client::counted_bytes);
  for (; total_bytes_ > SharedLimit(); heap.pop_back()) {
    std::ranges::pop_heap(heap, {}, &Client::counted_bytes);
    Client& largest = *heap.back();
    if (IsEvictable(largest)) Close(largest, kSharedLimit, env_.stats.evicted_clients);
    else Forget(largest);
  }
}

void ClientLimits::Close(Client& client, std::string_view limit, uint64_t& tally) {
  log::Warning("Closing {}, which passed {}", client.address, limit);
  ++tally;
  client.Close();
  Forget(client);
}

}  // namespace ebb
