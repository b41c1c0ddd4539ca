#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "probe/connection.h"
#include "probe/requests.h"

namespace ebb::probe {

// Rates are per second, and times are in milliseconds.
using Figures = std::map<std::string, double>;

struct Workload {
  size_t connections;
  size_t depth;  // Of each connection's pipeline.
  uint64_t keys;
  double seconds;
  Phrase greeting;  // Commands that each connection sends first.
};

// Sends the command for random keys, as fast as the server answers. Pushed messages are read, but
// are not replies.
Figures Load(const Address& address, const Workload& workload, const RequestTemplate& command);

// Sends the command for each key once, in order, and times each batch of 60 KB.
Figures Fill(const Address& address, uint64_t keys, const RequestTemplate& command);

// Sends a GET every 250 us. Each is timed from when it was due, not from when it was sent, so a
// stall counts for every request that it delays.
Figures Pulse(const Address& address, double seconds);

// Spreads deadlines over a window, and times each one's `expired` event. An event that has not
// come `patience_ms` after the window counts as coming then.
Figures Lag(const Address& address, size_t keys, int64_t window_ms, int64_t patience_ms);

// Serves +OK for each '*' that it reads, which shows what the kernel alone costs under epoll.
[[noreturn]] void ServeFloor(int port);

}  // namespace ebb::probe
