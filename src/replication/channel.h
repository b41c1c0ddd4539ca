#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/result.h"
#include "config/config.h"
#include "net/transport.h"

namespace ebb {

// A connection to a primary, for a thread that may wait. Every wait fails once `cancelled` is set,
// or the other end has been silent for `timeout`.
class Channel {
 public:
  Channel(const Clock& clock, const std::atomic<bool>& cancelled)
      : clock_(clock), cancelled_(cancelled) {}

  Outcome<> Connect(const HostAndPort& address, const TlsContext& tls);
  int descriptor() const { return transport_->descriptor(); }
  // When the last byte came, in steady time.
  Nanos heard_at() const { return heard_at_; }

  Outcome<> Send(std::span<const std::string_view> words);
  Outcome<> SendBytes(std::string_view bytes);
  // Sends a command, and gives the line that answers it.
  Outcome<std::string> Ask(std::span<const std::string_view> words);
  // Passes over empty lines, which only show that the primary is alive.
  Outcome<std::string> ReadLine();
  // Waits for at least one byte.
  Outcome<size_t> Read(std::span<char> space);
  // Adds to `input` what comes within a tenth of a second, if anything does.
  Outcome<> Receive();

  Buffer input;
  Nanos timeout{};

 private:
  Outcome<bool> AwaitBriefly(int socket, int event);
  Outcome<> Await(int socket, int event);

  const Clock& clock_;
  const std::atomic<bool>& cancelled_;
  std::optional<Transport> transport_;
  Nanos heard_at_{};
};

}  // namespace ebb
