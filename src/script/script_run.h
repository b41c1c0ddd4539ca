#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "dispatch/dispatcher.h"
#include "script/lua/sandbox.h"
#include "script/shebang.h"
#include "sessions/fieldsets.h"

namespace ebb {

enum class ScriptKind : uint8_t { kEval, kFunction };

// Something compiled that a client can run.
struct Callable {
  std::string name;  // A script's is its SHA-1.
  Flags<ScriptFlag> flags;
  lua::Reference function;
};

// One run of a script or function: what it may do, and whether it may go on. The commands that it
// calls run as its client, whose choice of database and whose fieldsets are put back afterwards.
class ScriptRun final : public lua::Supervisor {
 public:
  // `read_only` is for the commands that end in _RO.
  ScriptRun(Env& env, const ServerState& state, Journal& journal, Dispatcher& dispatcher,
            Call& call, ScriptKind kind, const Callable& callable, bool read_only);
  ScriptRun(const ScriptRun&) = delete;
  ScriptRun& operator=(const ScriptRun&) = delete;
  ~ScriptRun() override;

  // Refuses a script whose flags ask for more than the server or the command allows.
  Status CheckFlags() const;

  // Runs a command for the script. An error goes to `reply` like any other answer.
  void Dispatch(std::span<std::string_view> words, Reply& reply);

  // Past busy-reply-threshold, this lets other clients in for a moment.
  const char* Verdict() override;
  // For SCRIPT KILL and FUNCTION KILL, each of which ends only its own kind.
  Status Kill(ScriptKind kind);

  Call& call() const { return call_; }
  ScriptKind kind() const { return kind_; }
  const Callable& callable() const { return callable_; }
  Nanos elapsed() const;
  const char* busy_refusal() const;

  Protocol protocol = Protocol::kResp2;  // What the script has chosen with redis.setresp.
  ScriptTerms terms;

 private:
  Env& env_;
  const ServerState& state_;
  Journal& journal_;
  Dispatcher& dispatcher_;
  Call& call_;
  const Callable& callable_;
  const size_t client_db_;
  std::unique_ptr<Fieldsets> client_fieldsets_;
  const ScriptKind kind_;
  const bool read_only_command_;
  bool killed_ = false;
  const Nanos began_;               // A stopwatch reading.
  std::optional<Nanos> served_at_;  // How far into the run others were last let in.
};

}  // namespace ebb
