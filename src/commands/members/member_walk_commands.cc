// Going through a hash, set or sorted set by cursor or at random.
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <span>

#include "commands/counts.h"
#include "commands/members/member_kind.h"
#include "commands/scan_options.h"
#include "types/zset/sorted_set.h"

namespace ebb {
namespace member_walk_commands {
namespace {

// A negative count can ask for a reply of any size from the smallest collection.
constexpr size_t kMostDraws = 10'000'000;
constexpr size_t kMostDrawnBytes = size_t{256} << 20;

template <Type kType>
Status Scan(Call& call) {
  using enum ScanOptions::Of;
  uint64_t cursor = EBB_TRY(ParseCursor(call.args[2]));
  const Members members = EBB_TRY(ReadMembers(call, kType));
  // As in Redis, the options of a missing key go unread.
  const ScanOptions options =
      EBB_TRY(ScanOptions::Parse(members.empty() ? Args() : call.args.From(3),
                                 kType == Type::kHash ? kHash : kOtherCollection));

  absl::InlinedVector<Member, 32> found;
  cursor = members.Scan(cursor, options.count, [&](const Member& member) {
    if (!options.pattern || options.Matches(member.name.text())) found.push_back(member);
  });

  const bool with_values = kType != Type::kSet && !options.no_values;
  call.reply.Array(2);
  call.reply.Bulk(NumberText(cursor));
  call.reply.Array(found.size() * (with_values ? 2 : 1));
  for (const Member& member : found) {
    call.reply.Bulk(member.name.text());
    if (kType == Type::kSortedSet) call.reply.Bulk(NumberText(ScoreOf(member)));
    else if (with_values) call.reply.Bulk(member.value.text());
  }
  return {};
}

struct RandomOptions {
  size_t count = 0;
  bool repeats = false;
  bool with_values = false;
};

Result<RandomOptions> ParseRandomOptions(Args args, Type type) {
  if (type == Type::kSet && args.size() > 1) return Fail(errors::kSyntax);
  const int64_t count = EBB_TRY(ParseSignedCount(args.Take()));
  const bool with_values = args.Eat(type == Type::kHash ? "WITHVALUES" : "WITHSCORES");
  if (!args.empty()) return Fail(errors::kSyntax);
  if (with_values && std::abs(count) > INT64_MAX / 2) return Fail(errors::kOutOfRange);
  return RandomOptions{static_cast<size_t>(std::abs(count)), count < 0, with_values};
}

// Judges by the mean member, which costs less to find than the draws would.
Status CheckDraws(const Members& members, const RandomOptions& options) {
  if (options.count <= members.size()) return {};
  size_t bytes = 0;
  members.ForEach([&](const Member& member) {
    bytes += member.name.text().size() + (options.with_values ? member.value.text().size() : 0);
  });
  if (options.count <= kMostDraws && bytes / members.size() <= kMostDrawnBytes / options.count)
    return {};
  return Fail(
      "ERR value is out of range, a negative count may ask for at most 10000000 members "
      "and 256 MB");
}

Status RandomMembers(Call& call, Type type) {
  Reply& reply = call.reply;
  const bool counted = call.args.size() > 2;
  const RandomOptions options =
      counted ? EBB_TRY(ParseRandomOptions(call.args.From(2), type)) : RandomOptions{.count = 1};
  const Members members = EBB_TRY(ReadMembers(call, type));
  if (members.empty()) return counted ? reply.Array(0) : reply.Null();
  if (options.repeats) EBB_TRY(CheckDraws(members, options));

  const size_t count = options.repeats ? options.count : std::min(options.count, members.size());
  if (counted) reply.Array(options.with_values && !reply.resp3() ? 2 * count : count);
  const auto send = [&](const Member& member) {
    if (options.with_values && reply.resp3()) reply.Array(2);
    reply.Bulk(member.name.text());
    if (!options.with_values) return;
    if (type == Type::kHash) reply.Bulk(member.value.text());
    else reply.Double(ScoreOf(member));
  };
  if (options.repeats) members.Draw(count, call.storage().random, send);
  else members.Sample(count, call.storage().random, send);
  return {};
}

template <const MemberKind& kKind>
constexpr Command ScanRow(std::string_view name, std::string_view syntax,
                          std::string_view summary) {
  return {.name = name,
          .run = Scan<kKind.type>,
          .arity = AtLeast(3),
          .keys = KeyAt(1, use::kRead),
          .flags = kReadOnly,
          .acl = kKind.acl,
          .syntax = syntax,
          .summary = summary};
}

template <const MemberKind& kKind>
constexpr Command RandomRow(std::string_view name, std::string_view syntax,
                            std::string_view summary) {
  return {.name = name,
          .run = [](Call& call) { return RandomMembers(call, kKind.type); },
          .arity = AtLeast(2),
          .keys = KeyAt(1, use::kRead),
          .flags = kReadOnly,
          .acl = kKind.acl,
          .syntax = syntax,
          .summary = summary};
}

constexpr Command kHashRows[] = {
    ScanRow<kHashFields>("hscan", "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
                         "Goes through a hash's fields, a few at a time."),
    RandomRow<kHashFields>("hrandfield", "key [count [WITHVALUES]]",
                           "Picks fields at random. A negative count allows repeats."),
};
constexpr Command kSetRows[] = {
    ScanRow<kSetMembers>("sscan", "key cursor [MATCH pattern] [COUNT count]",
                         "Goes through a set's members, a few at a time."),
    RandomRow<kSetMembers>("srandmember", "key [count]",
                           "Picks members at random. A negative count allows repeats."),
};
constexpr Command kSortedSetRows[] = {
    ScanRow<kSortedSetMembers>("zscan", "key cursor [MATCH pattern] [COUNT count]",
                               "Goes through a sorted set's members and scores, a few at a time."),
    RandomRow<kSortedSetMembers>("zrandmember", "key [count [WITHSCORES]]",
                                 "Picks members at random. A negative count allows repeats."),
};

}  // namespace
}  // namespace member_walk_commands

std::span<const Command> HashWalkCommands() { return member_walk_commands::kHashRows; }
std::span<const Command> SetWalkCommands() { return member_walk_commands::kSetRows; }
std::span<const Command> SortedSetWalkCommands() { return member_walk_commands::kSortedSetRows; }

}  // namespace ebb
