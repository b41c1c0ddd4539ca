// The commands that move members from one sorted set to another. They are journalled as ZADD and
// ZREM, which older servers know.
#include <absl/container/flat_hash_set.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands/counts.h"
#include "commands/members/member_deadlines.h"
#include "commands/zset/sorted_ranges.h"
#include "commands/zset/sorted_sets.h"
#include "types/members/member_edits.h"

namespace ebb {
namespace sorted_move_commands {
namespace {

// A copy of a member, which outlasts changes to its set.
struct Mover {
  static Mover Of(const Member& member) {
    return {std::string(member.name.text()), ScoreOf(member), member.deadline};
  }

  std::string name;
  double score;
  Deadline deadline;
};
using Movers = std::vector<Mover>;

// As with SMOVE, a member brings its deadline along unless the target has it already.
void AddMovers(Call& call, KeyWriter& target, const Movers& movers) {
  EntryRef& ref = target.Edit(Type::kSortedSet);
  SortedSetEditor editor(ref, call.config.encoding);
  ScoredNames members;
  for (const Mover& mover : movers) members.push_back({mover.name, mover.score});
  JournalMembers(call, target.name(), members);
  for (const auto& [name, score, deadline] : movers) {
    if (editor.Put(name, score).kind != ScoreChange::Kind::kAdded || deadline == kNever) continue;
    SetMemberDeadline(ref, name, deadline);
    call.JournalAs(kSortedSetMembers.deadline_command, target.name(), deadline,
                   kSortedSetMembers.keyword, 1, name);
  }
  target.Commit(kZAdd);
  target.CountAs(0);
}

void RemoveMovers(Call& call, KeyWriter& source, const Movers& movers) {
  NameList names;
  for (const Mover& mover : movers)
    EraseMember(source.Edit(Type::kSortedSet), names.emplace_back(mover.name));
  JournalInPieces(call, {kSortedSetMembers.remove_command, source.name()}, Args(names));
  source.Commit(kSortedSetMembers.removed);
  source.CountAs(names.size());
}

using Chooser = absl::FunctionRef<Movers(const SortedSet& source, const Members& target)>;

// With a `timeout`, it waits for a source that is missing.
Status MoveChosen(Call& call, std::optional<Nanos> timeout, Chooser choose) {
  KeyWriter source = call.Write(1);
  EBB_TRY(source.Expect(Type::kSortedSet));
  if (call.args[1] == call.args[2]) return call.reply.NullArray();
  if (!source.exists()) {
    if (!timeout || !call.may_block()) return call.reply.NullArray();
    return call.Block(
        {.keys = call.args.subspan(1, 1), .type = Type::kSortedSet, .timeout = *timeout});
  }
  KeyWriter target = call.Write(2);
  EBB_TRY(target.Expect(Type::kSortedSet));
  const Movers movers = choose(SortedSet(&source.entry()), MembersOf(target));
  if (movers.empty()) return call.reply.NullArray();

  AddMovers(call, target, movers);
  RemoveMovers(call, source, movers);
  call.reply.Array(movers.size());
  for (const Mover& mover : movers) {
    call.reply.Array(2);
    call.reply.Bulk(mover.name);
    call.reply.Double(mover.score);
  }
  return {};
}

template <bool kBlocks>
Status ZMove(Call& call) {
  Args args = call.args.From(3);
  Direction direction = Direction::kAscending;
  std::optional<ScoreRange> scores;
  if (!kBlocks && args.Eat("BYSCORE", 2)) {
    const std::string_view min = args.Take();
    scores = EBB_TRY(ScoreRange::Parse(min, args.Take()));
  } else if (args.Eat("MAX")) {
    direction = Direction::kDescending;
  } else if (!args.Eat("MIN")) {
    return Fail(errors::kSyntax);
  }
  std::optional<Nanos> timeout;
  if (kBlocks) timeout = EBB_TRY(ParseTimeoutSeconds(args.Take()));
  size_t most = scores ? SIZE_MAX : 1;
  if (args.Eat("COUNT", 1)) {
    if (kBlocks) most = EBB_TRY(ParsePopCount(args.Take()));
    else most = EBB_TRY(ToIntegerIn(args.Take(), 0, INT64_MAX, errors::kNotPositive));
  }
  if (!args.empty()) return Fail(errors::kSyntax);

  return MoveChosen(call, timeout, [&](const SortedSet& source, const Members& /*target*/) {
    const RankRange ranks = scores ? scores->In(source) : RankRange{0, source.size()};
    Movers movers;
    source.Visit(Leading(ranks, direction, most), direction, [&](const Member& member) {
      movers.push_back(Mover::Of(member));
      return true;
    });
    return movers;
  });
}

Status ZMoveMember(Call& call) {
  bool only_new = false;
  bool only_existing = false;
  Args names;
  for (Args args = call.args.From(3); !args.empty();) {
    if (args.Eat("NX")) only_new = true;
    else if (args.Eat("XX")) only_existing = true;
    else if (names.empty() && args.Eat("MEMBERS"))
      names = EBB_TRY(TakeNames(args, kSortedSetMembers));
    else return Fail(errors::kSyntax);
  }
  if (names.empty()) return Fail(errors::kMissingList, "MEMBERS");
  if (only_new && only_existing) return Fail(errors::kBothNxAndXx);

  return MoveChosen(call, std::nullopt, [&](const SortedSet& source, const Members& target) {
    Movers movers;
    absl::flat_hash_set<std::string_view> seen;
    for (const std::string_view name : names) {
      const std::optional<Member> member = source.Find(name);
      if (!member || (target.Contains(name) ? only_new : only_existing)) continue;
      if (seen.insert(name).second) movers.push_back(Mover::Of(*member));
    }
    return movers;
  });
}

constexpr KeySpecs kSourceAndTarget = KeyAt(1, use::kReadAndDelete) + KeyAt(2, use::kUpdate);

// clang-format off
constexpr Command kRows[] = {
    {.name = "zmove", .run = ZMove<false>, .arity = AtLeast(4), .keys = kSourceAndTarget,
     .flags = kWrite | kDenyOom, .acl = Acl::kSortedSet,
     .syntax = "source destination <MIN|MAX|BYSCORE min max> [COUNT count]",
     .summary = "Moves the members at one end, or between two scores, to another sorted set."},
    {.name = "bzmove", .run = ZMove<true>, .arity = AtLeast(5), .keys = kSourceAndTarget,
     .flags = kWrite | kDenyOom | kBlocking, .acl = Acl::kSortedSet,
     .syntax = "source destination <MIN|MAX> timeout [COUNT count]",
     .summary = "As ZMOVE, but waits for the source to have a member."},
    {.name = "zmovemember", .run = ZMoveMember, .arity = AtLeast(6), .keys = kSourceAndTarget,
     .flags = kWrite | kDenyOom, .acl = Acl::kSortedSet,
     .syntax = "source destination [NX|XX] MEMBERS nummembers member [member ...]",
     .summary = "Moves the named members, with their scores, to another sorted set."},
};
// clang-format on

}  // namespace
}  // namespace sorted_move_commands

std::span<const Command> SortedMoveCommands() { return sorted_move_commands::kRows; }

}  // namespace ebb
