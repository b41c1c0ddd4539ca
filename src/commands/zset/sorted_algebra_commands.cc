// Unions, intersections and differences of sorted sets. A plain set takes part with scores of 1.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "base/flat_hash.h"
#include "commands/counts.h"
#include "commands/zset/sorted_sets.h"

namespace ebb {
namespace sorted_algebra_commands {
namespace {

enum class Operation : uint8_t { kUnion, kIntersection, kDifference };
enum class Output : uint8_t { kReply, kStore, kCount };
enum class Merge : uint8_t { kSum, kMin, kMax, kCount };

struct Input {
  size_t size() const { return members.size(); }

  Members members;
  bool has_scores;
  size_t position;  // Among the command's keys.
  double weight = 1;
};

struct Query {
  // What a member of one input brings to its score in the result.
  double Share(const Input& input, const Member& member) const {
    return input.has_scores && merge != Merge::kCount ? input.weight * ScoreOf(member)
                                                      : input.weight;
  }

  absl::InlinedVector<Input, 4> inputs;
  Merge merge = Merge::kSum;
  Record record = Record::kCommand;
  bool with_scores = false;
  size_t limit = SIZE_MAX;
};

// Infinity times zero, and the sum of opposite infinities, count as zero.
double OrZero(double score) { return std::isnan(score) ? 0 : score; }

double Merged(Merge merge, double score, double share) {
  if (merge == Merge::kMin) return std::min(score, share);
  return merge == Merge::kMax ? std::max(score, share) : OrZero(score + share);
}

Result<Merge> ParseMerge(Args& args) {
  if (args.Eat("SUM")) return Merge::kSum;
  if (args.Eat("MIN")) return Merge::kMin;
  if (args.Eat("MAX")) return Merge::kMax;
  if (args.Eat("COUNT")) return Merge::kCount;
  return Fail(errors::kSyntax);
}

Status ParseOptions(Args args, Operation operation, Output output, Query& query) {
  const bool merges = operation != Operation::kDifference && output != Output::kCount;
  while (!args.empty()) {
    if (merges && args.Eat("WEIGHTS", query.inputs.size())) {
      for (Input& input : query.inputs) {
        input.weight = EBB_TRY(ToDouble(args.Take(), "ERR weight value is not a float"));
      }
    } else if (merges && args.Eat("AGGREGATE", 1)) {
      query.merge = EBB_TRY(ParseMerge(args));
      if (query.merge == Merge::kCount) query.record = Record::kResult;  // It came with Redis 8.8.
    } else if (output == Output::kReply && args.Eat("WITHSCORES")) {
      query.with_scores = true;
    } else if (output == Output::kCount && args.Eat("LIMIT", 1)) {
      query.limit = EBB_TRY(ParseCountLimit(args.Take()));
    } else {
      return Fail(errors::kSyntax);
    }
  }
  return {};
}

Status ParseQuery(const Call& call, Operation operation, Output output, Query& query) {
  const size_t first_key = output == Output::kStore ? 3 : 2;
  const int64_t count = EBB_TRY(ToInteger(call.args[first_key - 1]));
  if (count < 1) {
    return Fail("ERR at least 1 input key is needed for '{}' command", call.command.name);
  }
  if (count > std::ssize(call.args.From(first_key))) return Fail(errors::kSyntax);
  const size_t keys_end = first_key + count;
  for (size_t i = first_key; i < keys_end; ++i) {
    const Entry* entry = call.db.Read(call.key(i));
    const bool has_scores = entry == nullptr || entry->type() == Type::kSortedSet;
    if (!has_scores && entry->type() != Type::kSet) return Fail(errors::kWrongType);
    query.inputs.push_back({Members(entry), has_scores, i});
  }
  EBB_TRY(ParseOptions(call.args.From(keys_end), operation, output, query));
  // Smallest first. This is also the order in which Redis adds scores, so sums round alike.
  if (operation != Operation::kDifference) {
    std::ranges::sort(query.inputs, {},
                      [](const Input& input) { return std::pair(input.size(), input.position); });
  }
  return {};
}

// Members of the first input, few enough that their lookups in another can be fetched together.
class Candidates {
 public:
  size_t size() const { return size_; }
  bool full() const { return size_ == kCapacity; }
  const Element& name(size_t index) const { return names_[index]; }
  double score(size_t index) const { return scores_[index]; }

  void Add(const Element& name, double score) {
    names_[size_] = name;
    scores_[size_++] = score;
  }
  void Clear() { size_ = 0; }

  // Keeps those that the input has, or for a difference those that it lacks.
  void Sift(const Query& query, const Input& input, Operation operation) {
    if (const MemberTable* table = input.members.table())
      table->PrefetchAll({names_.data(), size_});
    for (size_t i = 0, count = std::exchange(size_, 0); i < count; ++i) {
      const std::optional<Member> found = input.members.Find(names_[i].text());
      if (found.has_value() == (operation == Operation::kDifference)) continue;
      Add(names_[i],
          found ? Merged(query.merge, scores_[i], query.Share(input, *found)) : scores_[i]);
    }
  }

 private:
  static constexpr size_t kCapacity = 32;

  std::array<Element, kCapacity> names_;
  std::array<double, kCapacity> scores_;
  size_t size_ = 0;
};

// An intersection or a difference: the members of the first input that pass all the others. Gives
// their number, up to the limit.
size_t Filter(const Query& query, Operation operation,
              absl::FunctionRef<void(const Element&, double)> emit) {
  const Input& first = query.inputs.front();
  Candidates batch;
  size_t passed = 0;
  const auto flush = [&] {
    for (size_t i = 1; i < query.inputs.size() && batch.size() > 0; ++i) {
      batch.Sift(query, query.inputs[i], operation);
    }
    for (size_t i = 0; i < batch.size(); ++i) emit(batch.name(i), batch.score(i));
    passed += batch.size();
    batch.Clear();
  };
  uint64_t cursor = 0;
  do {
    cursor = first.members.Scan(cursor, 1, [&](const Member& member) {
      if (passed >= query.limit) return;
      batch.Add(member.name, OrZero(query.Share(first, member)));
      if (batch.full()) flush();
    });
  } while (cursor != 0 && passed < query.limit);
  flush();
  return std::min(passed, query.limit);
}

void Unite(const Query& query, NameKeeper& keep, ScoredNames& members) {
  const size_t fewest = query.inputs.back().size();
  absl::flat_hash_map<std::string_view, size_t> places(fewest);
  members.reserve(fewest);
  for (const Input& input : query.inputs) {
    input.members.ForEach([&](const Member& member) {
      const double share = OrZero(query.Share(input, member));
      const auto [place, is_new] = places.try_emplace(keep(member.name), members.size());
      if (is_new) members.push_back({place->first, share});
      else members[place->second].score = Merged(query.merge, members[place->second].score, share);
    });
  }
}

Status Combine(Call& call, Operation operation, Output output) {
  Query query;
  EBB_TRY(ParseQuery(call, operation, output, query));
  if (output == Output::kCount) {
    const size_t count = Filter(query, operation, [](const Element&, double) {});
    return call.reply.Integer(static_cast<int64_t>(count));
  }

  NameKeeper keep;
  ScoredNames members;
  const auto add = [&](const Element& name, double score) {
    members.push_back({keep(name), score});
  };
  if (operation == Operation::kUnion) Unite(query, keep, members);
  else Filter(query, operation, add);
  if (output == Output::kStore)
    return StoreSortedSet(call, 1, members, call.command.name, query.record);

  SortMembers(members);
  const MemberListReply list(call.reply, members.size(), query.with_scores);
  for (const auto& [name, score] : members) list.Add(name, score);
  return {};
}

template <Operation kOperation, Output kOutput>
Status Combine(Call& call) {
  return Combine(call, kOperation, kOutput);
}

constexpr KeySpecs kInputKeys = KeysCountedAt(1, use::kRead);
constexpr KeySpecs kStoreKeys = KeyAt(1, use::kOverwrite) + KeysCountedAt(2, use::kRead);
constexpr std::string_view kMergeSyntax =
    "numkeys key [key ...] [WEIGHTS weight [weight ...]] "
    "[AGGREGATE <SUM|MIN|MAX|COUNT>] [WITHSCORES]";
constexpr std::string_view kMergeAndStoreSyntax =
    "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] "
    "[AGGREGATE <SUM|MIN|MAX|COUNT>]";

bool AggregatesByCount(Args record) {
  return std::ranges::adjacent_find(record, [](std::string_view option, std::string_view operand) {
           return EqualsIgnoringCase(option, "AGGREGATE") && EqualsIgnoringCase(operand, "COUNT");
         }) != record.end();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "zunion", .run = Combine<Operation::kUnion, Output::kReply>, .arity = AtLeast(3),
     .keys = kInputKeys, .flags = kReadOnly, .acl = Acl::kSortedSet, .syntax = kMergeSyntax,
     .summary = "Gives the members that are in any of several sorted sets."},
    {.name = "zunionstore", .run = Combine<Operation::kUnion, Output::kStore>, .arity = AtLeast(4),
     .keys = kStoreKeys, .flags = kWrite | kDenyOom | kPeersApply,
     .needs_redis = AggregatesByCount, .acl = Acl::kSortedSet,
     .syntax = kMergeAndStoreSyntax, .summary = "Makes a sorted set of what ZUNION would give."},
    {.name = "zinter", .run = Combine<Operation::kIntersection, Output::kReply>,
     .arity = AtLeast(3), .keys = kInputKeys, .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = kMergeSyntax, .summary = "Gives the members that are in all of several sorted sets."},
    {.name = "zinterstore", .run = Combine<Operation::kIntersection, Output::kStore>,
     .arity = AtLeast(4), .keys = kStoreKeys, .flags = kWrite | kDenyOom | kPeersApply,
     .needs_redis = AggregatesByCount, .acl = Acl::kSortedSet,
     .syntax = kMergeAndStoreSyntax, .summary = "Makes a sorted set of what ZINTER would give."},
    {.name = "zintercard", .run = Combine<Operation::kIntersection, Output::kCount>,
     .arity = AtLeast(3), .keys = kInputKeys, .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "numkeys key [key ...] [LIMIT limit]",
     .summary = "Counts the members that are in all of several sorted sets."},
    {.name = "zdiff", .run = Combine<Operation::kDifference, Output::kReply>, .arity = AtLeast(3),
     .keys = kInputKeys, .flags = kReadOnly, .acl = Acl::kSortedSet,
     .syntax = "numkeys key [key ...] [WITHSCORES]",
     .summary = "Gives the members of a sorted set that are in none of the others."},
    {.name = "zdiffstore", .run = Combine<Operation::kDifference, Output::kStore>,
     .arity = AtLeast(4), .keys = kStoreKeys, .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kSortedSet,
     .syntax = "destination numkeys key [key ...]",
     .summary = "Makes a sorted set of what ZDIFF would give."},
};
// clang-format on

}  // namespace
}  // namespace sorted_algebra_commands

std::span<const Command> SortedAlgebraCommands() { return sorted_algebra_commands::kRows; }

}  // namespace ebb
