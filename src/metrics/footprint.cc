#include "metrics/footprint.h"

#include <algorithm>

#include "admin/context.h"
#include "config/memory_limit.h"
#include "memory/region.h"

namespace ebb::metrics {

Footprint ReadFootprint(AdminContext& admin) {
  static const size_t kLimit = MemoryLimit();

  const Scripting& scripting = admin.scripting;
  Footprint footprint = {
      .resident = ResidentBytes(),
      .available = kLimit,
      .data = admin.store.partition.storage.used_bytes(),
      .peak_data =
          std::max(admin.store.partition.storage.used_bytes(), admin.env.stats.peak_memory),
      .backlog = admin.replication.history.backlog.size(),
      .scripts = scripting.scripts.lua_bytes() + scripting.scripts.text_bytes() +
                 scripting.libraries.lua_bytes() + scripting.libraries.code_bytes(),
  };
  for (const auto& [id, client] : admin.sessions.clients()) {
    if (!client->connected()) continue;
    (client->Is(ClientFlag::kReplica) ? footprint.replicas : footprint.clients) += client->memory();
  }
  return footprint;
}

}  // namespace ebb::metrics
