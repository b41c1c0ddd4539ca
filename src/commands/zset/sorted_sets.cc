#include "commands/zset/sorted_sets.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace ebb {
namespace {

constexpr Event kIncrement = {"zincr", EventClass::kSortedSet};

}  // namespace

std::string_view NameKeeper::Copy(std::string_view digits) {
  char* copy = static_cast<char*>(digits_.allocate(digits.size(), 1));
  return {copy, CopyBytes(copy, digits)};
}

Status ReplyWithRange(Reply& reply, const SortedSet& set, RankRange ranks, Direction direction,
                      bool with_scores) {
  const MemberListReply list(reply, ranks.size(), with_scores);
  set.Visit(ranks, direction, [&](const Member& member) {
    list.Add(member.name.text(), ScoreOf(member));
    return true;
  });
  return {};
}

Status AddToSortedSet(Call& call, std::span<const ScoredName> members, ScoreRule rule,
                      bool count_updates, Record record) {
  using Kind = ScoreChange::Kind;
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kSortedSet));
  SortedSetEditor set(key.Edit(Type::kSortedSet), call.config.encoding);
  if (members.size() > 1) set.Expect(members.size());

  int64_t added = 0;
  int64_t updated = 0;
  ScoreChange last{};
  for (const auto& [name, score] : members) {
    last = set.Put(name, score, rule);
    if (last.kind == Kind::kAdded) ++added;
    if (last.kind == Kind::kUpdated) ++updated;
    if (record == Record::kResult && (last.kind == Kind::kAdded || last.kind == Kind::kUpdated))
      call.JournalAs("ZADD", key.name(), last.score, name);
  }
  if (added + updated > 0) {
    key.Commit(rule.increment ? kIncrement : kZAdd);
    key.CountAs(added + updated);
  }

  if (!rule.increment) return call.reply.Integer(count_updates ? added + updated : added);
  if (last.kind == Kind::kNotANumber) return Fail("ERR resulting score is not a number (NaN)");
  return last.kind == Kind::kForbidden ? call.reply.Null() : call.reply.Double(last.score);
}

void JournalMembers(Call& call, std::string_view key, std::span<const ScoredName> members) {
  if (!call.journalling()) return;
  std::vector<NumberText> scores;
  scores.reserve(members.size());  // So that they never move.
  std::vector<std::string_view> words;
  for (const auto& [name, score] : members) {
    words.push_back(scores.emplace_back(score));
    words.push_back(name);
  }
  JournalInPieces(call, {"ZADD", key}, Args(words));
}

Status StoreSortedSet(Call& call, size_t index, std::span<ScoredName> members,
                      std::string_view event, Record record) {
  KeyWriter key = call.Write(index);
  if (record == Record::kResult || RecordForNumbersIn(call.args.From(2)) == Record::kResult) {
    if (key.exists()) call.JournalAs("DEL", key.name());
    JournalMembers(call, key.name(), members);
    if (!members.empty()) JournalBlessing(call, key.name());
  }
  if (!members.empty()) {
    SortMembers(members);
    AssignSortedSet(key.Overwrite(), members, call.config.encoding);
    key.Commit({event, EventClass::kSortedSet});
  } else if (key.exists()) {
    key.Erase();
  }
  return call.reply.Integer(std::ssize(members));
}

void SortMembers(std::span<ScoredName> members) {
  if (!std::ranges::is_sorted(members, std::less())) std::ranges::sort(members, std::less());
}

}  // namespace ebb
