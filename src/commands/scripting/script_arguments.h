#pragma once

#include "dispatch/call.h"
#include "script/shebang.h"

// What the commands for scripts and for functions read alike.
namespace ebb {

struct ScriptArguments {
  Args keys;
  Args others;
};

// Reads the `numkeys [key ...] [arg ...]` that follows the script.
inline Result<ScriptArguments> ParseScriptArguments(Args args, const char* not_a_number) {
  const int64_t key_count = EBB_TRY(ToInteger(args[2], not_a_number));
  const Args rest = args.From(3);
  if (key_count < 0) return Fail("ERR Number of keys can't be negative");
  if (key_count > std::ssize(rest)) {
    return Fail("ERR Number of keys can't be greater than number of args");
  }
  return ScriptArguments{rest.first(key_count), rest.From(key_count)};
}

// Whether the words are `[ASYNC|SYNC]`.
inline bool IsFlushMode(Args args) {
  if (!args.Eat("SYNC")) args.Eat("ASYNC");
  return args.empty();
}

// Makes a command's flags say what its script has declared.
inline void ApplyScriptFlags(Flags<ScriptFlag> declared, Flags<CommandFlag>& flags) {
  if (declared.HasAny(ScriptFlag::kUndeclared)) return;
  flags.Set(kMayReplicate, false);
  flags.Set(kWrite, !declared.HasAny(ScriptFlag::kNoWrites));
  flags.Set(kDenyOom, !declared.HasAny(ScriptFlag::kNoWrites | ScriptFlag::kAllowOom));
  flags.Set(kStale, declared.HasAny(ScriptFlag::kAllowStale));
}

inline constexpr Flags<CommandFlag> kRunsScript =
    kNoScript | kStale | kSkipMonitor | kNoMandatoryKeys;

}  // namespace ebb
