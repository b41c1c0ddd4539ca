// SET and its kin: the commands that give keys whole new strings.
#include <algorithm>
#include <span>

#include "commands/lifetime.h"
#include "commands/string/strings.h"
#include "dispatch/call.h"

namespace ebb {
namespace assignment_commands {
namespace {

struct SetOptions {
  // In place: a copy of fresh fields would wait until the last SET's value had reached the cache.
  Status Parse(Args args, KeyCount keys) {
    const bool single = keys == KeyCount::kOne;
    while (!args.empty()) {
      if (lifetime.Eat(args)) continue;
      if (!xx && args.Eat("NX")) nx = true;
      else if (!nx && args.Eat("XX")) xx = true;
      else if (single && args.Eat("GET")) get = true;
      else if (!single || nx || xx || !condition.Eat(args)) return Fail(errors::kSyntax);
    }
    return {};
  }

  StringLifetime With(Deadline deadline) const {
    return {deadline, lifetime.is_relative(), lifetime.has_keyword()};
  }

  bool nx = false, xx = false, get = false;
  ValueCondition condition;
  LifetimeOption lifetime{"KEEPTTL"};
};

void ReplyWithOld(Call& call, KeyWriter& key) {
  key.CountAsRead();
  ReplyWithString(call.reply, key.exists() ? &key.entry() : nullptr);
}

Status Set(Call& call) {
  SetOptions options;
  EBB_TRY(options.Parse(call.args.From(3), KeyCount::kOne));
  const Deadline deadline = EBB_TRY(options.lifetime.Parse(call));

  KeyWriter key = call.Write(1);
  if (options.get || (options.condition.given() && !options.nx)) EBB_TRY(key.Expect(Type::kString));
  bool allowed = key.exists() ? !options.nx : !options.xx;
  if (allowed && options.condition.given()) allowed = EBB_TRY(options.condition.HoldsFor(key));

  if (options.get) ReplyWithOld(call, key);
  else if (allowed) call.reply.Ok();
  else call.reply.Null();
  if (allowed) StoreString(call, key, call.args[2], options.With(deadline));
  return {};
}

void FindSetKey(Args args, KeyVisitor visit) {
  SetOptions options;
  const bool is_sound = options.Parse(args.From(3), KeyCount::kOne).has_value();
  // Malformed options may have hidden a GET from the parser.
  const auto is_get = [](std::string_view word) { return EqualsIgnoringCase(word, "GET"); };
  if (is_sound ? options.get : std::ranges::any_of(args.From(3), is_get))
    visit(1, use::kReadAndUpdate);
  else if (is_sound && options.condition.given()) visit(1, use::kUpdate | Access::kCompare);
  else visit(1, use::kOverwrite);
}

Status SetNx(Call& call) {
  KeyWriter key = call.Write(1);
  if (key.exists()) return call.reply.Integer(0);
  StoreString(call, key, call.args[2], {});
  return call.reply.Integer(1);
}

template <TimeForm kForm>
Status SetEx(Call& call) {
  const Deadline deadline = EBB_TRY(ParsePositiveDeadline(call, call.args[2], kForm));
  KeyWriter key = call.Write(1);
  StoreString(call, key, call.args[3], {.deadline = deadline, .relative = true});
  return call.reply.Ok();
}

Status GetSet(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  ReplyWithOld(call, key);
  StoreString(call, key, call.args[2], {});
  return {};
}

// Whether every key of the pairs in [begin, end) is present, or every one absent.
bool AllKeysAre(bool present, Call& call, size_t begin, size_t end) {
  for (size_t i = begin; i < end; i += 2) {
    if ((call.db.Peek(call.key(i)) != nullptr) != present) return false;
  }
  return true;
}

template <bool kOnlyIfAllAbsent>
Status MSet(Call& call) {
  const size_t end = call.args.size();
  if (end % 2 == 0) return Fail(errors::kWrongArity, call.command.name);
  if (kOnlyIfAllAbsent && !AllKeysAre(false, call, 1, end)) return call.reply.Integer(0);
  for (size_t i = 1; i < end; i += 2) {
    KeyWriter key = call.Write(i);
    AssignString(key, call.args[i + 1], kNever, false);
  }
  return kOnlyIfAllAbsent ? call.reply.Integer(1) : call.reply.Ok();
}

Status MSetEx(Call& call) {
  const int64_t count =
      EBB_TRY(ToIntegerIn(call.args[1], 1, INT32_MAX, "ERR invalid numkeys value"));
  const size_t end = 2 + (2 * count);
  if (end > call.args.size()) return Fail("ERR wrong number of key-value pairs");
  SetOptions options;
  // Given EX twice, Redis 8.8 and Valkey turn only the second into PXAT as they pass it on.
  if (call.replaying()) options.lifetime.LetLastTimeWin();
  EBB_TRY(options.Parse(call.args.From(end), KeyCount::kMany));
  const Deadline deadline = EBB_TRY(options.lifetime.Parse(call));

  if ((options.nx || options.xx) && !AllKeysAre(options.xx, call, 2, end))
    return call.reply.Integer(0);
  for (size_t i = 2; i < end; i += 2) {
    KeyWriter key = call.Write(i);
    StoreString(call, key, call.args[i + 1], options.With(deadline), KeyCount::kMany);
  }
  return call.reply.Integer(1);
}

bool HasConditionOfRedis(Args record) {
  return record.size() > 3 && record.From(3).HasAnyOf({"IFNE", "IFDEQ", "IFDNE"});
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "set", .run = Set, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kReadAndUpdate | Access::kVariable),
     .find_keys = FindSetKey, .flags = kWrite | kDenyOom | kSetsDeadline | kPeersApply,
     .needs_redis = HasConditionOfRedis, .acl = Acl::kString,
     .syntax = "key value [NX|XX|IFEQ value|IFNE value|IFDEQ digest|IFDNE digest] [GET] "
               "[EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|"
               "KEEPTTL]",
     .summary = "Stores a string under a key, in place of whatever was there."},
    {.name = "setnx", .run = SetNx, .arity = 3, .keys = KeyAt(1, use::kCreate),
     .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kString,
     .syntax = "key value", .summary = "Stores a string unless the key is taken."},
    {.name = "setex", .run = SetEx<TimeForm::kSecondsFromNow>, .arity = 4,
     .keys = KeyAt(1, use::kOverwrite),
     .flags = kWrite | kDenyOom | kSetsDeadline | kPeersApply, .acl = Acl::kString,
     .syntax = "key seconds value", .summary = "Stores a string for so many seconds."},
    {.name = "psetex", .run = SetEx<TimeForm::kMillisFromNow>, .arity = 4,
     .keys = KeyAt(1, use::kOverwrite),
     .flags = kWrite | kDenyOom | kSetsDeadline | kPeersApply, .acl = Acl::kString,
     .syntax = "key milliseconds value", .summary = "Stores a string for so many milliseconds."},
    {.name = "getset", .run = GetSet, .arity = 3, .keys = KeyAt(1, use::kReadAndUpdate),
     .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kString,
     .syntax = "key value", .summary = "Stores a string and gives back the one that it replaces."},
    {.name = "mset", .run = MSet<false>, .arity = AtLeast(3),
     .keys = KeyRange(1, -1, use::kOverwrite, 2), .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kString,
     .syntax = "key value [key value ...]", .summary = "Stores several strings in one step."},
    {.name = "msetnx", .run = MSet<true>, .arity = AtLeast(3),
     .keys = KeyRange(1, -1, use::kCreate, 2), .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kString,
     .syntax = "key value [key value ...]",
     .summary = "Stores several strings, or none if any of the keys is taken."},
    {.name = "msetex", .run = MSetEx, .arity = AtLeast(4),
     .keys = KeysCountedAt(1, use::kOverwrite, 2),
     .flags = kWrite | kDenyOom | kSetsDeadline | kPeersApply, .acl = Acl::kString,
     .syntax = "numkeys key value [key value ...] [NX|XX] [EX seconds|PX milliseconds|"
               "EXAT unix-time-seconds|PXAT unix-time-milliseconds|KEEPTTL]",
     .summary = "Stores several strings with one deadline."},
};
// clang-format on

}  // namespace
}  // namespace assignment_commands

std::span<const Command> AssignmentCommands() { return assignment_commands::kRows; }

}  // namespace ebb
