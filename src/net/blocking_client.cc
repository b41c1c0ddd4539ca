#include "net/blocking_client.h"

#include <poll.h>

#include <utility>

#include "base/log.h"
#include "net/socket.h"
#include "resp/resp_writer.h"

namespace ebb {

Status BlockingClient::Connect(const std::string& host, const std::string& port,
                               const TlsContext& tls) {
  Outcome<Descriptor> link = ConnectTo(host, port, [this](int descriptor) -> Outcome<> {
    if (!WaitUntilReady(descriptor, POLLOUT, patience_)) return Problem("it has not answered");
    return {};
  });
  if (!link) return Fail("IOERR error or timeout connecting to the client");
  TuneTcp(link->get(), 0);
  transport_.emplace(std::move(*link), tls);
  return {};
}

void BlockingClient::Queue(std::span<const std::string_view> words) {
  AppendRequest(unsent_.tail(), words);
}

Result<std::string> BlockingClient::ReadLine() {
  constexpr size_t kLongestLine = 64 << 10;
  while (transport_) {
    if (const size_t end = received_.view().find("\r\n"); end != std::string_view::npos) {
      std::string line(received_.view().substr(0, end));
      received_.Consume(end + 2);
      return line;
    }
    if (received_.size() > kLongestLine || !Exchange()) transport_.reset();
  }
  return Fail("IOERR error or timeout reading to target instance");
}

bool BlockingClient::Exchange() {
  constexpr size_t kReadSize = 4096;
  if (transport_->broken()) log::Warning("MIGRATE has lost its target: {}", transport_->problem());
  if (transport_->broken() || transport_->ended()) return false;
  const bool writes = transport_->WantsToWrite(!unsent_.empty());
  const int events = writes ? POLLIN | POLLOUT : POLLIN;
  if (!WaitUntilReady(transport_->descriptor(), events, patience_)) return false;
  if (writes) transport_->Send(unsent_);
  received_.Reserve(kReadSize);
  transport_->Receive(received_);
  return true;
}

}  // namespace ebb
