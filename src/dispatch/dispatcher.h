#pragma once

#include "acl/access_control.h"
#include "dispatch/admission.h"
#include "dispatch/call.h"
#include "dispatch/engine_lock.h"
#include "dispatch/monitors.h"
#include "dispatch/slow_log.h"

namespace ebb {

// Runs clients' commands against the store, one at a time, and the upkeep between them. It knows no
// socket, and no clock but the one that it is given. Guarded by `lock`.
class Dispatcher {
 public:
  // `admin` is only passed on, to the commands that take it.
  Dispatcher(Env& env, ServerState& state, Sessions& sessions, Store& store, AccessControl& acl,
             AdminContext& admin);

  void Attach(Client& client);
  void Detach(Client& client);
  // Undoes all that the client's commands have set up, as RESET does.
  void Reset(Client& client);
  // Drops what the client has queued, and its watches.
  void EndTransaction(Client& client);

  // Admits, runs and answers a request. If the client is left kPostponed, nothing was done, and the
  // request must be offered again when it wakes. Requires: client.MayRunCommands().
  Status Execute(Client& client, const Request& request);
  // The same, for a command of the client's running transaction or, if `script` is given, script.
  void ExecuteNested(Client& client, const Request& request, Reply& reply,
                     ScriptTerms* script = nullptr);

  // Does one slice of what is due. Returns how long until more is: zero if some is left.
  Nanos RunUpkeep();

  EngineLock lock;
  Admission admission;
  Monitors monitors;
  SlowLog slow_log;

 private:
  friend class Call;

  void Refuse(Client& client, const Request& request, const Error& error);
  Status RunOutermost(Client& client, const Request& request, Origin origin);
  Status Invoke(AdminCall& call, Nanos& stopwatch);
  void RecordDuration(const AdminCall& call, Nanos took);
  void ServeWaiters();
  bool Resume(Client& client, const Request& request);

  Env& env_;
  ServerState& state_;
  Sessions& sessions_;
  Journal& journal_;
  Partition& partition_;
  AccessControl& acl_;
  AdminContext& admin_;
  bool has_written_ = false;  // The outermost command, or one inside it.
};

}  // namespace ebb
