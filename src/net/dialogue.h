#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/descriptor.h"
#include "base/result.h"

namespace ebb {

// Commands sent to another server, whose one-line replies the calling thread waits for. Errors are
// replies for the client that asked. After one, every call fails at once.
class Dialogue {
 public:
  // How long any one wait may last.
  explicit Dialogue(std::chrono::milliseconds patience) : patience_(patience) {}

  Status Connect(const std::string& host, const std::string& port);
  void Queue(std::span<const std::string_view> words);
  // Sends what is queued meanwhile.
  Result<std::string> ReadLine();

 private:
  bool WaitFor(int events) const;
  bool Exchange();

  std::chrono::milliseconds patience_;
  Descriptor socket_;
  Buffer unsent_;
  Buffer received_;
};

}  // namespace ebb
