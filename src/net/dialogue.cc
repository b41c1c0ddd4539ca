#include "net/dialogue.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <utility>

#include "base/log.h"
#include "net/socket.h"
#include "resp/resp_writer.h"

namespace ebb {

Status Dialogue::Connect(const std::string& host, const std::string& port, const TlsContext& tls) {
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  std::ignore = getaddrinfo(host.c_str(), port.c_str(), &hints, &found);  // Failure finds none.
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor link(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (connect(link.get(), address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
      continue;
    int error = 0;
    socklen_t size = sizeof error;
    if (WaitFor(link.get(), POLLOUT) &&
        getsockopt(link.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 && error == 0) {
      TuneTcp(link.get(), 0);
      transport_.emplace(std::move(link), tls);
      return {};
    }
  }
  return Fail("IOERR error or timeout connecting to the client");
}

void Dialogue::Queue(std::span<const std::string_view> words) { AppendRequest(unsent_, words); }

Result<std::string> Dialogue::ReadLine() {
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

bool Dialogue::WaitFor(int descriptor, int events) const {
  pollfd watched = {.fd = descriptor, .events = static_cast<int16_t>(events)};
  return poll(&watched, 1, static_cast<int>(patience_.count())) > 0;
}

bool Dialogue::Exchange() {
  constexpr size_t kReadSize = 4096;
  if (transport_->broken()) log::Warning("MIGRATE has lost its target: {}", transport_->problem());
  if (transport_->broken() || transport_->ended()) return false;
  const bool writes = transport_->WantsToWrite(!unsent_.empty());
  if (!WaitFor(transport_->descriptor(), writes ? POLLIN | POLLOUT : POLLIN)) return false;
  if (writes) unsent_.Consume(transport_->Send(unsent_.view()));
  received_.Reserve(kReadSize);
  transport_->Receive(received_);
  return true;
}

}  // namespace ebb
