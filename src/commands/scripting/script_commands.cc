// EVAL and SCRIPT.
#include <span>

#include "admin/context.h"
#include "commands/scripting/script_arguments.h"
#include "script/sha1.h"

namespace ebb {
namespace script_commands {
namespace {

constexpr const char* kNoSuchScript = "NOSCRIPT No matching script. Please use EVAL.";

Scripting& ScriptingOf(const AdminCall& call) { return call.admin.scripting; }

Result<const Callable*> AddScript(AdminCall& call, std::string_view text, ScriptCache::Stay stay) {
  const Outcome<const Callable*> script = ScriptingOf(call).scripts.Add(text, stay);
  if (!script) return call.FailWith(script.error());
  return *script;
}

template <bool kReadOnlyForm>
Status Eval(AdminCall& call) {
  const auto [keys, others] = EBB_TRY(ParseScriptArguments(call.args, errors::kNotInteger));
  const Callable* script = EBB_TRY(AddScript(call, call.args[1], ScriptCache::Stay::kWhileUsed));
  return ScriptingOf(call).Run(call, ScriptKind::kEval, *script, kReadOnlyForm, keys, others);
}

template <bool kReadOnlyForm>
Status EvalSha(AdminCall& call) {
  if (call.args[1].size() != kSha1HexSize) return Fail(kNoSuchScript);
  const auto [keys, others] = EBB_TRY(ParseScriptArguments(call.args, errors::kNotInteger));
  const Callable* script = ScriptingOf(call).scripts.Use(call.args[1]);
  if (script == nullptr) return Fail(kNoSuchScript);
  return ScriptingOf(call).Run(call, ScriptKind::kEval, *script, kReadOnlyForm, keys, others);
}

void FlagsOfText(AdminContext& /*admin*/, Args args, Flags<CommandFlag>& flags) {
  if (const Outcome<ScriptSource> source = ParseScript(args[1]))
    ApplyScriptFlags(source->flags, flags);
}

void FlagsOfCached(AdminContext& admin, Args args, Flags<CommandFlag>& flags) {
  const Callable* script = admin.scripting.scripts.Use(args[1]);
  if (script != nullptr) ApplyScriptFlags(script->flags, flags);
}

Status Load(AdminCall& call) {
  const Callable* script = EBB_TRY(AddScript(call, call.args[2], ScriptCache::Stay::kUntilFlushed));
  return call.reply.Bulk(script->name);
}

Status Exists(AdminCall& call) {
  const Args digests = call.args.From(2);
  call.reply.Array(digests.size());
  for (const std::string_view sha : digests) {
    call.reply.Integer(ScriptingOf(call).scripts.Contains(sha) ? 1 : 0);
  }
  return {};
}

Status Flush(AdminCall& call) {
  if (!IsFlushMode(call.args.From(2)))
    return Fail("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
  ScriptingOf(call).scripts.Clear();
  return call.reply.Ok();
}

Status Kill(AdminCall& call) {
  EBB_TRY(ScriptingOf(call).Kill(ScriptKind::kEval));
  return call.reply.Ok();
}

Status Debug(Call& call) {
  Args mode = call.args.From(2);
  if (mode.Eat("NO")) return call.reply.Ok();
  if (mode.Eat("YES") || mode.Eat("SYNC")) return Fail("ERR Ebb has no Lua debugger");
  return Fail("ERR Use SCRIPT DEBUG YES/SYNC/NO");
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "eval", .run = Eval<false>, .arity = AtLeast(3),
     .keys = KeysCountedAt(2, use::kReadAndUpdate),
     .flags = kRunsScript | kMayReplicate, .refine_flags = FlagsOfText,
     .acl = Acl::kScripting,
     .syntax = "script numkeys [key [key ...]] [arg [arg ...]]",
     .summary = "Runs a Lua script atomically."},
    {.name = "eval_ro", .run = Eval<true>, .arity = AtLeast(3),
     .keys = KeysCountedAt(2, use::kRead),
     .flags = kRunsScript | kReadOnly, .acl = Acl::kScripting,
     .syntax = "script numkeys [key [key ...]] [arg [arg ...]]",
     .summary = "Runs a Lua script that may not write."},
    {.name = "evalsha", .run = EvalSha<false>, .arity = AtLeast(3),
     .keys = KeysCountedAt(2, use::kReadAndUpdate),
     .flags = kRunsScript | kMayReplicate, .refine_flags = FlagsOfCached,
     .acl = Acl::kScripting,
     .syntax = "sha1 numkeys [key [key ...]] [arg [arg ...]]",
     .summary = "Runs a cached script, named by its SHA-1."},
    {.name = "evalsha_ro", .run = EvalSha<true>, .arity = AtLeast(3),
     .keys = KeysCountedAt(2, use::kRead),
     .flags = kRunsScript | kReadOnly, .acl = Acl::kScripting,
     .syntax = "sha1 numkeys [key [key ...]] [arg [arg ...]]",
     .summary = "Runs a cached script that may not write."},
    {.name = "script", .arity = AtLeast(2), .summary = "Manages the cache of scripts."},
    {.name = "script|debug", .run = Debug, .arity = 3, .flags = kNoScript, .acl = Acl::kScripting,
     .syntax = "NO", .summary = "Confirms that scripts run without a debugger."},
    {.name = "script|exists", .run = Exists, .arity = AtLeast(3),
     .flags = kNoScript, .acl = Acl::kScripting,
     .syntax = "sha1 [sha1 ...]", .summary = "Says which scripts are cached."},
    {.name = "script|flush", .run = Flush, .arity = AtLeast(2),
     .flags = kNoScript, .acl = Acl::kScripting,
     .syntax = "[ASYNC|SYNC]", .summary = "Forgets every cached script."},
    {.name = "script|kill", .run = Kill, .arity = 2,
     .flags = kNoScript | kAllowBusy, .acl = Acl::kScripting,
     .summary = "Ends a script that is overrunning, unless it has written."},
    {.name = "script|load", .run = Load, .arity = 3,
     .flags = kNoScript | kStale, .acl = Acl::kScripting,
     .syntax = "script", .summary = "Caches a script until SCRIPT FLUSH, and gives its SHA-1."},
};
// clang-format on

}  // namespace
}  // namespace script_commands

std::span<const Command> ScriptCommands() { return script_commands::kRows; }

}  // namespace ebb
