#include "net/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "base/text/format.h"

namespace ebb {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

// A list of one or more, or the resolver's complaint.
Expected<Addresses, const char*> LookUp(const char* host, const std::string& port, int family,
                                        int flags) {
  const addrinfo hints = {
      .ai_flags = flags | AI_NUMERICSERV, .ai_family = family, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, port.c_str(), &hints, &found); error != 0)
    return std::unexpected(gai_strerror(error));
  return Addresses(found, freeaddrinfo);
}

Descriptor NewSocket(int family) {
  return Descriptor(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void SetOption(int descriptor, int level, int name, int value) {
  setsockopt(descriptor, level, name, &value, sizeof value);
}

Outcome<Descriptor> Listen(const sockaddr* address, socklen_t size, int64_t backlog,
                           std::string_view name) {
  Descriptor listener = NewSocket(address->sa_family);
  if (listener.valid()) {
    SetOption(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    if (address->sa_family == AF_INET6) SetOption(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 1);
    if (bind(listener.get(), address, size) == 0 &&
        listen(listener.get(), static_cast<int>(backlog)) == 0) {
      return listener;
    }
  }
  return SystemProblem(Format("Could not listen on {}", name));
}

std::string Describe(const sockaddr_storage& address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&address), sizeof address, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  if (address.ss_family == AF_INET6) return Format("[{}]:{}", host.data(), port.data());
  return Format("{}:{}", host.data(), port.data());
}

Outcome<Descriptor> ListenOnTcp(const std::string& host, int64_t port, int64_t backlog) {
  const bool is_v6 = host.contains(':');
  const char* node = host == "*" || host == "::*" ? nullptr : host.c_str();
  const auto found = LookUp(node, std::to_string(port), is_v6 ? AF_INET6 : AF_INET, AI_PASSIVE);
  if (!found) {
    errno = EADDRNOTAVAIL;
    return Problem(Format("Could not listen on {}: {}", host, found.error()));
  }
  const addrinfo& first = **found;
  return Listen(first.ai_addr, first.ai_addrlen, backlog, Format("{}:{}", host, port));
}

// Whether a failure of ListenOnTcp() means that this machine has no such address.
bool IsMissingAddress(int error_number) {
  return error_number == EADDRNOTAVAIL || error_number == EAFNOSUPPORT ||
         error_number == EPROTONOSUPPORT;
}

}  // namespace

Outcome<std::vector<Descriptor>> ListenOnEach(const std::vector<std::string>& hosts, int64_t port,
                                              int64_t backlog) {
  std::vector<Descriptor> listeners;
  if (port == 0) return listeners;
  for (const std::string& host : hosts) {
    const bool is_optional = host.starts_with('-');
    Outcome<Descriptor> listener = ListenOnTcp(host.substr(is_optional ? 1 : 0), port, backlog);
    if (!listener && is_optional && IsMissingAddress(errno)) continue;
    listeners.push_back(EBB_TRY(std::move(listener)));
  }
  return listeners;
}

Outcome<Descriptor> ListenOnUnix(const std::string& path, int64_t mode, int64_t backlog) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return Problem(
        Format("The unixsocket path must be shorter than {} bytes", sizeof address.sun_path));
  }
  std::ranges::copy(path, address.sun_path);
  if (std::error_code ignored; std::filesystem::is_socket(path, ignored)) unlink(path.c_str());
  Descriptor listener =
      EBB_TRY(Listen(reinterpret_cast<sockaddr*>(&address), sizeof address, backlog, path));
  if (mode != 0 && chmod(path.c_str(), mode) != 0)
    return SystemProblem("Could not set unixsocketperm");
  return listener;
}

Outcome<Descriptor> ConnectTo(const std::string& host, const std::string& port,
                              absl::FunctionRef<Outcome<>(int)> await_writable) {
  const auto attempt = [&](const addrinfo& to) -> Outcome<Descriptor> {
    Descriptor link = NewSocket(to.ai_family);
    if (!link.valid() ||
        (connect(link.get(), to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS)) {
      return SystemProblem("could not connect");
    }
    EBB_TRY(await_writable(link.get()));
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt(link.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0) {
      if (error == 0) return link;
      errno = error;
    }
    return SystemProblem("could not connect");
  };
  const auto found = LookUp(host.c_str(), port, AF_UNSPEC, 0);
  if (!found) return Problem(Format("could not look up its name: {}", found.error()));
  for (const addrinfo* to = found->get();; to = to->ai_next) {
    Outcome<Descriptor> link = attempt(*to);
    if (link || to->ai_next == nullptr) return link;
  }
}

bool WaitUntilReady(int descriptor, int events, std::chrono::milliseconds patience) {
  pollfd watched = {.fd = descriptor, .events = static_cast<int16_t>(events)};
  return poll(&watched, 1, static_cast<int>(patience.count())) > 0;
}

void TuneTcp(int descriptor, int64_t keepalive_seconds) {
  SetOption(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
  if (keepalive_seconds == 0) return;
  constexpr int kProbes = 3;
  const auto idle = static_cast<int>(std::min<int64_t>(keepalive_seconds, INT16_MAX));
  SetOption(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, idle);
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, std::max(1, idle / kProbes));
  SetOption(descriptor, IPPROTO_TCP, TCP_KEEPCNT, kProbes);
}

Endpoints EndpointsOf(int descriptor) {
  const auto ask = [descriptor](auto call) {
    sockaddr_storage address{};
    socklen_t size = sizeof address;
    call(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    return address;
  };
  const sockaddr_storage local = ask(getsockname);
  if (local.ss_family == AF_UNIX) {
    const std::string path =
        Format("{}:0", &reinterpret_cast<const sockaddr_un&>(local).sun_path[0]);
    return {.peer = path, .local = path, .is_unix = true, .peer_is_local = true};
  }
  const std::string peer = Describe(ask(getpeername));
  return {.peer = peer,
          .local = Describe(local),
          .peer_is_local = peer.starts_with("127.") || peer.starts_with("[::1]:")};
}

}  // namespace ebb
