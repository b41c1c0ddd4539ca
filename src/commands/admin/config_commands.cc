// CONFIG: settings at run time.
#include <span>
#include <vector>

#include "admin/context.h"
#include "base/log.h"
#include "config/config_file.h"

namespace ebb {
namespace config_commands {
namespace {

Status Get(AdminCall& call) {
  const auto found = call.admin.env.settings.Get(call.args.From(2));
  call.reply.Map(found.size());
  for (const auto& [name, value] : found) call.reply.Field(name).Bulk(value);
  return {};
}

Status Set(AdminCall& call) {
  if (call.args.size() % 2 != 0) return Fail(errors::kSyntax);
  std::vector<Settings::Assignment> assignments;
  for (size_t index = 2; index < call.args.size(); index += 2) {
    assignments.emplace_back(call.args[index], call.args[index + 1]);
  }
  const bool trusted = call.client.IsIn(call.config.enable_protected_configs);
  const Outcome<> outcome = call.admin.env.settings.Set(assignments, trusted);
  if (!outcome) return call.FailWith(outcome.error());
  return call.reply.Ok();
}

// A misspelt name may have been meant for a password, so its value is hidden too.
bool IsSecretValue(const AdminCall& call, size_t index) {
  if (index < 3 || index % 2 == 0) return false;
  const Setting* setting = call.admin.env.settings.Find(call.args[index - 1]);
  return setting == nullptr || setting->traits.HasAny(SettingTrait::kSecret);
}

Status Rewrite(AdminCall& call) {
  Settings& settings = call.admin.env.settings;
  if (settings.file_path().empty()) return Fail("ERR The server is running without a config file");
  call.admin.acl.UpdateUserLines();
  // During a load, those in force are only some of them.
  if (!call.admin.state.loading) settings.config().rules.assign_range(call.admin.store.rules.all());
  if (const Outcome<> outcome = RewriteConfigFile(settings); !outcome) {
    log::Warning("CONFIG REWRITE failed: {}", outcome.error());
    return call.FailWith("ERR Rewriting config file: " + outcome.error());
  }
  log::Notice("CONFIG REWRITE updated {}", settings.file_path());
  return call.reply.Ok();
}

Status ResetStat(AdminCall& call) {
  AdminContext& admin = call.admin;
  admin.env.stats = Stats(admin.env.commands.rows().size());
  admin.env.stats.freed_in_slices_at_reset = admin.store.partition.storage.freer.freed_in_slices();
  admin.store.partition.keyspace.stats() = {};
  for (ActiveRule& rule : admin.store.rules.all()) rule.tally = {};
  return call.reply.Ok();
}

constexpr Flags<CommandFlag> kFlags = kAdmin | kNoScript | kLoading | kStale;

// clang-format off
constexpr Command kRows[] = {
    {.name = "config", .arity = AtLeast(2), .summary = "Reads and changes settings."},
    {.name = "config|get", .run = Get, .arity = AtLeast(3), .flags = kFlags,
     .syntax = "pattern [pattern ...]", .summary = "Gives the settings whose names match."},
    {.name = "config|set", .run = Set, .arity = AtLeast(4), .flags = kFlags,
     .syntax = "name value [name value ...]", .summary = "Changes all of the settings, or none.",
     .is_secret = IsSecretValue},
    {.name = "config|rewrite", .run = Rewrite, .arity = 2, .flags = kFlags,
     .summary = "Brings the config file up to date with the settings."},
    {.name = "config|resetstat", .run = ResetStat, .arity = 2, .flags = kFlags,
     .summary = "Sets the counters of INFO to zero."},
};
// clang-format on

}  // namespace
}  // namespace config_commands

std::span<const Command> ConfigCommands() { return config_commands::kRows; }

}  // namespace ebb
