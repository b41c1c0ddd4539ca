#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "probe/tls.h"

namespace ebb::probe {

// A port of 127.0.0.1, perhaps after "tls:", or the path of a Unix socket.
using Address = std::string;

// A blocking connection. Any failure throws, and so does an error reply: a run in which commands
// were refused has measured nothing.
class Connection {
 public:
  explicit Connection(const Address& address);

  int descriptor() const { return socket_.get(); }

  void Send(std::string_view bytes);
  // Reads once, and returns the replies that are now whole. They last until the next call.
  std::span<const std::string_view> Receive();
  void Await(size_t replies);

 private:
  size_t ReadAfter(size_t held);

  Descriptor socket_;
  std::optional<Tls> tls_;
  std::vector<char> buffer_;
  std::string_view partial_;  // The start of a reply, within `buffer_`.
  std::vector<std::string_view> replies_;
};

class Poller {
 public:
  void Watch(int descriptor, uint64_t id) const;
  // Each event has its descriptor's id in `data.u64`.
  std::span<const epoll_event> Wait(int timeout_ms);

 private:
  Descriptor epoll_{epoll_create1(0)};
  std::array<epoll_event, 256> events_{};
};

Descriptor Listen(int port);
void DisableNagle(int descriptor);

}  // namespace ebb::probe
