#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "commands/members/member_deadlines.h"
#include "commands/members/member_options.h"
#include "keyspace/keyspace.h"
#include "types/members/hash.h"
#include "types/members/member_edits.h"

namespace ebb {
namespace hash_commands {
namespace {

constexpr Event kHIncrBy = {"hincrby", EventClass::kHash};
constexpr Event kHIncrByFloat = {"hincrbyfloat", EventClass::kHash};

Replied ReplyWithField(Reply& reply, const std::optional<Member>& field) {
  return field ? reply.Bulk(field->value.text()) : reply.Null();
}

Status HGet(Call& call) {
  const MemberLookup hash = EBB_TRY(MemberLookup::Read(call, Type::kHash));
  return ReplyWithField(call.reply, hash.Find(call.args[2]));
}

Status HMGet(Call& call) {
  const MemberLookup hash = EBB_TRY(MemberLookup::Read(call, Type::kHash));
  const Args names = call.args.From(2);
  call.reply.Array(names.size());
  for (const std::string_view name : names) ReplyWithField(call.reply, hash.Find(name));
  return {};
}

Status HStrLen(Call& call) {
  const std::optional<Member> field =
      EBB_TRY(MemberLookup::Read(call, Type::kHash)).Find(call.args[2]);
  return call.reply.Integer(field ? std::ssize(field->value.text()) : 0);
}

template <bool kNames, bool kValues>
Status HList(Call& call) {
  const Members hash = EBB_TRY(ReadMembers(call, Type::kHash));
  Reply& reply = call.reply;
  reply.Begin(kNames && kValues ? Aggregate::kMap : Aggregate::kArray, hash.size());
  hash.ForEach([&](const Member& field) {
    if (kNames) reply.Bulk(field.name.text());
    if (kValues) reply.Bulk(field.value.text());
  });
  return {};
}

NameList NamesIn(Args pairs) {
  NameList names;
  for (size_t i = 0; i < pairs.size(); i += 2) names.push_back(pairs[i]);
  return names;
}

// With no deadline given, each field keeps its own. Returns how many are new.
int64_t AssignFields(const Call& call, KeyWriter& key, Args pairs,
                     std::optional<Deadline> deadline) {
  EntryRef& hash = key.Edit(Type::kHash);
  ExpectFields(hash, pairs.size() / 2, call.config.encoding);
  int64_t added = 0;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    FieldSlot field(hash, pairs[i]);
    if (!field.exists()) ++added;
    field.Assign(pairs[i + 1], deadline ? *deadline : field.deadline(), call.config.encoding);
  }
  return added;
}

template <bool kCountsNewFields>
Status HSet(Call& call) {
  const Args pairs = call.args.From(2);
  if (pairs.size() % 2 != 0) return Fail(errors::kWrongArity, call.command.name);
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  const int64_t added = AssignFields(call, key, pairs, kNever);
  key.Commit(kHSet, NamesIn(pairs));
  key.CountAs(pairs.size() / 2);
  return kCountsNewFields ? call.reply.Integer(added) : call.reply.Ok();
}

Status HSetNx(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  FieldSlot field(key.Edit(Type::kHash), call.args[2]);
  if (field.exists()) return call.reply.Integer(0);
  field.Assign(call.args[3], kNever, call.config.encoding);
  key.Commit(kHSet, call.args.subspan(2, 1));
  return call.reply.Integer(1);
}

Status HIncrBy(Call& call) {
  const int64_t increment = EBB_TRY(ToInteger(call.args[3]));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  FieldSlot field(key.Edit(Type::kHash), call.args[2]);
  const std::optional<int64_t> held = field.exists() ? field.value().AsInteger() : 0;
  if (!held) return Fail("ERR hash value is not an integer");
  int64_t sum = 0;
  if (__builtin_add_overflow(*held, increment, &sum)) return Fail(errors::kOverflow);

  field.Assign(NumberText(sum), field.deadline(), call.config.encoding);
  key.Commit(kHIncrBy, call.args.subspan(2, 1));
  return call.reply.Integer(sum);
}

Status HIncrByFloat(Call& call) {
  const std::optional<long double> increment = ParseLongDouble(call.args[3]);
  if (!increment) return Fail(errors::kNotFloat);
  if (std::isinf(*increment)) return Fail("ERR value is NaN or Infinity");
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  const std::string_view name = call.args[2];
  FieldSlot field(key.Edit(Type::kHash), name);
  const std::optional<long double> held =
      field.exists() ? ParseLongDouble(field.value().text()) : 0;
  if (!held) return Fail("ERR hash value is not a float");
  if (!std::isfinite(*held + *increment)) return Fail(errors::kNanOrInfinity);

  const std::string sum = FormatLongDouble(*held + *increment);
  const Deadline deadline = field.deadline();
  field.Assign(sum, deadline, call.config.encoding);
  // Another machine might round the sum differently.
  if (deadline == kNever) call.JournalAs("HSET", key.name(), name, sum);
  else call.JournalAs("HSETEX", key.name(), "KEEPTTL", "FIELDS", 1, name, sum);
  key.Commit(kHIncrByFloat, call.args.subspan(2, 1));
  return call.reply.Bulk(sum);
}

Status HDel(Call& call) { return RemoveMembers(call, kHashFields); }

Status HGetDel(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  const Args names = EBB_TRY(ParseMemberList(call, kHashFields));
  NameList removed;
  call.reply.Array(names.size());
  for (const std::string_view name : names) {
    ReplyWithField(call.reply, MembersOf(key).Find(name));
    if (key.exists() && EraseMember(key.Edit(Type::kHash), name)) removed.push_back(name);
  }
  if (removed.empty()) return {};
  JournalJoined(call, {"HDEL", key.name()}, names);
  key.Commit(kHashFields.removed, removed);
  return {};
}

Status HGetEx(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  const MemberOptions options = EBB_TRY(MemberOptions::ForRead(call, kHashFields));
  DeadlineChange change(call, key, kHashFields, options.deadline);
  call.reply.Array(options.members.size());
  for (const std::string_view name : options.members) {
    ReplyWithField(call.reply, MembersOf(key).Find(name));
    if (options.keyword || options.deadline != kNever) change.Apply(name);
  }
  change.Commit();
  return {};
}

void JournalAssignment(Call& call, const MemberOptions& options) {
  if (!call.journalling()) return;
  const std::string_view key = call.args[1];
  const NumberText count(options.members.size() / 2);
  const NumberText time(options.deadline.unix_ms());
  if (options.keyword) {
    JournalJoined(call, {"HSETEX", key, "KEEPTTL", "FIELDS", count}, options.members);
  } else if (options.deadline != kNever) {
    JournalJoined(call, {"HSETEX", key, "PXAT", time, "FIELDS", count}, options.members);
  } else {
    JournalJoined(call, {"HSET", key}, options.members);
  }
}

Status HSetEx(Call& call) {
  const MemberOptions options = EBB_TRY(MemberOptions::ForWrite(call, kHashFields));
  if (!options.must_exist.value_or(false)) call.db.ReapBeforeRefill(call.key(1), Type::kHash);
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kHash));
  const NameList names = NamesIn(options.members);
  if (!options.Allow(MembersOf(key), Args(names))) return call.reply.Integer(0);

  AssignFields(call, key, options.members,
               options.keyword ? std::nullopt : std::optional(options.deadline));
  key.Announce(kHSet, names);
  if (call.ExpiresAtOnce(options.deadline)) {
    for (const std::string_view name : names) EraseMember(key.Edit(Type::kHash), name);
    JournalJoined(call, {"HDEL", key.name()}, Args(names));
    call.db.keyspace().stats().expired_members += names.size();
    key.Commit(kHashFields.removed, names);
  } else {
    JournalAssignment(call, options);
    if (options.deadline != kNever) key.Commit(kHashFields.given_deadline, names);
  }
  return call.reply.Integer(1);
}

constexpr Flags<CommandFlag> kGrows = kWrite | kDenyOom | kFast;

// clang-format off
constexpr Command kRows[] = {
    {.name = "hget", .run = HGet, .arity = 3, .keys = KeyAt(1, use::kRead), .member_at = 2,
     .flags = kReadOnly | kFast, .acl = Acl::kHash,
     .syntax = "key field", .summary = "Gives a field's value."},
    {.name = "hmget", .run = HMGet, .arity = AtLeast(3), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kHash,
     .syntax = "key field [field ...]", .summary = "Gives the values of several fields."},
    {.name = "hexists", .run = HasMember<Type::kHash>, .arity = 3, .keys = KeyAt(1, use::kInspect),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kHash,
     .syntax = "key field", .summary = "Tells whether a hash has the field."},
    {.name = "hstrlen", .run = HStrLen, .arity = 3, .keys = KeyAt(1, use::kInspect),
     .member_at = 2, .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kHash,
     .syntax = "key field", .summary = "Tells the length of a field's value."},
    {.name = "hlen", .run = CountMembers<Type::kHash>, .arity = 2, .keys = KeyAt(1, use::kInspect),
     .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kHash,
     .syntax = "key", .summary = "Counts a hash's fields."},
    {.name = "hgetall", .run = HList<true, true>, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kHash,
     .syntax = "key", .summary = "Gives every field with its value."},
    {.name = "hkeys", .run = HList<true, false>, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kHash,
     .syntax = "key", .summary = "Gives the name of every field."},
    {.name = "hvals", .run = HList<false, true>, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kHash,
     .syntax = "key", .summary = "Gives the value of every field."},
    {.name = "hset", .run = HSet<true>, .arity = AtLeast(4), .keys = KeyAt(1, use::kUpdate),
     .member_at = 2, .flags = kGrows | kPeersApply, .acl = Acl::kHash,
     .syntax = "key field value [field value ...]",
     .summary = "Sets fields, clearing their deadlines, and counts the new ones."},
    {.name = "hmset", .run = HSet<false>, .arity = AtLeast(4), .keys = KeyAt(1, use::kUpdate),
     .member_at = 2, .flags = kGrows | kPeersApply, .acl = Acl::kHash,
     .syntax = "key field value [field value ...]", .summary = "The same as HSET, but replies OK."},
    {.name = "hsetnx", .run = HSetNx, .arity = 4, .keys = KeyAt(1, use::kInsert), .member_at = 2,
     .flags = kGrows | kPeersApply, .acl = Acl::kHash,
     .syntax = "key field value", .summary = "Sets a field unless it is there."},
    {.name = "hsetex", .run = HSetEx, .arity = AtLeast(6), .keys = KeyAt(1, use::kUpdate),
     .member_at = 6, .flags = kGrows | kPeersApply, .acl = Acl::kHash,
     .syntax = "key [FNX|FXX] [EX seconds|PX milliseconds|EXAT unix-time-seconds|"
               "PXAT unix-time-milliseconds|KEEPTTL] "
               "FIELDS numfields field value [field value ...]",
     .summary = "Sets fields and their deadline, all or none."},
    {.name = "hgetex", .run = HGetEx, .arity = AtLeast(5), .keys = KeyAt(1, use::kReadAndUpdate),
     .member_at = 6, .flags = kWrite | kFast | kPeersApply, .acl = Acl::kHash,
     .syntax = "key [EX seconds|PX milliseconds|EXAT unix-time-seconds|"
               "PXAT unix-time-milliseconds|PERSIST] FIELDS numfields field [field ...]",
     .summary = "Gives fields' values and changes their deadlines."},
    {.name = "hincrby", .run = HIncrBy, .arity = 4, .keys = KeyAt(1, use::kReadAndUpdate),
     .member_at = 2, .flags = kGrows | kPeersApply, .acl = Acl::kHash,
     .syntax = "key field increment", .summary = "Adds an integer to a field."},
    {.name = "hincrbyfloat", .run = HIncrByFloat, .arity = 4, .keys = KeyAt(1, use::kReadAndUpdate),
     .member_at = 2, .flags = kGrows | kPeersApply, .acl = Acl::kHash,
     .syntax = "key field increment", .summary = "Adds a floating-point number to a field."},
    {.name = "hdel", .run = HDel, .arity = AtLeast(3), .keys = KeyAt(1, use::kDelete),
     .member_at = 2, .flags = kWrite | kFast | kPeersApply, .acl = Acl::kHash,
     .syntax = "key field [field ...]", .summary = "Deletes fields. The key goes with the last."},
    {.name = "hgetdel", .run = HGetDel, .arity = AtLeast(5), .keys = KeyAt(1, use::kReadAndDelete),
     .member_at = 4, .flags = kWrite | kFast | kPeersApply, .acl = Acl::kHash,
     .syntax = "key FIELDS numfields field [field ...]",
     .summary = "Gives fields' values and deletes the fields."},
};
// clang-format on

}  // namespace
}  // namespace hash_commands

std::span<const Command> HashCommands() { return hash_commands::kRows; }

}  // namespace ebb
