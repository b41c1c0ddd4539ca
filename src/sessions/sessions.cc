#include "sessions/sessions.h"

#include <algorithm>
#include <utility>

namespace ebb {

void Sessions::Add(Client& client) {
  client.id = ++last_id_;
  client.connected_at = client.active_at = env_.steady_now;
  client.limits = &limits;
  clients_.emplace(client.id, &client);
}

void Sessions::Remove(Client& client) {
  if (client.Is(ClientFlag::kPostponed)) std::erase(postponed_, &client);
  durability.Forget(client);
  limits.Forget(client);
  clients_.erase(client.id);
}

void Sessions::Disconnect(Client& client) const {
  if (&client == current) client.flags.Set(ClientFlag::kCloseAfterReply);
  else client.Close();
}

void Sessions::Postpone(Client& client) {
  client.flags.Set(ClientFlag::kPostponed);
  postponed_.push_back(&client);
}

void Sessions::WakePostponed() {
  for (Client* client : std::exchange(postponed_, {})) {
    client->flags.Set(ClientFlag::kPostponed, false);
    client->active_at = env_.steady_now;
    client->Wake();
  }
}

void Sessions::SendError(Reply& reply, std::string_view message) {
  constexpr size_t kMostCodes = 128;  // Scripts can make them up.
  Stats& stats = env_.stats;
  reply.Error(message);
  ++stats.error_replies;
  if (current != nullptr && current->Is(ClientFlag::kReplaying)) ++stats.replay_errors;
  const std::string_view code = message.substr(0, std::min<size_t>(message.find(' '), 32));
  if (const auto known = stats.errors_by_code.find(code); known != stats.errors_by_code.end()) {
    ++known->second;
  } else if (stats.errors_by_code.size() < kMostCodes) {
    stats.errors_by_code.emplace(code, 1);
  }
}

std::unexpected<Error> Sessions::FailWith(std::string message) {
  error_text_ = std::move(message);
  return Fail("{}", error_text_);
}

}  // namespace ebb
