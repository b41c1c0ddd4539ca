#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "admin/context.h"
#include "base/file.h"
#include "net/network.h"

namespace ebb {

// The parts of a server, each built from those before it. This is the one place that joins them: no
// part knows a later one, or registers itself with another.
class Parts {
 public:
  Parts(Settings& all_settings, const Clock& time_source, const FileSystem& file_system,
        const CommandTable& commands, uint64_t seed);
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() = default;

  AdminContext admin;  // Refers to those below.
  Env env;
  ServerState state{env};
  Sessions sessions{env};
  Store store;
  AccessControl acl{env, sessions, store.partition};
  Dispatcher dispatcher{env, state, sessions, store, acl, admin};
  Scripting scripting{env, state, store, dispatcher};
  Tls tls{env.config};
  Network network{env, state, sessions, store, acl, dispatcher, tls};
  // How the log's thread reports back. Tests that run no reactor replace it.
  Post post = [this](std::function<void()> task) { network.first_reactor().Post(std::move(task)); };
  Persistence persistence;
  Replication replication{env, state, sessions, store, dispatcher, persistence, tls};

 private:
  void FollowSettings();
  void ExtendSnapshots();
  void Tick();
};

}  // namespace ebb
