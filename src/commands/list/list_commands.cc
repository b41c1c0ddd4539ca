// The list commands that do not pop. The rest are in list_pop_commands.cc.
#include <algorithm>
#include <optional>

#include "commands/counts.h"
#include "commands/list/list_support.h"
#include "commands/stretch.h"
#include "dispatch/call.h"
#include "types/list/list.h"

namespace ebb {
namespace list_commands {
namespace {

using enum ListEnd;

constexpr Event kLInsert = {"linsert", EventClass::kList};
constexpr Event kLSet = {"lset", EventClass::kList};
constexpr Event kLRem = {"lrem", EventClass::kList};
constexpr Event kLTrim = {"ltrim", EventClass::kList};

// A number whose sign says which end to work from.
struct Directed {
  ListEnd from = kLeft;
  uint64_t magnitude = 0;
};

Result<Directed> ParseDirected(std::string_view word) {
  const int64_t number = EBB_TRY(ParseSignedCount(word));
  return Directed{number < 0 ? kRight : kLeft, static_cast<uint64_t>(std::abs(number))};
}

// A negative index counts from the right.
std::optional<size_t> ResolveIndex(int64_t index, size_t size) {
  const size_t resolved = static_cast<size_t>(index) + (index < 0 ? size : 0);
  return resolved < size ? std::optional(resolved) : std::nullopt;
}

template <ListEnd kEnd, bool kOnlyExisting>
Status Push(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kList));
  if (kOnlyExisting && !key.exists()) return call.reply.Integer(0);
  ListEditor list = EditList(call, key);
  list.Push(kEnd, call.args.From(2));
  const size_t size = list.size();
  key.Commit(PushEvent(kEnd));
  key.CountAs(call.args.size() - 2);
  return call.reply.Integer(static_cast<int64_t>(size));
}

Status LLen(Call& call) {
  const Entry* entry = EBB_TRY(call.Read(1, Type::kList));
  return call.reply.Integer(entry == nullptr ? 0 : static_cast<int64_t>(List(*entry).size()));
}

Status LIndex(Call& call) {
  const Entry* entry = EBB_TRY(call.Read(1, Type::kList));
  if (entry == nullptr) return call.reply.Null();
  const List list(*entry);
  const auto index = ResolveIndex(EBB_TRY(ToInteger(call.args[2])), list.size());
  return index ? call.reply.Bulk((*list.At(*index)).text()) : call.reply.Null();
}

Status LRange(Call& call) {
  const int64_t start = EBB_TRY(ToInteger(call.args[2]));
  const int64_t stop = EBB_TRY(ToInteger(call.args[3]));
  const Entry* entry = EBB_TRY(call.Read(1, Type::kList));
  if (entry == nullptr) return call.reply.Array(0);
  const List list(*entry);
  const Stretch stretch = ResolveStretch(start, stop, list.size());
  return ReplyWithElements(call.reply, list, stretch.first, stretch.count, kRight);
}

// What LPOS looks for.
struct Search {
  Directed rank = {kLeft, 1};
  std::optional<uint64_t> count;  // In these two, 0 means no limit.
  uint64_t longest_walk = 0;
};

Result<Search> ParseSearch(Args options) {
  Search search;
  while (!options.empty()) {
    if (options.Eat("RANK", 1)) {
      search.rank = EBB_TRY(ParseDirected(options.Take()));
      if (search.rank.magnitude == 0) {
        return Fail(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... "
            "or use negative to start from the end of the list");
      }
    } else if (options.Eat("COUNT", 1)) {
      search.count =
          EBB_TRY(ToIntegerIn(options.Take(), 0, INT64_MAX, "ERR COUNT can't be negative"));
    } else if (options.Eat("MAXLEN", 1)) {
      search.longest_walk =
          EBB_TRY(ToIntegerIn(options.Take(), 0, INT64_MAX, "ERR MAXLEN can't be negative"));
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return search;
}

// Replies with each index that the search finds, and returns how many it did.
size_t ReplyWithMatches(Reply& reply, const List& list, std::string_view element,
                        const Search& search) {
  const uint64_t wanted = search.count.value_or(1);
  uint64_t to_skip = search.rank.magnitude - 1;
  size_t found = 0;
  const size_t walk = search.longest_walk == 0 ? SIZE_MAX : search.longest_walk;
  list.Find(element, search.rank.from, walk, [&](size_t index) {
    if (to_skip > 0) {
      --to_skip;
      return true;
    }
    reply.Integer(static_cast<int64_t>(index));
    return ++found != wanted;
  });
  return found;
}

Status LPos(Call& call) {
  const Search search = EBB_TRY(ParseSearch(call.args.From(3)));
  const Entry* entry = EBB_TRY(call.Read(1, Type::kList));
  const Reply::Mark mark = search.count ? call.reply.BeginUncounted() : 0;
  const size_t found =
      entry == nullptr ? 0 : ReplyWithMatches(call.reply, List(*entry), call.args[2], search);
  if (search.count) return call.reply.EndUncounted(mark, Aggregate::kArray, found);
  return found == 0 ? call.reply.Null() : Replied();
}

Status LSet(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kList));
  if (!key.exists()) return Fail(errors::kNoSuchKey);
  const auto index = ResolveIndex(EBB_TRY(ToInteger(call.args[2])), List(key.entry()).size());
  if (!index) return Fail("ERR index out of range");
  EditList(call, key).Set(*index, call.args[3]);
  key.Commit(kLSet);
  return call.reply.Ok();
}

Status LInsert(Call& call) {
  const bool after = EqualsIgnoringCase(call.args[2], "AFTER");
  if (!after && !EqualsIgnoringCase(call.args[2], "BEFORE")) return Fail(errors::kSyntax);
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kList));
  if (!key.exists()) return call.reply.Integer(0);

  std::optional<size_t> pivot;
  List(key.entry()).Find(call.args[3], kLeft, SIZE_MAX, [&](size_t index) {
    pivot = index;
    return false;
  });
  if (!pivot) return call.reply.Integer(-1);
  ListEditor list = EditList(call, key);
  list.Insert(*pivot + (after ? 1 : 0), call.args[4]);
  const size_t size = list.size();
  key.Commit(kLInsert);
  return call.reply.Integer(static_cast<int64_t>(size));
}

Status LRem(Call& call) {
  // Redis 7.0 also takes the one count that has no opposite.
  const bool is_least = call.replaying() && ParseInt(call.args[2]) == INT64_MIN;
  const Directed count = is_least ? Directed{.from = ListEnd::kRight, .magnitude = SIZE_MAX}
                                  : EBB_TRY(ParseDirected(call.args[2]));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kList));
  if (!key.exists()) return call.reply.Integer(0);
  const size_t most = count.magnitude == 0 ? SIZE_MAX : count.magnitude;
  const size_t removed = EditList(call, key).Remove(call.args[3], count.from, most);
  if (removed == 0) return call.reply.Integer(0);
  key.Commit(kLRem);
  key.CountAs(removed);
  return call.reply.Integer(static_cast<int64_t>(removed));
}

Status LTrim(Call& call) {
  const int64_t start = EBB_TRY(ToInteger(call.args[2]));
  const int64_t stop = EBB_TRY(ToInteger(call.args[3]));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kList));
  if (!key.exists()) return call.reply.Ok();
  ListEditor list = EditList(call, key);
  const Stretch kept = ResolveStretch(start, stop, list.size());
  list.Drop(kRight, list.size() - kept.first - kept.count);
  list.Drop(kLeft, kept.first);
  key.Commit(kLTrim);
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "lpush", .run = Push<kLeft, false>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kInsert), .flags = kWrite | kDenyOom | kFast | kPeersApply,
     .acl = Acl::kList,
     .syntax = "key element [element ...]",
     .summary = "Adds elements at the left of a list, making the list if need be."},
    {.name = "rpush", .run = Push<kRight, false>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kInsert), .flags = kWrite | kDenyOom | kFast | kPeersApply,
     .acl = Acl::kList,
     .syntax = "key element [element ...]",
     .summary = "Adds elements at the right of a list, making the list if need be."},
    {.name = "lpushx", .run = Push<kLeft, true>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kInsert), .flags = kWrite | kDenyOom | kFast | kPeersApply,
     .acl = Acl::kList,
     .syntax = "key element [element ...]",
     .summary = "Adds elements at the left of a list that already exists."},
    {.name = "rpushx", .run = Push<kRight, true>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kInsert), .flags = kWrite | kDenyOom | kFast | kPeersApply,
     .acl = Acl::kList,
     .syntax = "key element [element ...]",
     .summary = "Adds elements at the right of a list that already exists."},
    {.name = "llen", .run = LLen, .arity = 2,
     .keys = KeyAt(1, use::kInspect), .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kList,
     .syntax = "key",
     .summary = "Counts the elements of a list."},
    {.name = "lindex", .run = LIndex, .arity = 3,
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kList,
     .syntax = "key index",
     .summary = "Reads the element at an index. A negative one counts from the right."},
    {.name = "lrange", .run = LRange, .arity = 4,
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kList,
     .syntax = "key start stop",
     .summary = "Reads the elements from one index to another, both included."},
    {.name = "lpos", .run = LPos, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kList,
     .syntax = "key element [RANK rank] [COUNT num-matches] [MAXLEN len]",
     .summary = "Finds where in a list an element occurs."},
    {.name = "lset", .run = LSet, .arity = 4,
     .keys = KeyAt(1, use::kUpdate), .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kList,
     .syntax = "key index element",
     .summary = "Replaces the element at an index."},
    {.name = "linsert", .run = LInsert, .arity = 5,
     .keys = KeyAt(1, use::kInsert), .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kList,
     .syntax = "key BEFORE|AFTER pivot element",
     .summary = "Adds an element beside the first one that equals the pivot."},
    {.name = "lrem", .run = LRem, .arity = 4,
     .keys = KeyAt(1, use::kDelete), .flags = kWrite | kPeersApply, .acl = Acl::kList,
     .syntax = "key count element",
     .summary = "Removes equal elements: so many from the left, from the right if negative, or all if 0."},
    {.name = "ltrim", .run = LTrim, .arity = 4,
     .keys = KeyAt(1, use::kDelete), .flags = kWrite | kPeersApply, .acl = Acl::kList,
     .syntax = "key start stop",
     .summary = "Keeps only the elements from one index to another, both included."},
};
// clang-format on

}  // namespace
}  // namespace list_commands

std::span<const Command> ListCommands() { return list_commands::kRows; }

}  // namespace ebb
