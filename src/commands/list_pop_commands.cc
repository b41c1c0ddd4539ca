// The commands that take from an end of a list. Each blocking form is journalled as the plain one.
#include <algorithm>
#include <optional>

#include "commands/list_support.h"
#include "commands/multi_pop.h"
#include "engine/call.h"
#include "types/list.h"

namespace ebb {
namespace list_pop_commands {
namespace {

using enum ListEnd;

constexpr Event PopEvent(ListEnd end) {
  return {end == kLeft ? "lpop" : "rpop", EventClass::kList};
}

Result<ListEnd> ParseEnd(std::string_view word) {
  if (EqualsIgnoringCase(word, "LEFT")) return kLeft;
  if (EqualsIgnoringCase(word, "RIGHT")) return kRight;
  return Fail(errors::kSyntax);
}

// Replies with one element, or with an array of up to `most`. Returns how many it took.
size_t PopInto(Call& call, KeyWriter& key, ListEnd end, std::optional<size_t> most) {
  const List list(key.entry());
  const size_t count = std::min(most.value_or(1), list.size());
  if (most) ReplyWithElements(call.reply, list, list.IndexOf(end), count, Opposite(end));
  else call.reply.Bulk((*list.At(end)).text());
  if (count == 0) return 0;
  EditList(call, key).Drop(end, count);
  key.Commit(PopEvent(end));
  key.CountAs(count);
  return count;
}

template <ListEnd kEnd>
Status Pop(Call& call) {
  if (call.args.size() > 3) return Fail(errors::kWrongArity, call.command.name);
  std::optional<size_t> most;
  if (call.args.size() == 3) {
    most = EBB_TRY(ToIntegerIn(call.args[2], 0, INT64_MAX, errors::kNotPositive));
  }
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kList));
  if (!key.exists()) return most ? call.reply.NullArray() : call.reply.Null();
  PopInto(call, key, kEnd, most);
  return {};
}

template <ListEnd kEnd>
size_t PopFromEnd(Call& call, KeyWriter& key, std::optional<size_t> most) {
  return PopInto(call, key, kEnd, most);
}

constexpr PopEnd kLeftEnd = {Type::kList, "LEFT", "LPOP", 1, PopFromEnd<kLeft>};
constexpr PopEnd kRightEnd = {Type::kList, "RIGHT", "RPOP", 1, PopFromEnd<kRight>};

Status BLPop(Call& call) { return BlockingPop(call, kLeftEnd); }
Status BRPop(Call& call) { return BlockingPop(call, kRightEnd); }
Status LMPop(Call& call) { return MultiPop(call, kLeftEnd, kRightEnd); }

struct Route {
  ListEnd from = kRight;
  ListEnd to = kLeft;
};

void MoveWithin(Call& call, KeyWriter& key, Route route) {
  call.reply.Bulk((*List(key.entry()).At(route.from)).text());
  if (route.from != route.to) EditList(call, key).Rotate(route.from);
  key.Announce(PushEvent(route.to));
  key.Commit(PopEvent(route.from));
}

Status MoveAcross(Call& call, KeyWriter& source, Route route) {
  KeyWriter target = call.Write(2);
  EBB_TRY(target.Expect(Type::kList));
  EditList(call, target).Push(route.to, (*List(source.entry()).At(route.from)).text());
  target.Commit(PushEvent(route.to));
  target.CountAs(0);
  PopInto(call, source, route.from, std::nullopt);
  return {};
}

// The ends are named by LMOVE and BLMOVE, and implied by RPOPLPUSH and BRPOPLPUSH.
template <bool kNamesEnds, bool kBlocks>
Status Move(Call& call) {
  const Args args = call.args;
  Route route;
  if (kNamesEnds) route = {EBB_TRY(ParseEnd(args[3])), EBB_TRY(ParseEnd(args[4]))};
  const Nanos timeout = kBlocks ? EBB_TRY(ParseTimeoutSeconds(args.back())) : Nanos();

  KeyWriter source = call.Write(1);
  EBB_TRY(source.Expect(Type::kList));
  if (!source.exists()) {
    if (!kBlocks || !call.may_block()) return call.reply.Null();
    return call.Block({.keys = args.subspan(1, 1), .type = Type::kList, .timeout = timeout});
  }
  if (args[1] == args[2]) MoveWithin(call, source, route);
  else EBB_TRY(MoveAcross(call, source, route));

  if (kBlocks && kNamesEnds) call.JournalAs("LMOVE", args[1], args[2], args[3], args[4]);
  else if (kBlocks) call.JournalAs("RPOPLPUSH", args[1], args[2]);
  return {};
}

constexpr KeySpecs kSourceAndTarget = KeyAt(1, use::kReadAndDelete) + KeyAt(2, use::kInsert);

// clang-format off
constexpr Command kRows[] = {
    {.name = "lpop", .run = Pop<kLeft>, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndDelete), .flags = kWrite | kFast, .acl = Acl::kList,
     .syntax = "key [count]",
     .summary = "Takes elements from the left of a list."},
    {.name = "rpop", .run = Pop<kRight>, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndDelete), .flags = kWrite | kFast, .acl = Acl::kList,
     .syntax = "key [count]",
     .summary = "Takes elements from the right of a list."},
    {.name = "blpop", .run = BLPop, .arity = AtLeast(3),
     .keys = KeyRange(1, -2, use::kReadAndDelete), .flags = kWrite | kBlocking, .acl = Acl::kList,
     .syntax = "key [key ...] timeout",
     .summary = "Takes the leftmost element of the first list that has one, waiting if none does."},
    {.name = "brpop", .run = BRPop, .arity = AtLeast(3),
     .keys = KeyRange(1, -2, use::kReadAndDelete), .flags = kWrite | kBlocking, .acl = Acl::kList,
     .syntax = "key [key ...] timeout",
     .summary = "Takes the rightmost element of the first list that has one, waiting if none does."},
    {.name = "lmpop", .run = LMPop, .arity = AtLeast(4),
     .keys = KeysCountedAt(1, use::kReadAndDelete), .flags = kWrite, .acl = Acl::kList,
     .syntax = "numkeys key [key ...] LEFT|RIGHT [COUNT count]",
     .summary = "Takes elements from one end of the first list that has any."},
    {.name = "blmpop", .run = LMPop, .arity = AtLeast(5),
     .keys = KeysCountedAt(2, use::kReadAndDelete), .flags = kWrite | kBlocking, .acl = Acl::kList,
     .syntax = "timeout numkeys key [key ...] LEFT|RIGHT [COUNT count]",
     .summary = "Takes elements from one end of the first list that has any, waiting if none does."},
    {.name = "lmove", .run = Move<true, false>, .arity = 5,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom, .acl = Acl::kList,
     .syntax = "source destination LEFT|RIGHT LEFT|RIGHT",
     .summary = "Moves an element from an end of one list to an end of another, and returns it."},
    {.name = "blmove", .run = Move<true, true>, .arity = 6,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom | kBlocking, .acl = Acl::kList,
     .syntax = "source destination LEFT|RIGHT LEFT|RIGHT timeout",
     .summary = "As LMOVE, but waits for the source to have an element."},
    {.name = "rpoplpush", .run = Move<false, false>, .arity = 3,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom, .acl = Acl::kList,
     .syntax = "source destination",
     .summary = "Moves an element from the right of one list to the left of another, and returns it."},
    {.name = "brpoplpush", .run = Move<false, true>, .arity = 4,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom | kBlocking, .acl = Acl::kList,
     .syntax = "source destination timeout",
     .summary = "As RPOPLPUSH, but waits for the source to have an element."},
};
// clang-format on

}  // namespace
}  // namespace list_pop_commands

std::span<const Command> ListPopCommands() { return list_pop_commands::kRows; }

}  // namespace ebb
