#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dispatch/call.h"
#include "types/string/common_subsequence.h"

namespace ebb {
namespace lcs_commands {
namespace {

struct LcsOptions {
  bool length_only = false, indexes = false, with_match_length = false;
  int64_t shortest_match = 0;
};

Result<LcsOptions> ParseLcsOptions(Args args) {
  LcsOptions options;
  while (!args.empty()) {
    if (args.Eat("LEN")) options.length_only = true;
    else if (args.Eat("IDX")) options.indexes = true;
    else if (args.Eat("WITHMATCHLEN")) options.with_match_length = true;
    else if (args.Eat("MINMATCHLEN", 1)) options.shortest_match = EBB_TRY(ToInteger(args.Take()));
    else return Fail(errors::kSyntax);
  }
  if (options.length_only && options.indexes) {
    return Fail("ERR If you want both the length and indexes, please just use IDX.");
  }
  return options;
}

void ReplyWithMatches(Reply& reply, std::vector<CommonRun> runs, const LcsOptions& options) {
  std::erase_if(runs, [&](const CommonRun& run) {
    return std::cmp_less(run.length, options.shortest_match);
  });
  reply.Array(runs.size());
  for (const CommonRun& run : runs) {
    reply.Array(options.with_match_length ? 3 : 2);
    for (const size_t start : {run.in_first, run.in_second}) {
      reply.Array(2);
      reply.Integer(static_cast<int64_t>(start));
      reply.Integer(static_cast<int64_t>(start + run.length - 1));
    }
    if (options.with_match_length) reply.Integer(static_cast<int64_t>(run.length));
  }
}

Status Lcs(Call& call) {
  const Result<const Entry*> a = call.Read(1, Type::kString);
  const Result<const Entry*> b = call.Read(2, Type::kString);
  if (!a || !b) return Fail("ERR The specified keys must contain string values");
  const LcsOptions options = EBB_TRY(ParseLcsOptions(call.args.From(3)));
  const std::string_view first = *a == nullptr ? "" : (*a)->value();
  const std::string_view second = *b == nullptr ? "" : (*b)->value();
  // Redis's limit, at four bytes a pair, also bounds the time.
  if (std::cmp_greater((first.size() + 1) * (second.size() + 1),
                       call.config.proto_max_bulk_len / 4)) {
    return Fail("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }

  const std::vector<CommonRun> runs = LongestCommonSubsequence(first, second);
  std::string common;
  for (const CommonRun& run : std::views::reverse(runs))
    common += first.substr(run.in_first, run.length);
  if (options.length_only) return call.reply.Integer(std::ssize(common));
  if (!options.indexes) return call.reply.Bulk(common);
  call.reply.Map(2);
  call.reply.Bulk("matches");
  ReplyWithMatches(call.reply, runs, options);
  call.reply.Bulk("len");
  return call.reply.Integer(std::ssize(common));
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "lcs", .run = Lcs, .arity = AtLeast(3), .keys = KeyRange(1, 2, use::kRead),
     .flags = kReadOnly, .acl = Acl::kString,
     .syntax = "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]",
     .summary = "Gives the longest sequence of bytes that two strings share, in order."},
};
// clang-format on

}  // namespace
}  // namespace lcs_commands

std::span<const Command> LcsCommands() { return lcs_commands::kRows; }

}  // namespace ebb
