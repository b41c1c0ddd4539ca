#include "replication/channel.h"

#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "resp/resp_writer.h"

namespace ebb {

Outcome<> Channel::Connect(const HostAndPort& address, const TlsContext& tls) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found);
      error != 0) {
    return Problem(fmt::format("could not look up its name: {}", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);

  const auto attempt = [&](const addrinfo& to) -> Outcome<> {
    transport_.emplace(
        Descriptor(socket(to.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)), tls);
    heard_at_ = clock_.Steady();
    if (descriptor() < 0 ||
        (connect(descriptor(), to.ai_addr, to.ai_addrlen) != 0 && errno != EINPROGRESS)) {
      return SystemProblem("could not connect");
    }
    EBB_TRY(Await(POLLOUT));
    int error = 0;
    socklen_t size = sizeof error;
    getsockopt(descriptor(), SOL_SOCKET, SO_ERROR, &error, &size);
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
  while (true) {
    bytes.remove_prefix(transport_->Send(bytes));
    if (transport_->broken()) return Problem(transport_->problem());
    if (bytes.empty() && !transport_->holds_output()) return {};
    // Otherwise a handshake waits for the other end.
    EBB_TRY(transport_->WantsToWrite(true) ? Await(POLLOUT) : Receive());
  }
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
  while (input.empty()) EBB_TRY(Receive());
  const size_t count = input.view().copy(space.data(), space.size());
  input.Consume(count);
  return count;
}

// What came just before the end is given before the end is reported.
Outcome<> Channel::Receive() {
  constexpr size_t kReadSize = 128 << 10;
  if (transport_->broken()) return Problem(transport_->problem());
  if (transport_->ended()) return Problem("the connection was closed");
  if (!EBB_TRY(AwaitBriefly(POLLIN))) return {};
  input.Reserve(kReadSize);
  transport_->Receive(input);
  heard_at_ = clock_.Steady();
  return {};
}

Outcome<bool> Channel::AwaitBriefly(int16_t event) {
  constexpr int kMilliseconds = 100;
  pollfd wanted = {.fd = descriptor(), .events = event};
  const bool ready = poll(&wanted, 1, kMilliseconds) > 0;
  if (cancelled_) return Problem("it is no longer wanted");
  if (!ready && clock_.Steady() - heard_at_ > timeout) return Problem("it has passed repl-timeout");
  return ready;
}

Outcome<> Channel::Await(int16_t event) {
  for (bool ready = false; !ready;) ready = EBB_TRY(AwaitBriefly(event));
  return {};
}

}  // namespace ebb
