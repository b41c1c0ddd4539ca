#pragma once

#include <cstddef>

namespace ebb {

struct AdminContext;
}

namespace ebb::metrics {

// Where the process's memory is, in bytes. `maxmemory` bounds only the data.
struct Footprint {
  size_t accounted() const { return data + clients + replicas + backlog + scripts; }

  size_t resident = 0;
  size_t available = 0;  // The machine's memory, or its container's limit.
  size_t data = 0;
  size_t peak_data = 0;
  size_t clients = 0;  // These two are buffers.
  size_t replicas = 0;
  size_t backlog = 0;
  size_t scripts = 0;
};

// Requires: the engine lock.
Footprint ReadFootprint(AdminContext& admin);

}  // namespace ebb::metrics
