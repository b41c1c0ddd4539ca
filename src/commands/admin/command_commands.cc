// COMMAND: the command table, as clients and proxies read it.
#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/text/glob.h"
#include "catalog/command_table.h"
#include "catalog/flag_names.h"
#include "commands/admin/syntax.h"
#include "dispatch/call.h"

namespace ebb {
namespace command_commands {
namespace {

using Names = std::vector<std::string_view>;
using Rows = std::vector<const Command*>;

void WriteNames(const Names& names, Reply& reply) {
  reply.Set(names.size());
  for (const std::string_view name : names) reply.Simple(name);
}

void WriteCategories(Flags<Acl> categories, Reply& reply) {
  reply.Set(std::popcount(categories.bits()));
  for (auto left = categories.bits(); left != 0; left &= left - 1) {
    reply.Simple(std::string("@").append(CategoryNames()[std::countr_zero(left)]));
  }
}

std::span<const KeySpec> SpecsOf(const Command& command) {
  return {command.keys.begin(), std::ranges::find(command.keys, 0, &KeySpec::first)};
}

// Whether the keys' places depend on options, so that no spec describes them all.
bool HasKeysAmongOptions(const Command& command) {
  return command.find_keys != nullptr && !command.keys[0].access.HasAny(Access::kVariable);
}

// The one range of keys that clients read before there were specs.
KeySpec PlainRange(const Command& command) {
  const auto& [first, second] = command.keys;
  if (first.first == 0 || first.counted) return {.step = 0};
  KeySpec range = first;
  if (second.first == first.last + 1 && !second.counted && second.first != 0)
    range.last = second.last;
  return range;
}

Reply& BeginTyped(std::string_view type, size_t fields, Reply& reply) {
  reply.Map(2);
  reply.Field("type").Bulk(type);
  reply.Field("spec").Map(fields);
  return reply;
}

void WriteKeySpec(const KeySpec& spec, Reply& reply) {
  reply.Map(3);
  WriteNames(NamesOf(spec.access), reply.Field("flags"));
  BeginTyped("index", 1, reply.Field("begin_search"));
  reply.Field("index").Integer(spec.first - (spec.counted ? 1 : 0));
  BeginTyped(spec.counted ? "keynum" : "range", 3, reply.Field("find_keys"));
  if (spec.counted) {
    reply.Field("keynumidx").Integer(0);
    reply.Field("firstkey").Integer(1);
    reply.Field("keystep").Integer(spec.step);
  } else {
    reply.Field("lastkey").Integer(spec.last < 0 ? spec.last : spec.last - spec.first);
    reply.Field("keystep").Integer(spec.step);
    reply.Field("limit").Integer(0);
  }
}

// It sends a client to COMMAND GETKEYS.
void WriteUnknownKeySpec(Reply& reply) {
  reply.Map(3);
  WriteNames({"RW", "access", "update", "incomplete", "variable_flags"}, reply.Field("flags"));
  BeginTyped("unknown", 0, reply.Field("begin_search"));
  BeginTyped("unknown", 0, reply.Field("find_keys"));
}

void WriteInfo(const Command& command, const CommandTable& table, Reply& reply) {
  const std::span<const KeySpec> specs = SpecsOf(command);
  const bool has_other_keys = HasKeysAmongOptions(command);
  Names flags = NamesOf(command.flags);
  if (has_other_keys || std::ranges::any_of(specs, &KeySpec::counted))
    flags.emplace_back("movablekeys");
  const KeySpec range = PlainRange(command);

  reply.Array(10);
  reply.Bulk(command.name);
  reply.Integer(command.arity);
  WriteNames(flags, reply);
  for (const int8_t figure : {range.first, range.last, range.step}) reply.Integer(figure);
  WriteCategories(command.categories(), reply);
  reply.Set(0);  // Tips, which are for clusters.
  reply.Set(specs.size() + (has_other_keys ? 1 : 0));
  for (const KeySpec& spec : specs) WriteKeySpec(spec, reply);
  if (has_other_keys) WriteUnknownKeySpec(reply);

  const auto subcommands = table.SubcommandsOf(command);
  reply.Begin(subcommands.empty() ? Aggregate::kSet : Aggregate::kArray, subcommands.size());
  for (const Command* subcommand : subcommands) WriteInfo(*subcommand, table, reply);
}

void WriteArguments(std::span<const Argument> arguments, Reply& reply) {
  constexpr std::string_view kTypes[] = {"string", "pure-token", "oneof", "block"};
  reply.Array(arguments.size());
  for (const Argument& argument : arguments) {
    Names flags;
    if (argument.optional) flags.emplace_back("optional");
    if (argument.multiple) flags.emplace_back("multiple");
    if (argument.multiple_token) flags.emplace_back("multiple_token");
    const std::array has = {!argument.token.empty(), !flags.empty(), !argument.parts.empty()};

    reply.Map(2 + std::ranges::count(has, true));
    reply.Field("name").Bulk(argument.name);
    reply.Field("type").Bulk(argument.name == "key" ? "key"
                                                    : kTypes[static_cast<size_t>(argument.kind)]);
    if (!argument.token.empty()) reply.Field("token").Bulk(argument.token);
    if (!flags.empty()) WriteNames(flags, reply.Field("flags"));
    if (!argument.parts.empty()) WriteArguments(argument.parts, reply.Field("arguments"));
  }
}

void WriteDocs(std::span<const Command* const> commands, const CommandTable& table, Reply& reply) {
  reply.Map(commands.size());
  for (const Command* command : commands) {
    const std::vector<Argument> arguments = ParseSyntax(command->syntax);
    const auto subcommands = table.SubcommandsOf(*command);
    reply.Field(command->name).Map(2 + (arguments.empty() ? 0 : 1) + (subcommands.empty() ? 0 : 1));
    reply.Field("summary").Bulk(command->summary);
    reply.Field("group").Bulk(command->group);
    if (!arguments.empty()) WriteArguments(arguments, reply.Field("arguments"));
    if (!subcommands.empty()) WriteDocs(subcommands, table, reply.Field("subcommands"));
  }
}

// Those that the call names, with null for an unknown one; or else all but the subcommands.
Rows ChosenRows(const Call& call) {
  const CommandTable& table = call.commands();
  Rows rows;
  for (size_t index = 2; index < call.args.size(); ++index)
    rows.push_back(table.FindOffered(call.args[index]));
  if (!rows.empty()) return rows;
  for (const Command& command : table.rows()) {
    if (!command.name.contains('|') && !table.IsDisabled(command)) rows.push_back(&command);
  }
  return rows;
}

Status Info(Call& call) {
  const Rows rows = ChosenRows(call);
  call.reply.Array(rows.size());
  for (const Command* command : rows) {
    if (command == nullptr) call.reply.Null();
    else WriteInfo(*command, call.commands(), call.reply);
  }
  return {};
}

Status Docs(Call& call) {
  Rows rows = ChosenRows(call);
  std::erase(rows, nullptr);
  WriteDocs(rows, call.commands(), call.reply);
  return {};
}

Status Count(Call& call) { return call.reply.Integer(std::ssize(ChosenRows(call))); }

Result<std::function<bool(const Command&)>> ParseListFilter(Args args) {
  if (args.empty()) return [](const Command&) { return true; };
  if (args.size() != 3 || !args.Eat("FILTERBY")) return Fail(errors::kSyntax);
  const std::string_view wanted = args.back();
  if (args.Eat("MODULE")) return [](const Command&) { return false; };
  if (args.Eat("PATTERN")) {
    return [wanted](const Command& command) {
      return GlobMatches(wanted, command.name, LetterCase::kIgnored);
    };
  }
  if (!args.Eat("ACLCAT")) return Fail(errors::kSyntax);
  return [category = FindCategory(wanted)](const Command& command) {
    return command.categories().HasAny(category);
  };
}

Status List(Call& call) {
  const auto passes = EBB_TRY(ParseListFilter(call.args.From(2)));
  Names names;
  for (const Command& command : call.commands().rows()) {
    if (passes(command) && !call.commands().IsDisabled(command)) names.push_back(command.name);
  }
  return call.reply.BulkArray(names);
}

template <bool kWithFlags>
Status GetKeys(Call& call) {
  const Args words = call.args.From(2);
  const Command* command = call.commands().Resolve(words);
  if (command == nullptr) return Fail("ERR Invalid command specified");
  const KeySpec& first = command->keys[0];
  if ((first.first == 0 && command->find_keys == nullptr) || first.access.HasAny(Access::kNotKey)) {
    return Fail("ERR The command has no key arguments");
  }
  if (!command->Takes(words.size()))
    return Fail("ERR Invalid number of arguments specified for command");

  std::vector<std::pair<std::string_view, Flags<Access>>> keys;
  command->ForEachKey(
      words, [&](size_t index, Flags<Access> access) { keys.emplace_back(words[index], access); });
  const bool miscounted = std::ranges::any_of(SpecsOf(*command), [&](const KeySpec& spec) {
    return spec.counted && spec.In(words).end == 0;
  });
  if ((keys.empty() || miscounted) && !command->flags.HasAny(kNoMandatoryKeys))
    return Fail("ERR Invalid arguments specified for command");

  call.reply.Array(keys.size());
  for (const auto& [key, access] : keys) {
    if (kWithFlags) call.reply.Array(2);
    call.reply.Bulk(key);
    if (kWithFlags) WriteNames(NamesOf(access), call.reply);
  }
  return {};
}

constexpr Flags<CommandFlag> kFlags = kLoading | kStale;

// clang-format off
constexpr Command kRows[] = {
    {.name = "command", .run = Info, .arity = AtLeast(1), .flags = kFlags, .acl = Acl::kConnection,
     .summary = "Gives the arity, flags and keys of every command."},
    {.name = "command|count", .run = Count, .arity = 2, .flags = kFlags, .acl = Acl::kConnection,
     .summary = "Counts the commands."},
    {.name = "command|info", .run = Info, .arity = AtLeast(2), .flags = kFlags,
     .acl = Acl::kConnection,
     .syntax = "[name [name ...]]", .summary = "Gives the arity, flags and keys of commands."},
    {.name = "command|docs", .run = Docs, .arity = AtLeast(2), .flags = kFlags,
     .acl = Acl::kConnection,
     .syntax = "[name [name ...]]", .summary = "Gives the summary and syntax of commands."},
    {.name = "command|list", .run = List, .arity = AtLeast(2), .flags = kFlags,
     .acl = Acl::kConnection,
     .syntax = "[FILTERBY <MODULE name | ACLCAT category | PATTERN pattern>]",
     .summary = "Names the commands and subcommands."},
    {.name = "command|getkeys", .run = GetKeys<false>, .arity = AtLeast(3), .flags = kFlags,
     .acl = Acl::kConnection,
     .syntax = "command [arg [arg ...]]",
     .summary = "Picks out the keys from a command's arguments."},
    {.name = "command|getkeysandflags", .run = GetKeys<true>, .arity = AtLeast(3), .flags = kFlags,
     .acl = Acl::kConnection,
     .syntax = "command [arg [arg ...]]",
     .summary = "Picks out a command's keys, with what it does to each."},
};
// clang-format on

}  // namespace
}  // namespace command_commands

std::span<const Command> CommandCommands() { return command_commands::kRows; }

}  // namespace ebb
