#pragma once

#include <string>

#include "base/descriptor.h"
#include "base/result.h"
#include "config/config.h"

namespace ebb {

// What `daemonize`, `pidfile` and `supervised` ask for. Its calls come in this order.
class Process {
 public:
  explicit Process(const Config& config);

  // Under `daemonize` this returns only in a child. The parent exits when the child is ready or has
  // failed, so whoever started it sees any error. Requires: there is no other thread.
  Outcome<> Detach();
  // To be called once the ports are open, so that a second server cannot take the first one's file.
  void WritePidFile();
  void AnnounceReady();
  void AnnounceStop();

 private:
  const Config& config_;
  std::string supervisor_;  // The address of its socket.
  Descriptor to_parent_;
  std::string pid_path_;
};

}  // namespace ebb
