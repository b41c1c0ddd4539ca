#pragma once

#include "acl/access_control.h"
#include "catalog/command.h"
#include "state/server_state.h"
#include "store/partition.h"

namespace ebb {

// What a running script has declared and done, as far as that bears on its commands.
struct ScriptTerms {
  bool read_only = false;
  bool allows_oom = false;
  bool journalled = true;
  bool has_written = false;  // From then on, the server's state never stops it.
};

// The reasons to refuse a command before it runs, in the order in which Redis gives them.
class Admission {
 public:
  Admission(Env& env, const ServerState& state, Sessions& sessions, Partition& partition,
            AccessControl& acl, AdminContext& admin)
      : env_(env),
        config_(env.config),
        state_(state),
        sessions_(sessions),
        partition_(partition),
        acl_(acl),
        admin_(admin) {}

  // Every command passes here. Fails if it may not run, and postpones a client whose command may
  // not run yet. `script` is given if that is the origin.
  Status Admit(Client& client, const Request& request, Origin origin,
               const ScriptTerms* script = nullptr);

  // Two of its steps. The first fails unless the command exists and takes that many words.
  Status CheckForm(const Request& request);
  // Fails if the server's state, or the script's terms, forbid a command with these flags.
  Status CheckEffects(const Client& client, Flags<CommandFlag> flags,
                      const ScriptTerms* script = nullptr) const;

  // Those of the row, unless the command is a script that declares its own.
  Flags<CommandFlag> RefinedFlags(const Request& request) const;

 private:
  Status CheckForScript(const Request& request) const;
  Status AdmitOutermost(Client& client, const Request& request);
  Status MakeRoom(const Client& client, const Request& request);

  Env& env_;
  const Config& config_;
  const ServerState& state_;
  Sessions& sessions_;
  Partition& partition_;
  AccessControl& acl_;
  AdminContext& admin_;
};

}  // namespace ebb
