#include "replication/channel.h"

#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "resp/resp_writer.h"

namespace ebb {

Outcome<> Channel::Connect(const HostAndPort& address) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
      error != 0) {
    return Problem(fmt::format("could not look up its name: {}", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);

  const auto attempt = [this](const addrinfo& to) -> Outcome<> {
    socket_ = Descriptor(socket(to.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    heard_at_ = clock_.Steady();
    if (!socket_.valid() ||
        (connect(socket_.get(), to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS)) {
      return SystemProblem("could not connect");
    }
    EBB_TRY(Await(POLLOUT));
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    errno = error;
    if (error != 0) return SystemProblem("could not connect");
    return {};
  };
  Outcome<> outcome = attempt(*found);
  for (const addrinfo* next = found->ai_next; !outcome && next != nullptr; next = next->ai_next)
    outcome = attempt(*next);
  return outcome;
}

Outcome<> Channel::Send(std::span<const std::string_view> words) {
  Buffer request;
  AppendRequest(request, words);
  return SendBytes(request.view());
}

Outcome<> Channel::SendBytes(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) bytes.remove_prefix(sent);
    else if (errno == EAGAIN) EBB_TRY(Await(POLLOUT));
    else return SystemProblem("could not write");
  }
  return {};
}

Outcome<std::string> Channel::Ask(std::span<const std::string_view> words) {
  EBB_TRY(Send(words));
  return ReadLine();
}

Outcome<std::string> Channel::ReadLine() {
  constexpr size_t kLongestLine = 4096;
  while (true) {
    const size_t end = input.view().substr(0, kLongestLine).find('\n');
    if (end == std::string_view::npos) {
      if (input.size() >= kLongestLine) return Problem("it sent an endless line");
      EBB_TRY(Receive());
      continue;
    }
    std::string line(input.view().substr(0, end));
    input.Consume(end + 1);
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) return line;
  }
}

Outcome<size_t> Channel::Read(std::span<char> space) {
  size_t count = input.view().copy(space.data(), space.size());
  input.Consume(count);
  while (count == 0) count = EBB_TRY(ReceiveInto(space));
  return count;
}

Outcome<> Channel::Receive() {
  constexpr size_t kReadSize = 128 << 10;
  char* const room = input.Reserve(kReadSize);
  input.Commit(room + EBB_TRY(ReceiveInto({room, kReadSize})));
  return {};
}

Outcome<bool> Channel::AwaitBriefly(int16_t event) {
  constexpr int kMilliseconds = 100;
  pollfd wanted = {.fd = socket_.get(), .events = event};
  const bool ready = poll(&wanted, 1, kMilliseconds) > 0;
  if (cancelled_) return Problem("it is no longer wanted");
  if (!ready && clock_.Steady() - heard_at_ > timeout) return Problem("it has passed repl-timeout");
  return ready;
}

Outcome<> Channel::Await(int16_t event) {
  for (bool ready = false; !ready;) ready = EBB_TRY(AwaitBriefly(event));
  return {};
}

Outcome<size_t> Channel::ReceiveInto(std::span<char> space) {
  if (!EBB_TRY(AwaitBriefly(POLLIN))) return 0;
  const ssize_t got = recv(socket_.get(), space.data(), space.size(), 0);
  if (got == 0) return Problem("the connection was closed");
  if (got < 0 && errno != EAGAIN) return SystemProblem("could not read");
  heard_at_ = clock_.Steady();
  return std::max<ssize_t>(got, 0);
}

}  // namespace ebb
