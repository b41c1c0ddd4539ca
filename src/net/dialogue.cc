#include "net/dialogue.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "net/socket.h"
#include "resp/resp_writer.h"

namespace ebb {

Status Dialogue::Connect(const std::string& host, const std::string& port) {
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  getaddrinfo(host.c_str(), port.c_str(), &hints, &found);
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    socket_ = Descriptor(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (connect(socket_.get(), address->ai_addr, address->ai_addrlen) != 0 &&
        errno != EINPROGRESS) {
      continue;
    }
    int error = 0;
    socklen_t size = sizeof error;
    if (WaitFor(POLLOUT) && getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 &&
        error == 0) {
      TuneTcp(socket_.get(), 0);
      return {};
    }
  }
  socket_ = {};
  return Fail("IOERR error or timeout connecting to the client");
}

void Dialogue::Queue(std::span<const std::string_view> words) { AppendRequest(unsent_, words); }

Result<std::string> Dialogue::ReadLine() {
  constexpr size_t kLongestLine = 64 << 10;
  while (socket_.valid()) {
    if (const size_t end = received_.view().find("\r\n"); end != std::string_view::npos) {
      std::string line(received_.view().substr(0, end));
      received_.Consume(end + 2);
      return line;
    }
    if (received_.size() > kLongestLine || !Exchange()) socket_ = {};
  }
  return Fail("IOERR error or timeout reading to target instance");
}

bool Dialogue::WaitFor(int events) const {
  pollfd watched = {.fd = socket_.get(), .events = static_cast<int16_t>(events)};
  return poll(&watched, 1, static_cast<int>(patience_.count())) > 0;
}

bool Dialogue::Exchange() {
  constexpr size_t kReadSize = 4096;
  if (!WaitFor(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)) return false;
  if (!unsent_.empty()) {
    const ssize_t sent = send(socket_.get(), unsent_.view().data(), unsent_.size(), MSG_NOSIGNAL);
    if (sent > 0) unsent_.Consume(sent);
  }
  char* room = received_.Reserve(kReadSize);
  const ssize_t got = recv(socket_.get(), room, kReadSize, 0);
  if (got > 0) received_.Commit(room + got);
  return got > 0 || (got < 0 && errno == EAGAIN);
}

}  // namespace ebb
