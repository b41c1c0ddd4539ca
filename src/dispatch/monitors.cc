#include "dispatch/monitors.h"

#include <chrono>
#include <string>

#include "base/text/format.h"
#include "base/text/words.h"
#include "dispatch/call.h"
#include "sessions/client.h"

namespace ebb {
namespace {

std::string SourceOf(const AdminCall& call) {
  const std::string& address = call.client.address;
  if (call.origin == Origin::kScript) return "lua";
  if (call.client.Is(ClientFlag::kUnixSocket))
    return "unix:" + address.substr(0, address.rfind(':'));
  return address;
}

}  // namespace

void Monitors::Add(Client& client) {
  if (client.Is(ClientFlag::kMonitor)) return;
  client.flags.Set(ClientFlag::kMonitor);
  clients_.push_back(&client);
}

void Monitors::Remove(Client& client) {
  if (!client.Is(ClientFlag::kMonitor)) return;
  client.flags.Set(ClientFlag::kMonitor, false);
  std::erase(clients_, &client);
}

void Monitors::Show(const AdminCall& call, Nanos wall_time) const {
  if (call.command.flags.HasAny(kAdmin) || call.origin == Origin::kResumed) return;
  const int64_t micros = wall_time / std::chrono::microseconds(1);
  std::string line = Format("{}.{:06} [{} {}]", micros / 1'000'000, micros % 1'000'000,
                            call.client.db, SourceOf(call));
  for (size_t index = 0; index < call.args.size(); ++index)
    line += ' ' + Quote(call.Disclose(index));
  for (Client* monitor : clients_) monitor->Interject().Simple(line);
}

}  // namespace ebb
