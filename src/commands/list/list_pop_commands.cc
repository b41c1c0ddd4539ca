// The commands that take from an end of a list. Each blocking form is journalled as a plain one.
#include <algorithm>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "commands/counts.h"
#include "commands/journal_records.h"
#include "commands/list/list_support.h"
#include "commands/multi_pop.h"
#include "dispatch/call.h"
#include "types/list/list.h"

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

Status WaitForSource(Call& call, Nanos timeout) {
  return call.Block({.keys = call.args.subspan(1, 1), .type = Type::kList, .timeout = timeout});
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
    return WaitForSource(call, timeout);
  }
  if (args[1] == args[2]) MoveWithin(call, source, route);
  else EBB_TRY(MoveAcross(call, source, route));

  if (kBlocks && kNamesEnds) call.JournalAs("LMOVE", args[1], args[2], args[3], args[4]);
  else if (kBlocks) call.JournalAs("RPOPLPUSH", args[1], args[2]);
  return {};
}

// How many elements LMOVEM takes, and how they arrive.
struct Portion {
  static Result<Portion> Parse(Args args) {
    Portion portion;
    if (args.empty()) return portion;
    if (args.size() != 3) return Fail(errors::kSyntax);
    const bool exactly = args.Eat("EXACTLY");
    if (!exactly && !args.Eat("COUNT")) return Fail(errors::kSyntax);
    portion.most = EBB_TRY(ParsePopCount(args.Take()));
    portion.least = exactly ? portion.most : 1;
    portion.keeps_order = args.Eat("BULK");
    if (!portion.keeps_order && !args.Eat("OBO")) return Fail(errors::kSyntax);
    return portion;
  }

  size_t least = 1;
  size_t most = 1;
  bool keeps_order = false;
};

// The two writers may be one. It is journalled as a push and a pop, which older servers know.
void MovePortion(Call& call, KeyWriter& source, KeyWriter& target, Route route, Portion portion) {
  const List list(source.entry());
  const size_t count = std::min(portion.most, list.size());
  std::vector<std::string> taken;
  taken.reserve(count);
  list.Walk(list.IndexOf(route.from), count, Opposite(route.from),
            [&](const Element& element) { taken.emplace_back(element.text()); });
  if (portion.keeps_order && route.from == route.to) std::ranges::reverse(taken);
  const std::vector<std::string_view> pushed(taken.begin(), taken.end());
  if (route.to == kLeft) call.reply.BulkArray(std::views::reverse(pushed));
  else call.reply.BulkArray(pushed);

  // A list that moves into itself is never left empty, or a replica would lose its deadline.
  const bool within = &source == &target;
  const ListEnd drop_at = within && count == list.size() ? Opposite(route.to) : route.from;
  const bool drops_first = within && drop_at == route.to;
  const auto drop = [&] {
    EditList(call, source).Drop(drop_at, count);
    call.JournalAs(drop_at == kLeft ? "LPOP" : "RPOP", source.name(), count);
  };
  if (drops_first) drop();
  EditList(call, target).Push(route.to, pushed);
  JournalInPieces(call, {route.to == kLeft ? "LPUSH" : "RPUSH", target.name()}, Args(pushed));
  target.Commit(PushEvent(route.to));
  if (!within) target.CountAs(0);
  if (!drops_first) drop();
  source.Commit(PopEvent(route.from));
  source.CountAs(count);
}

template <bool kBlocks>
Status MoveMany(Call& call) {
  const Args args = call.args;
  const Route route = {EBB_TRY(ParseEnd(args[3])), EBB_TRY(ParseEnd(args[4]))};
  const Nanos timeout = kBlocks ? EBB_TRY(ParseTimeoutSeconds(args[5])) : Nanos();
  const Portion portion = EBB_TRY(Portion::Parse(args.From(kBlocks ? 6 : 5)));

  KeyWriter source = call.Write(1);
  EBB_TRY(source.Expect(Type::kList));
  if (!source.exists() || List(source.entry()).size() < portion.least) {
    if (!kBlocks || !call.may_block()) return call.reply.NullArray();
    return WaitForSource(call, timeout);
  }
  if (args[1] == args[2]) {
    MovePortion(call, source, source, route, portion);
    return {};
  }
  KeyWriter target = call.Write(2);
  EBB_TRY(target.Expect(Type::kList));
  MovePortion(call, source, target, route, portion);
  return {};
}

constexpr KeySpecs kSourceAndTarget = KeyAt(1, use::kReadAndDelete) + KeyAt(2, use::kInsert);

// clang-format off
constexpr Command kRows[] = {
    {.name = "lpop", .run = Pop<kLeft>, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndDelete), .flags = kWrite | kFast | kPeersApply,
     .acl = Acl::kList,
     .syntax = "key [count]",
     .summary = "Takes elements from the left of a list."},
    {.name = "rpop", .run = Pop<kRight>, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndDelete), .flags = kWrite | kFast | kPeersApply,
     .acl = Acl::kList,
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
     .keys = KeysCountedAt(1, use::kReadAndDelete), .flags = kWrite | kPeersApply,
     .acl = Acl::kList,
     .syntax = "numkeys key [key ...] LEFT|RIGHT [COUNT count]",
     .summary = "Takes elements from one end of the first list that has any."},
    {.name = "blmpop", .run = LMPop, .arity = AtLeast(5),
     .keys = KeysCountedAt(2, use::kReadAndDelete), .flags = kWrite | kBlocking, .acl = Acl::kList,
     .syntax = "timeout numkeys key [key ...] LEFT|RIGHT [COUNT count]",
     .summary = "Takes elements from one end of the first list that has any, waiting if none does."},
    {.name = "lmove", .run = Move<true, false>, .arity = 5,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kList,
     .syntax = "source destination LEFT|RIGHT LEFT|RIGHT",
     .summary = "Moves an element from an end of one list to an end of another, and returns it."},
    {.name = "blmove", .run = Move<true, true>, .arity = 6,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom | kBlocking, .acl = Acl::kList,
     .syntax = "source destination LEFT|RIGHT LEFT|RIGHT timeout",
     .summary = "As LMOVE, but waits for the source to have an element."},
    {.name = "lmovem", .run = MoveMany<false>, .arity = AtLeast(5),
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom, .acl = Acl::kList,
     .syntax = "source destination LEFT|RIGHT LEFT|RIGHT [<COUNT count|EXACTLY count> <OBO|BULK>]",
     .summary = "Moves several elements between lists, one by one or keeping their order."},
    {.name = "blmovem", .run = MoveMany<true>, .arity = AtLeast(6),
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom | kBlocking, .acl = Acl::kList,
     .syntax = "source destination LEFT|RIGHT LEFT|RIGHT timeout "
               "[<COUNT count|EXACTLY count> <OBO|BULK>]",
     .summary = "As LMOVEM, but waits for the source to have enough elements."},
    {.name = "rpoplpush", .run = Move<false, false>, .arity = 3,
     .keys = kSourceAndTarget, .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kList,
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
