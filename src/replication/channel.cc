#include "replication/channel.h"

#include <poll.h>

#include <chrono>
#include <utility>

#include "net/socket.h"
#include "resp/resp_writer.h"

namespace ebb {

Outcome<> Channel::Connect(const HostAndPort& address, const TlsContext& tls) {
  const auto await_writable = [this](int socket) {
    heard_at_ = clock_.Steady();
    return Await(socket, POLLOUT);
  };
  Descriptor link = EBB_TRY(ConnectTo(address.host, std::to_string(address.port), await_writable));
  transport_.emplace(std::move(link), tls);
  return {};
}

Outcome<> Channel::Send(std::span<const std::string_view> words) {
  Buffer request;
  AppendRequest(request, words);
  return SendBytes(request.view());
}

Outcome<> Channel::SendBytes(std::string_view bytes) {
  Outbox unsent;
  unsent.Append(bytes);
  while (true) {
    transport_->Send(unsent);
    if (transport_->broken()) return Problem(transport_->problem());
    if (unsent.empty() && !transport_->holds_output()) return {};
    // Otherwise a handshake waits for the other end.
    EBB_TRY(transport_->WantsToWrite(true) ? Await(descriptor(), POLLOUT) : Receive());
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
  if (!EBB_TRY(AwaitBriefly(descriptor(), POLLIN))) return {};
  input.Reserve(kReadSize);
  transport_->Receive(input);
  heard_at_ = clock_.Steady();
  return {};
}

Outcome<bool> Channel::AwaitBriefly(int socket, int event) {
  const bool ready = WaitUntilReady(socket, event, std::chrono::milliseconds(100));
  if (cancelled_) return Problem("it is no longer wanted");
  if (!ready && clock_.Steady() - heard_at_ > timeout) return Problem("it has passed repl-timeout");
  return ready;
}

Outcome<> Channel::Await(int socket, int event) {
  for (bool ready = false; !ready;) ready = EBB_TRY(AwaitBriefly(socket, event));
  return {};
}

}  // namespace ebb
