#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "net/transport.h"

namespace ebb {

// Commands sent to another server, whose one-line replies the calling thread waits for. Errors are
// replies for the client that asked. After one, every call fails at once.
class BlockingClient {
 public:
  // How long any one wait may last.
  explicit BlockingClient(std::chrono::milliseconds patience) : patience_(patience) {}

  Status Connect(const std::string& host, const std::string& port, const TlsContext& tls);
  void Queue(std::span<const std::string_view> words);
  // Sends what is queued meanwhile.
  Result<std::string> ReadLine();

 private:
  bool Exchange();

  std::chrono::milliseconds patience_;
  std::optional<Transport> transport_;
  Outbox unsent_;
  Buffer received_;
};

}  // namespace ebb
