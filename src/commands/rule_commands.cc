// RULE: lifetime rules at run time.
#include <span>

#include "base/words.h"
#include "engine/engine.h"

namespace ebb {
namespace rule_commands {
namespace {

Status Set(Call& call) {
  const auto put = [&]() -> Outcome<> {
    Rule rule = EBB_TRY(Rule::Parse(call.args.From(2)));
    const Entry* feed = rule.feed ? call.db.table().Get(call.storage().hash(*rule.feed)) : nullptr;
    if (feed != nullptr && feed->type() != Type::kStream && !call.db.IsDead(*feed))
      return Problem("the feed " + Quote(feed->key()) + " holds something other than a stream");
    EBB_TRY(PutRule(call.engine.settings.config().rules, rule));
    return call.engine.keyspace.rules().Put(std::move(rule));
  };
  if (const Outcome<> outcome = put(); !outcome) return call.FailWith("ERR " + outcome.error());
  call.engine.evictor.Reconsider();
  return call.reply.Ok();
}

Status Del(Call& call) {
  const size_t deleted = std::erase_if(call.engine.settings.config().rules, [&](const Rule& rule) {
    return rule.prefix == call.args[2];
  });
  call.engine.keyspace.rules().Erase(call.args[2]);
  call.engine.evictor.Reconsider();
  return call.reply.Integer(static_cast<int64_t>(deleted));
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

Status Match(Call& call) {
  const ActiveRule* rule = call.engine.keyspace.rules().Match(call.args[2]);
  return rule == nullptr ? call.reply.Null() : Describe(call.reply, *rule);
}

Status List(Call& call) {
  const auto rules = call.engine.keyspace.rules().all();
  call.reply.Array(rules.size());
  for (const ActiveRule& rule : rules) Describe(call.reply, rule);
  return {};
}

constexpr Flags<CommandFlag> kFlags = kAdmin | kNoScript | kLoading | kStale;

// clang-format off
constexpr Command kRows[] = {
    {.name = "rule", .arity = AtLeast(2), .summary = "Reads and changes lifetime rules."},
    {.name = "rule|set", .run = Set, .arity = AtLeast(3), .flags = kFlags,
     .syntax = "prefix [TTL duration] [MAXTTL duration] [JITTER percent] [SLIDING] [PROTECT] "
               "[FEED stream [MAXLEN count]]",
     .summary = "Says how the keys that start with a prefix live and die."},
    {.name = "rule|del", .run = Del, .arity = 3, .flags = kFlags,
     .syntax = "prefix", .summary = "Removes a prefix's rule."},
    {.name = "rule|match", .run = Match, .arity = 3, .flags = kFlags,
     .syntax = "name", .summary = "Gives the rule that a key of this name falls under."},
    {.name = "rule|list", .run = List, .arity = 2, .flags = kFlags,
     .summary = "Gives every rule, with its hits, misses, expiries and evictions."},
};
// clang-format on

}  // namespace
}  // namespace rule_commands

std::span<const Command> RuleCommands() { return rule_commands::kRows; }

}  // namespace ebb
