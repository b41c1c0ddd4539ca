#pragma once

#include "dispatch/dispatcher.h"
#include "net/tls.h"
#include "persist/persistence.h"
#include "replication/replication.h"
#include "script/scripting.h"

namespace ebb {

// Every part of the server, for the commands and reports that concern it as a whole. A command on
// data never gets this. Guarded by the engine lock.
struct AdminContext {
  Env& env;
  ServerState& state;
  Sessions& sessions;
  Store& store;
  AccessControl& acl;
  Dispatcher& dispatcher;
  Scripting& scripting;
  const Tls& tls;
  Persistence& persistence;
  Replication& replication;
};

}  // namespace ebb
