// Reading strings, and editing them in place.
#include <algorithm>
#include <span>

#include "commands/lifetime.h"
#include "commands/string/strings.h"
#include "dispatch/call.h"
#include "types/string/string_value.h"

namespace ebb {
namespace string_commands {
namespace {

constexpr Event kAppend = {"append", EventClass::kString};
constexpr Event kSetRange = {"setrange", EventClass::kString};

Result<std::string_view> ReadOrEmpty(Call& call) {
  const Entry* entry = EBB_TRY(call.Read(1, Type::kString));
  return entry == nullptr ? std::string_view() : entry->value();
}

Status Get(Call& call) { return ReplyWithString(call.reply, EBB_TRY(call.Read(1, Type::kString))); }

Status MGet(Call& call) {
  call.reply.Array(call.args.size() - 1);
  for (size_t i = 1; i < call.args.size(); ++i) {
    ReplyWithString(call.reply, call.Read(i, Type::kString).value_or(nullptr));
  }
  return {};
}

Status GetEx(Call& call) {
  LifetimeOption lifetime("PERSIST");
  for (Args args = call.args.From(2); !args.empty();) {
    if (!lifetime.Eat(args)) return Fail(errors::kSyntax);
  }
  KeyWriter key = call.Write(1);
  key.CountAsRead();
  if (!key.exists()) return call.reply.Null();
  EBB_TRY(key.Expect(Type::kString));
  const Deadline deadline = EBB_TRY(lifetime.Parse(call));

  ReplyWithString(call.reply, &key.entry());
  if (lifetime.has_time())
    ExpireKeyAt(call, key, key.ChooseDeadline(deadline, lifetime.is_relative()));
  else if (lifetime.has_keyword()) PersistKey(call, key);
  return {};
}

Status GetDel(Call& call) {
  KeyWriter key = call.Write(1);
  key.CountAsRead();
  EBB_TRY(key.Expect(Type::kString));
  ReplyWithString(call.reply, key.exists() ? &key.entry() : nullptr);
  DeleteKey(call, key);
  return {};
}

Status DelEx(Call& call) {
  Args args = call.args.From(2);
  if (!args.empty() && args.size() != 2) return Fail(errors::kWrongArity, call.command.name);
  KeyWriter key = call.Write(1);
  if (!args.empty()) key.CountAsRead();
  if (!key.exists()) {
    call.NoteAbsentDeleted(key);
    return call.reply.Integer(0);
  }
  if (!args.empty()) {
    if (!key.Expect(Type::kString))
      return Fail("ERR Key should be of string type if conditions are specified");
    ValueCondition condition;
    if (!condition.Eat(args)) return Fail("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
    if (!EBB_TRY(condition.HoldsFor(key))) return call.reply.Integer(0);
  }
  DeleteKey(call, key);
  return call.reply.Integer(1);
}

Status DelIfEq(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  if (!key.exists() || key.entry().value() != call.args[2]) return call.reply.Integer(0);
  DeleteKey(call, key);
  return call.reply.Integer(1);
}

void FindDelExKey(Args args, KeyVisitor visit) {
  visit(1, args.size() > 2 ? use::kDelete | Access::kCompare : use::kRemove);
}

Status Digest(Call& call) {
  const Entry* entry = EBB_TRY(call.Read(1, Type::kString));
  return entry == nullptr ? call.reply.Null() : call.reply.Bulk(DigestOf(entry->value()));
}

Status StrLen(Call& call) { return call.reply.Integer(std::ssize(EBB_TRY(ReadOrEmpty(call)))); }

Status GetRange(Call& call) {
  int64_t first = EBB_TRY(ToInteger(call.args[2]));
  int64_t last = EBB_TRY(ToInteger(call.args[3]));
  const std::string_view value = EBB_TRY(ReadOrEmpty(call));
  if (last < 0 && first < 0 && first > last) return call.reply.Bulk("");
  const int64_t size = std::ssize(value);
  if (first < 0) first = std::max<int64_t>(0, first + size);
  if (last < 0) last = std::max<int64_t>(0, last + size);
  last = std::min(last, size - 1);
  return call.reply.Bulk(first > last ? "" : value.substr(first, last - first + 1));
}

Status Append(Call& call) {
  const std::string_view tail = call.args[2];
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  const bool existed = key.exists();
  const size_t size = existed ? key.entry().value().size() : 0;
  EBB_TRY(CheckStringSize(call, size, tail.size()));

  EntryRef& ref = key.Edit(Type::kString);
  CopyBytes(ref.Splice(size, 0, tail.size()), tail);
  ref.SetVariant(existed);
  key.Commit(kAppend);
  return call.reply.Integer(static_cast<int64_t>(size + tail.size()));
}

Status SetRange(Call& call) {
  const int64_t offset = EBB_TRY(ToInteger(call.args[2]));
  if (offset < 0) return Fail("ERR offset is out of range");
  const std::string_view patch = call.args[3];
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  if (!patch.empty()) {
    EBB_TRY(CheckStringSize(call, offset, patch.size()));
    CopyBytes(ExtendString(key.Edit(Type::kString), offset + patch.size()) + offset, patch);
    key.Commit(kSetRange);
  }
  return call.reply.Integer(key.exists() ? std::ssize(key.entry().value()) : 0);
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "get", .run = Get, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kFast, .acl = Acl::kString,
     .syntax = "key", .summary = "Gives the string under a key."},
    {.name = "mget", .run = MGet, .arity = AtLeast(2), .keys = KeyRange(1, -1, use::kRead),
     .flags = kReadOnly | kFast, .acl = Acl::kString,
     .syntax = "key [key ...]", .summary = "Gives the strings under several keys."},
    {.name = "getex", .run = GetEx, .arity = AtLeast(2), .keys = KeyAt(1, use::kReadAndUpdate),
     .flags = kWrite | kFast | kSetsDeadline | kPeersApply, .acl = Acl::kString,
     .syntax = "key [EX seconds|PX milliseconds|EXAT unix-time-seconds|"
               "PXAT unix-time-milliseconds|PERSIST]",
     .summary = "Gives a string and changes its deadline."},
    {.name = "getdel", .run = GetDel, .arity = 2, .keys = KeyAt(1, use::kReadAndDelete),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kString,
     .syntax = "key", .summary = "Gives a string and deletes its key."},
    {.name = "delex", .run = DelEx, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kDelete | Access::kVariable),
     .find_keys = FindDelExKey, .flags = kWrite | kFast | kRedisApplies, .acl = Acl::kString,
     .syntax = "key [IFEQ value|IFNE value|IFDEQ digest|IFDNE digest]",
     .summary = "Deletes a key if its string passes a test."},
    {.name = "delifeq", .run = DelIfEq, .arity = 3,
     .keys = KeyAt(1, use::kDelete | Access::kCompare), .flags = kWrite | kFast,
     .acl = Acl::kString, .syntax = "key value", .summary = "Valkey's form of DELEX with IFEQ."},
    {.name = "digest", .run = Digest, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kFast, .acl = Acl::kString,
     .syntax = "key", .summary = "Gives a string's XXH3 hash, for IFDEQ and IFDNE."},
    {.name = "strlen", .run = StrLen, .arity = 2, .keys = KeyAt(1, use::kInspect),
     .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kString,
     .syntax = "key", .summary = "Tells how many bytes a string has."},
    {.name = "getrange", .run = GetRange, .arity = 4, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kString,
     .syntax = "key start end", .summary = "Gives the bytes of a string between two offsets."},
    {.name = "substr", .run = GetRange, .arity = 4, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kString,
     .syntax = "key start end", .summary = "An old name of GETRANGE."},
    {.name = "append", .run = Append, .arity = 3, .keys = KeyAt(1, use::kInsert),
     .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kString,
     .syntax = "key value", .summary = "Adds bytes to the end of a string."},
    {.name = "setrange", .run = SetRange, .arity = 4, .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kString,
     .syntax = "key offset value",
     .summary = "Writes bytes into a string at an offset, filling any gap with zeros."},
};
// clang-format on

}  // namespace
}  // namespace string_commands

std::span<const Command> StringCommands() { return string_commands::kRows; }

}  // namespace ebb
