// RULE: lifetime rules at run time.
#include <span>

#include "admin/context.h"
#include "base/log.h"
#include "base/text/words.h"
#include "persist/saved_rules.h"

namespace ebb {
namespace rule_commands {
namespace {

// `rule` is the prefix's new one, or null.
void NoteChange(AdminCall& call, const Rule* rule) {
  ++call.partition.effects.changes;
  call.partition.evictor.Reconsider();
  const std::string_view prefix = call.args[2];
  const Rule* configured = FindRule(call.config.rules, prefix);
  if (configured != nullptr && !call.admin.state.loading &&
      (rule == nullptr || *rule != *configured)) {
    log::Warning("A restart will bring back the config's rule for {}, unless CONFIG REWRITE is run",
                 Quote(prefix));
  }
}

Outcome<> Put(AdminCall& call) {
  const Rule rule = EBB_TRY(Rule::Parse(call.args.From(2)));
  // A journal's rule has been in force, whatever its selected database holds.
  if (rule.feed && !call.replaying()) {
    const Entry* feed = call.db.table().Get(call.storage().hash(*rule.feed));
    if (feed != nullptr && feed->type() != Type::kStream && !call.db.IsDead(*feed))
      return Problem("the feed " + Quote(feed->key()) + " holds something other than a stream");
  }
  EBB_TRY(call.admin.store.rules.Put(rule));
  NoteChange(call, &rule);
  return {};
}

Status Set(AdminCall& call) {
  if (const Outcome<> put = Put(call); !put) return call.FailWith("ERR " + put.error());
  return call.reply.Ok();
}

Status Del(AdminCall& call) {
  if (!call.admin.store.rules.Erase(call.args[2])) return call.reply.Integer(0);
  NoteChange(call, nullptr);
  return call.reply.Integer(1);
}

Replied Describe(Reply& reply, const ActiveRule& rule) {
  const auto count = [&reply](std::string_view name, uint64_t value) {
    reply.Field(name).Integer(static_cast<int64_t>(value));
  };
  reply.Map(13);
  reply.Field("prefix").Bulk(rule.prefix);
  count("ttl", rule.ttl_ms);
  count("maxttl", rule.max_ttl_ms);
  count("jitter", rule.jitter_percent);
  count("sliding", rule.sliding ? 1 : 0);
  count("protect", rule.protect ? 1 : 0);
  if (rule.feed) reply.Field("feed").Bulk(*rule.feed);
  else reply.Field("feed").Null();
  count("maxlen", rule.feed_max_length);
  count("hits", rule.tally.hits);
  count("misses", rule.tally.misses);
  count("expiries", rule.tally.expiries);
  count("evictions", rule.tally.evictions);
  count("unfed", rule.tally.unfed);
  return {};
}

Status Match(AdminCall& call) {
  const ActiveRule* rule = call.admin.store.rules.Match(call.args[2]);
  return rule == nullptr ? call.reply.Null() : Describe(call.reply, *rule);
}

Status List(AdminCall& call) {
  const auto rules = call.admin.store.rules.all();
  call.reply.Array(rules.size());
  for (const ActiveRule& rule : rules) Describe(call.reply, rule);
  return {};
}

constexpr Flags<CommandFlag> kChanges = kAdmin | kNoScript | kWrite;
constexpr Flags<CommandFlag> kReads = kAdmin | kNoScript | kLoading | kStale;

// clang-format off
constexpr Command kRows[] = {
    {.name = "rule", .arity = AtLeast(2), .summary = "Reads and changes lifetime rules."},
    {.name = "rule|set", .run = Set, .arity = AtLeast(3), .flags = kChanges,
     .syntax = "prefix [TTL duration] [MAXTTL duration] [JITTER percent] [SLIDING] [PROTECT] "
               "[FEED stream [MAXLEN count]]",
     .summary = "Says how the keys that start with a prefix live and die."},
    {.name = "rule|del", .run = Del, .arity = 3, .flags = kChanges,
     .syntax = "prefix", .summary = "Removes a prefix's rule."},
    {.name = "rule|match", .run = Match, .arity = 3, .flags = kReads,
     .syntax = "name", .summary = "Gives the rule that a key of this name falls under."},
    {.name = "rule|list", .run = List, .arity = 2, .flags = kReads,
     .summary = "Gives every rule, with its hits, misses, expiries and evictions."},
};
// clang-format on

}  // namespace
}  // namespace rule_commands

std::span<const Command> RuleCommands() { return rule_commands::kRows; }

}  // namespace ebb
