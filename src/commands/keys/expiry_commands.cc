#include <span>

#include "commands/lifetime.h"
#include "dispatch/call.h"
#include "keyspace/forecast.h"

namespace ebb {
namespace expiry_commands {
namespace {

using enum TimeForm;

Result<ExpiryCondition> ParseCondition(Args args) {
  ExpiryCondition when;
  while (!args.empty()) {
    if (!when.Eat(args)) return Fail("ERR Unsupported option {}", args.front());
  }
  if (when.nx && (when.xx || when.gt || when.lt)) {
    return Fail("ERR NX and XX, GT or LT options at the same time are not compatible");
  }
  if (when.gt && when.lt) return Fail("ERR GT and LT options at the same time are not compatible");
  return when;
}

template <TimeForm kForm>
Status Expire(Call& call) {
  const ExpiryCondition when = EBB_TRY(ParseCondition(call.args.From(3)));
  const Deadline wanted = EBB_TRY(ParseDeadline(call, call.args[2], kForm));

  KeyWriter key = call.Write(1);
  const Deadline deadline = key.ChooseDeadline(wanted, IsRelative(kForm));
  if (!key.exists() || !when.Allows(key.deadline(), deadline)) return call.reply.Integer(0);
  ExpireKeyAt(call, key, deadline);
  return call.reply.Integer(1);
}

template <TimeForm kForm>
Status Ttl(Call& call) {
  const Entry* entry = call.db.Inspect(call.key(1));
  if (entry == nullptr) return call.reply.Integer(-2);
  if (entry->deadline() == kNever) return call.reply.Integer(-1);
  return call.reply.Integer(TimeIn(kForm, entry->deadline(), call.now));
}

Status Persist(Call& call) {
  KeyWriter key = call.Write(1);
  return call.reply.Integer(key.exists() && PersistKey(call, key) ? 1 : 0);
}

Status ExpiryForecast(Call& call) {
  const int64_t seconds = EBB_TRY(
      ToIntegerIn(call.args[2], 1, 3'153'600'000, "ERR seconds must be between 1 and 3153600000"));
  const int64_t buckets =
      EBB_TRY(ToIntegerIn(call.args[3], 1, 10'000, "ERR buckets must be between 1 and 10000"));
  call.reply.Array(buckets);
  for (const int64_t keys : Forecast(SampleDeadlines(call.db), seconds * 1000, buckets))
    call.reply.Integer(keys);
  return {};
}

template <TimeForm kForm>
constexpr Command ExpireRow(std::string_view name, std::string_view syntax,
                            std::string_view summary) {
  return {.name = name,
          .run = Expire<kForm>,
          .arity = AtLeast(3),
          .keys = KeyAt(1, use::kUpdate),
          .flags = kWrite | kFast | kSetsDeadline | kPeersApply,
          .acl = Acl::kKeyspace,
          .syntax = syntax,
          .summary = summary};
}

template <TimeForm kForm>
constexpr Command TtlRow(std::string_view name, std::string_view summary) {
  return {.name = name,
          .run = Ttl<kForm>,
          .arity = 2,
          .keys = KeyAt(1, use::kRead),
          .flags = kReadOnly | kFast,
          .acl = Acl::kKeyspace,
          .syntax = "key",
          .summary = summary};
}

// clang-format off
constexpr Command kRows[] = {
    ExpireRow<kSecondsFromNow>("expire", "key seconds [NX|XX|GT|LT]",
                               "Lets a key live for so many seconds more."),
    ExpireRow<kMillisFromNow>("pexpire", "key milliseconds [NX|XX|GT|LT]",
                              "Lets a key live for so many milliseconds more."),
    ExpireRow<kUnixSeconds>("expireat", "key unix-time-seconds [NX|XX|GT|LT]",
                            "Gives a key a deadline in Unix seconds."),
    ExpireRow<kUnixMillis>("pexpireat", "key unix-time-milliseconds [NX|XX|GT|LT]",
                           "Gives a key a deadline in Unix milliseconds."),
    TtlRow<kSecondsFromNow>("ttl", "Tells how many seconds a key has left."),
    TtlRow<kMillisFromNow>("pttl", "Tells how many milliseconds a key has left."),
    TtlRow<kUnixSeconds>("expiretime", "Tells a key's deadline in Unix seconds."),
    TtlRow<kUnixMillis>("pexpiretime", "Tells a key's deadline in Unix milliseconds."),
    {.name = "persist", .run = Persist, .arity = 2, .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kKeyspace,
     .syntax = "key", .summary = "Takes a key's deadline away."},
    {.name = "expiry", .arity = AtLeast(2), .summary = "Tells what is about to expire."},
    {.name = "expiry|forecast", .run = ExpiryForecast, .arity = 4, .flags = kReadOnly,
     .acl = Acl::kKeyspace, .syntax = "seconds buckets",
     .summary = "Estimates how many keys will expire in each equal part of the coming seconds."},
};
// clang-format on

}  // namespace
}  // namespace expiry_commands

std::span<const Command> ExpiryCommands() { return expiry_commands::kRows; }

}  // namespace ebb
