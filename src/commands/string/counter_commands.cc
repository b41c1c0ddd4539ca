// Strings that hold numbers.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <type_traits>

#include "commands/lifetime.h"
#include "commands/string/strings.h"
#include "dispatch/call.h"

namespace ebb {
namespace counter_commands {
namespace {

// What differs between the two kinds of counter.
struct Integers {
  using Number = int64_t;
  using Wide = __int128_t;  // Holds any sum.
  static constexpr Event kEvent = {"incrby", EventClass::kString};
  static constexpr const char* kBadValue = errors::kNotInteger;
  static constexpr const char* kBadOperand = "ERR {} is not an integer or out of range";
  static constexpr const char* kBadChange = "ERR applied increment would overflow";

  static std::optional<Number> Parse(std::string_view text) { return ParseInt(text); }
  static NumberText Format(Number value) { return NumberText(value); }
  static void Send(Reply& reply, Number value) { reply.Integer(value); }
};

struct Floats {
  using Number = long double;
  using Wide = long double;
  static constexpr Event kEvent = {"incrbyfloat", EventClass::kString};
  static constexpr const char* kBadValue = errors::kNotFloat;
  static constexpr const char* kBadOperand = "ERR {} is not a valid float";
  static constexpr const char* kBadChange = "ERR applied increment would be Infinity";

  static std::optional<Number> Parse(std::string_view text) { return ParseLongDouble(text); }
  static std::string Format(Number value) { return FormatLongDouble(value); }
  static void Send(Reply& reply, Number value) { reply.Decimal(Format(value)); }
};

// A missing key counts as 0.
template <class Kind>
Result<typename Kind::Number> ReadCounter(KeyWriter& key) {
  if (!key.exists()) return 0;
  EBB_TRY(key.Expect(Type::kString));
  if (const auto value = Kind::Parse(key.entry().value())) return *value;
  return Fail(Kind::kBadValue);
}

void WriteCounter(KeyWriter& key, std::string_view text, const Event& event) {
  key.Edit(Type::kString).Assign(Type::kString, text, key.deadline());
  key.Announce(event);
}

Status Add(Call& call, int64_t amount) {
  KeyWriter key = call.Write(1);
  int64_t sum = 0;
  if (__builtin_add_overflow(EBB_TRY(ReadCounter<Integers>(key)), amount, &sum))
    return Fail(errors::kOverflow);
  WriteCounter(key, NumberText(sum), Integers::kEvent);
  return call.reply.Integer(sum);
}

Status Incr(Call& call) { return Add(call, 1); }
Status Decr(Call& call) { return Add(call, -1); }
Status IncrBy(Call& call) { return Add(call, EBB_TRY(ToInteger(call.args[2]))); }

Status DecrBy(Call& call) {
  const int64_t amount = EBB_TRY(ToInteger(call.args[2]));
  if (amount == INT64_MIN) return Fail("ERR decrement would overflow");
  return Add(call, -amount);
}

Status IncrByFloat(Call& call) {
  KeyWriter key = call.Write(1);
  const long double value = EBB_TRY(ReadCounter<Floats>(key));
  const std::optional<long double> amount = ParseLongDouble(call.args[2]);
  if (!amount) return Fail(errors::kNotFloat);
  if (!std::isfinite(value + *amount)) return Fail(errors::kNanOrInfinity);

  WriteCounter(key, FormatLongDouble(value + *amount), Floats::kEvent);
  JournalString(call, key, true);  // Another machine might round differently.
  return call.reply.Bulk(key.entry().value());
}

template <class Kind>
Result<typename Kind::Number> ParseOperand(std::optional<std::string_view> word,
                                           std::string_view name, typename Kind::Number otherwise) {
  if (!word) return otherwise;
  if (const auto value = Kind::Parse(*word)) return *value;
  return Fail(Kind::kBadOperand, name);
}

struct IncrExOptions {
  std::optional<int64_t> by_int;
  std::optional<long double> by_float;
  std::optional<std::string_view> lower, upper;  // Of the same kind as the increment.
  bool saturate = false, only_first_deadline = false;
  LifetimeOption lifetime{"PERSIST"};
};

Result<IncrExOptions> ParseIncrExOptions(Args args) {
  IncrExOptions options;
  while (!args.empty()) {
    const bool has_amount = options.by_int || options.by_float;
    if (!has_amount && args.Eat("BYINT", 1)) {
      options.by_int = EBB_TRY(ParseOperand<Integers>(args.Take(), "Increment", 1));
    } else if (!has_amount && args.Eat("BYFLOAT", 1)) {
      options.by_float = EBB_TRY(ParseOperand<Floats>(args.Take(), "Increment", 1));
      if (std::isinf(*options.by_float)) return Fail("ERR BYFLOAT increment cannot be Infinity");
    } else if (!options.lower && args.Eat("LBOUND", 1)) {
      options.lower = args.Take();
    } else if (!options.upper && args.Eat("UBOUND", 1)) {
      options.upper = args.Take();
    } else if (!options.saturate && args.Eat("SATURATE")) {
      options.saturate = true;
    } else if (!options.only_first_deadline && args.Eat("ENX")) {
      options.only_first_deadline = true;
    } else if (options.lifetime.given() || !options.lifetime.Eat(args)) {
      return Fail(errors::kSyntax);
    }
  }
  if (options.only_first_deadline && options.lifetime.has_keyword()) return Fail(errors::kSyntax);
  return options;
}

void StoreIncrEx(Call& call, KeyWriter& key, std::string_view text, const Event& event,
                 const IncrExOptions& options, Deadline deadline) {
  const bool keeps_deadline =
      !options.lifetime.given() || (options.only_first_deadline && key.deadline() != kNever);
  if (!keeps_deadline && call.ExpiresAtOnce(deadline)) {
    ExpireOnArrival(call, key, call.config.lazyfree_lazy_expire);
    return;
  }
  WriteCounter(key, text, event);
  if (!keeps_deadline && deadline != kNever) {
    key.SetDeadline(key.ChooseDeadline(deadline, options.lifetime.is_relative()));
    key.Announce(events::kExpire);
  } else if (!keeps_deadline) {
    const bool had_deadline = key.deadline() != kNever;
    key.SetDeadline(kNever);  // Even if it has none, so that no rule gives it one.
    if (had_deadline) key.Announce(events::kPersist);
  }
  JournalString(call, key, keeps_deadline);
}

template <class Kind>
Status IncrExOf(Call& call, typename Kind::Number amount, const IncrExOptions& options) {
  using Number = typename Kind::Number;
  using Wide = typename Kind::Wide;
  using Limits = std::numeric_limits<Number>;
  const auto fits = [](Wide value) { return value >= Limits::lowest() && value <= Limits::max(); };

  const Number lower = EBB_TRY(ParseOperand<Kind>(options.lower, "LBOUND", Limits::lowest()));
  const Number upper = EBB_TRY(ParseOperand<Kind>(options.upper, "UBOUND", Limits::max()));
  if (lower > upper) return Fail("ERR LBOUND can't be greater than UBOUND");
  const Deadline deadline = EBB_TRY(options.lifetime.Parse(call));
  if (options.only_first_deadline && !options.lifetime.has_time())
    return Fail("ERR ENX flag requires an expiration");

  KeyWriter key = call.Write(1);
  const Number before = EBB_TRY(ReadCounter<Kind>(key));
  if (!fits(before)) return Fail("ERR value cannot be Infinity");
  const Wide sum = Wide{before} + amount;
  const Wide bounded = std::clamp<Wide>(sum, lower, upper);
  const bool applies = bounded == sum || options.saturate;
  const Wide after = applies ? bounded : before;
  if (!fits(after) || !fits(after - before)) return Fail(Kind::kBadChange);

  if (applies) StoreIncrEx(call, key, Kind::Format(after), Kind::kEvent, options, deadline);
  call.reply.Array(2);
  Kind::Send(call.reply, after);
  Kind::Send(call.reply, after - before);
  return {};
}

Status IncrEx(Call& call) {
  const IncrExOptions options = EBB_TRY(ParseIncrExOptions(call.args.From(2)));
  if (options.by_float) return IncrExOf<Floats>(call, *options.by_float, options);
  return IncrExOf<Integers>(call, options.by_int.value_or(1), options);
}

constexpr Command Row(std::string_view name, Status (*run)(Call&), int arity,
                      std::string_view syntax, std::string_view summary,
                      CommandFlag peers = kPeersApply) {
  return {.name = name,
          .run = run,
          .arity = arity,
          .keys = KeyAt(1, use::kReadAndUpdate),
          .flags = kWrite | kDenyOom | kFast | peers,
          .acl = Acl::kString,
          .syntax = syntax,
          .summary = summary};
}

constexpr Command kRows[] = {
    Row("incr", Incr, 2, "key", "Adds one to a counter."),
    Row("decr", Decr, 2, "key", "Takes one from a counter."),
    Row("incrby", IncrBy, 3, "key increment", "Adds a whole number to a counter."),
    Row("decrby", DecrBy, 3, "key decrement", "Takes a whole number from a counter."),
    Row("incrbyfloat", IncrByFloat, 3, "key increment", "Adds a fraction to a counter."),
    Row("increx", IncrEx, AtLeast(2),
        "key [BYINT integer|BYFLOAT float] [LBOUND lower] [UBOUND upper] [SATURATE] [EX seconds|"
        "PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|PERSIST] [ENX]",
        "Moves a counter within bounds, and can give it a deadline.", kRedisApplies),
};

}  // namespace
}  // namespace counter_commands

std::span<const Command> CounterCommands() { return counter_commands::kRows; }

}  // namespace ebb
