// FCALL and FUNCTION.
#include <bit>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "admin/context.h"
#include "base/text/glob.h"
#include "commands/scripting/script_arguments.h"
#include "persist/rdb/payload.h"

namespace ebb {
namespace function_commands {
namespace {

constexpr std::string_view kEngineName = "LUA";

FunctionLibraries& Libraries(const AdminCall& call) { return call.admin.scripting.libraries; }

template <bool kReadOnlyForm>
Status CallFunction(AdminCall& call) {
  const Callable* function = Libraries(call).FindFunction(call.args[1]);
  if (function == nullptr) return Fail("ERR Function not found");
  const auto [keys, others] =
      EBB_TRY(ParseScriptArguments(call.args, "ERR Bad number of keys provided"));
  return call.admin.scripting.Run(call, ScriptKind::kFunction, *function, kReadOnlyForm, keys,
                                  others);
}

void FlagsOfFunction(AdminContext& admin, Args args, Flags<CommandFlag>& flags) {
  const Callable* function = admin.scripting.libraries.FindFunction(args[1]);
  if (function != nullptr) ApplyScriptFlags(function->flags, flags);
}

Status Load(AdminCall& call) {
  Args args = call.args.From(2);
  LoadPolicy policy = LoadPolicy::kAppend;
  while (args.Eat("REPLACE", 1)) policy = LoadPolicy::kReplace;
  if (args.size() > 1) return Fail("ERR Unknown option given: {}", args.front());

  if (const Outcome<> loaded = Libraries(call).Load(args, policy, call.replaying()); !loaded) {
    return call.FailWith(loaded.error());
  }
  ++call.partition.effects.changes;
  return call.reply.Bulk(ParseLibrary(args.front())->name);
}

Status Delete(AdminCall& call) {
  if (!Libraries(call).Delete(call.args[2])) return Fail("ERR Library not found");
  ++call.partition.effects.changes;
  return call.reply.Ok();
}

Status Flush(AdminCall& call) {
  if (call.args.size() > 3) return call.FailSubcommand();
  Args mode = call.args.From(2);
  if (!IsFlushMode(mode)) return Fail("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
  if (mode.Eat("ASYNC")) Libraries(call).ClearInSlices();
  else Libraries(call).Clear();
  ++call.partition.effects.changes;
  return call.reply.Ok();
}

Status Dump(AdminCall& call) {
  return call.reply.Bulk(rdb::DumpLibraries(Libraries(call).Codes(), call.config));
}

Status Restore(AdminCall& call) {
  if (call.args.size() > 4) return call.FailSubcommand();
  Args args = call.args.From(3);
  LoadPolicy policy = LoadPolicy::kAppend;
  if (args.Eat("FLUSH")) policy = LoadPolicy::kFlush;
  else if (args.Eat("REPLACE")) policy = LoadPolicy::kReplace;
  else if (!args.empty() && !args.Eat("APPEND"))
    return Fail("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");

  const std::vector<std::string> codes = EBB_TRY(rdb::RestoreLibraries(call.args[2]));
  const std::vector<std::string_view> views(codes.begin(), codes.end());
  if (const Outcome<> loaded = Libraries(call).Load(views, policy, call.replaying()); !loaded) {
    return call.FailWith(loaded.error());
  }
  ++call.partition.effects.changes;
  return call.reply.Ok();
}

void Describe(const Function& function, Reply& reply) {
  reply.Map(3);
  reply.Field("name").Bulk(function.callable.name);
  reply.Field("description");
  function.description ? reply.Bulk(*function.description) : reply.Null();
  const unsigned flags = function.callable.flags.bits();
  reply.Field("flags").Set(std::popcount(flags));
  for (size_t bit = 0; bit < kScriptFlagNames.size(); ++bit) {
    if ((flags >> bit & 1) != 0) reply.Simple(kScriptFlagNames[bit]);
  }
}

void Describe(std::string_view name, const Library& library, bool with_code, Reply& reply) {
  reply.Map(with_code ? 4 : 3);
  reply.Field("library_name").Bulk(name);
  reply.Field("engine").Bulk(kEngineName);
  reply.Field("functions").Array(library.functions.size());
  for (const Function& function : library.functions) Describe(function, reply);
  if (with_code) reply.Field("library_code").Bulk(library.code);
}

Status List(AdminCall& call) {
  bool with_code = false;
  std::optional<std::string_view> pattern;
  for (Args args = call.args.From(2); !args.empty();) {
    if (!with_code && args.Eat("WITHCODE")) {
      with_code = true;
    } else if (!pattern && args.Eat("LIBRARYNAME")) {
      if (args.empty()) return Fail("ERR library name argument was not given");
      pattern = args.Take();
    } else {
      return Fail("ERR Unknown argument {}", args.front());
    }
  }
  const Reply::Mark mark = call.reply.BeginUncounted();
  size_t count = 0;
  for (const auto& [name, library] : Libraries(call).all()) {
    if (pattern && !GlobMatches(*pattern, name, LetterCase::kIgnored)) continue;
    Describe(name, library, with_code, call.reply);
    ++count;
  }
  return call.reply.EndUncounted(mark, Aggregate::kArray, count);
}

void Describe(const ScriptRun* run, Reply& reply) {
  if (run == nullptr) {
    reply.Null();
    return;
  }
  reply.Map(3);
  reply.Field("name").Bulk(run->callable().name);
  reply.Field("command").BulkArray(run->call().args);
  reply.Field("duration_ms")
      .Integer(std::chrono::floor<std::chrono::milliseconds>(run->elapsed()).count());
}

Status Statistics(AdminCall& call) {
  const ScriptRun* run = call.admin.scripting.running();
  if (run != nullptr && run->kind() == ScriptKind::kEval) return Fail(run->busy_refusal());
  Reply& reply = call.reply;
  reply.Map(2);
  Describe(run, reply.Field("running_script"));
  reply.Field("engines").Map(1);
  reply.Field(kEngineName).Map(2);
  reply.Field("libraries_count").Integer(std::ssize(Libraries(call).all()));
  return reply.Field("functions_count")
      .Integer(static_cast<int64_t>(Libraries(call).function_count()));
}

Status Kill(AdminCall& call) {
  EBB_TRY(call.admin.scripting.Kill(ScriptKind::kFunction));
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "fcall", .run = CallFunction<false>, .arity = AtLeast(3),
     .keys = KeysCountedAt(2, use::kReadAndUpdate),
     .flags = kRunsScript | kMayReplicate, .refine_flags = FlagsOfFunction,
     .acl = Acl::kScripting,
     .syntax = "function numkeys [key [key ...]] [arg [arg ...]]",
     .summary = "Runs a library's function atomically."},
    {.name = "fcall_ro", .run = CallFunction<true>, .arity = AtLeast(3),
     .keys = KeysCountedAt(2, use::kRead),
     .flags = kRunsScript | kReadOnly, .acl = Acl::kScripting,
     .syntax = "function numkeys [key [key ...]] [arg [arg ...]]",
     .summary = "Runs a function that is flagged no-writes."},
    {.name = "function", .arity = AtLeast(2), .flags = kPeersApply,
     .summary = "Manages libraries of functions."},
    {.name = "function|delete", .run = Delete, .arity = 3,
     .flags = kWrite | kNoScript, .acl = Acl::kScripting,
     .syntax = "library-name", .summary = "Removes a library with its functions."},
    {.name = "function|dump", .run = Dump, .arity = 2, .flags = kNoScript, .acl = Acl::kScripting,
     .summary = "Gives every library in the form that FUNCTION RESTORE takes."},
    {.name = "function|flush", .run = Flush, .arity = AtLeast(2),
     .flags = kWrite | kNoScript, .acl = Acl::kScripting,
     .syntax = "[ASYNC|SYNC]", .summary = "Removes every library."},
    {.name = "function|kill", .run = Kill, .arity = 2,
     .flags = kNoScript | kAllowBusy, .acl = Acl::kScripting,
     .summary = "Ends a function that is overrunning, unless it has written."},
    {.name = "function|list", .run = List, .arity = AtLeast(2),
     .flags = kNoScript, .acl = Acl::kScripting,
     .syntax = "[LIBRARYNAME library-name-pattern] [WITHCODE]",
     .summary = "Describes the libraries and their functions."},
    {.name = "function|load", .run = Load, .arity = AtLeast(3),
     .flags = kWrite | kDenyOom | kNoScript, .acl = Acl::kScripting,
     .syntax = "[REPLACE] function-code", .summary = "Adds a library, and gives its name."},
    {.name = "function|restore", .run = Restore, .arity = AtLeast(3),
     .flags = kWrite | kDenyOom | kNoScript, .acl = Acl::kScripting,
     .syntax = "serialized-value [FLUSH|APPEND|REPLACE]",
     .summary = "Loads all of the libraries that FUNCTION DUMP gave, or none."},
    {.name = "function|stats", .run = Statistics, .arity = 2,
     .flags = kNoScript | kAllowBusy, .acl = Acl::kScripting,
     .summary = "Shows the function that is running, and counts those that are loaded."},
};
// clang-format on

}  // namespace
}  // namespace function_commands

std::span<const Command> FunctionCommands() { return function_commands::kRows; }

}  // namespace ebb
