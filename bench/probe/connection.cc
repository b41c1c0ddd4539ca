#include "probe/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <string>
#include <system_error>

namespace ebb::probe {
namespace {

constexpr std::string_view kTls = "tls:";

void Require(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

// A new socket, joined to a loopback port by `connect` or `bind`.
Descriptor Open(int port, int (*join)(int, const sockaddr*, socklen_t)) {
  Descriptor link(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  Require(join(link.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "cannot use the port");
  return link;
}

Descriptor Connect(const Address& address) {
  if (address.starts_with(kTls)) return Connect(address.substr(kTls.size()));
  if (!address.starts_with('/')) return Open(std::stoi(address), connect);
  Descriptor link(socket(AF_UNIX, SOCK_STREAM, 0));
  sockaddr_un path{.sun_family = AF_UNIX};
  address.copy(path.sun_path, sizeof path.sun_path - 1);
  Require(connect(link.get(), reinterpret_cast<const sockaddr*>(&path), sizeof path) == 0,
          "cannot use the socket");
  return link;
}

// Where the reply that starts at `at` ends, or null if it is not all there yet.
const char* SkipReply(const char* at, const char* end) {
  const char* body = at;
  while (body < end && *body != '\n') ++body;
  if (body++ == end) return nullptr;
  if (*at == '-') throw std::runtime_error("error reply: " + std::string(at, body));
  const bool is_text = *at == '$' || *at == '=';
  const bool is_aggregate = *at == '*' || *at == '%' || *at == '~' || *at == '>';
  if ((!is_text && !is_aggregate) || at[1] == '-') return body;

  ptrdiff_t size = 0;
  for (const char* digit = at + 1; *digit != '\r'; ++digit) size = size * 10 + (*digit - '0');
  if (is_text) return end - body >= size + 2 ? body + size + 2 : nullptr;
  if (*at == '%') size *= 2;
  for (; body != nullptr && size > 0; --size) body = SkipReply(body, end);
  return body;
}

}  // namespace

Connection::Connection(const Address& address) : socket_(Connect(address)), buffer_(1 << 16) {
  DisableNagle(descriptor());
  // Thousands of connections that linger would use up the ports.
  const linger reset{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  const timeval patience{.tv_sec = 30};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(descriptor(), SOL_SOCKET, option, &patience, sizeof patience);
  }
  if (address.starts_with(kTls)) tls_.emplace(descriptor());
}

void Connection::Send(std::string_view bytes) {
  if (tls_) return tls_->Send(bytes);
  while (!bytes.empty()) {
    const ssize_t sent = send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    Require(sent > 0, "cannot send");
    bytes.remove_prefix(sent);
  }
}

std::span<const std::string_view> Connection::Receive() {
  size_t held = partial_.size();
  if (held > 0) std::memmove(buffer_.data(), partial_.data(), held);
  held += ReadAfter(held);
  while (tls_ && tls_->has_more()) held += ReadAfter(held);

  const char* at = buffer_.data();
  const char* end = at + held;
  replies_.clear();
  while (const char* next = SkipReply(at, end)) {
    replies_.emplace_back(at, next);
    at = next;
  }
  partial_ = {at, end};
  return replies_;
}

size_t Connection::ReadAfter(size_t held) {
  if (held == buffer_.size()) buffer_.resize(2 * held);
  char* const room = buffer_.data() + held;
  const size_t size = buffer_.size() - held;
  const ssize_t got = tls_ ? tls_->Receive(room, size) : recv(descriptor(), room, size, 0);
  if (got <= 0) throw std::runtime_error("the server hung up or stopped answering");
  return got;
}

void Connection::Await(size_t replies) {
  for (size_t got = 0; got < replies;) got += Receive().size();
}

void Poller::Watch(int descriptor, uint64_t id) const {
  epoll_event event{.events = EPOLLIN, .data = {.u64 = id}};
  Require(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, descriptor, &event) == 0, "cannot poll");
}

std::span<const epoll_event> Poller::Wait(int timeout_ms) {
  const int ready = epoll_wait(epoll_.get(), events_.data(), events_.size(), timeout_ms);
  return std::span(events_).first(std::max(ready, 0));
}

Descriptor Listen(int port) {
  Descriptor listener = Open(port, bind);
  Require(listen(listener.get(), SOMAXCONN) == 0, "cannot listen");
  return listener;
}

void DisableNagle(int descriptor) {
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace ebb::probe
