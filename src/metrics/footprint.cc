#include "metrics/footprint.h"

#include <algorithm>

#include "config/memory_limit.h"
#include "engine/engine.h"
#include "memory/region.h"
#include "replication/replication.h"
#include "script/scripting.h"

namespace ebb::metrics {

Footprint ReadFootprint(Engine& engine) {
  static const size_t kLimit = MemoryLimit();

  const Scripting& scripting = *engine.services.scripting;
  Footprint footprint = {
      .resident = ResidentBytes(),
      .available = kLimit,
      .data = engine.storage.used_bytes(),
      .peak_data = std::max(engine.storage.used_bytes(), engine.stats.peak_memory),
      .backlog = engine.services.replication->history.backlog.size(),
      .scripts = scripting.scripts.lua_bytes() + scripting.scripts.text_bytes() +
                 scripting.libraries.lua_bytes() + scripting.libraries.code_bytes(),
  };
  for (const auto& [id, client] : engine.clients()) {
    if (!client->connected()) continue;
    (client->Is(ClientFlag::kReplica) ? footprint.replicas : footprint.clients) += client->memory();
  }
  return footprint;
}

}  // namespace ebb::metrics
