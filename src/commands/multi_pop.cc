#include "commands/multi_pop.h"

#include "commands/counts.h"

namespace ebb {
namespace {

struct Pop {
  size_t first_key;
  size_t key_count;
  const PopEnd& end;
  std::optional<size_t> most{};
  std::optional<Nanos> timeout{};  // With one, it waits if there is nothing to take.
};

Status PopFromFirst(Call& call, const Pop& pop) {
  for (size_t index = pop.first_key; index < pop.first_key + pop.key_count; ++index) {
    KeyWriter key = call.Write(index);
    EBB_TRY(key.Expect(pop.end.type));
    if (!key.exists()) continue;
    call.reply.Array(1 + (pop.most ? 1 : pop.end.element_parts));
    call.reply.Bulk(key.name());
    const size_t count = pop.end.pop(call, key, pop.most);
    if (pop.most) call.JournalAs(pop.end.plain_command, key.name(), count);
    else call.JournalAs(pop.end.plain_command, key.name());
    return {};
  }
  if (!pop.timeout || !call.may_block()) return call.reply.NullArray();
  return call.Block({.keys = call.args.subspan(pop.first_key, pop.key_count),
                     .type = pop.end.type,
                     .timeout = *pop.timeout});
}

}  // namespace

Status BlockingPop(Call& call, const PopEnd& end) {
  const Nanos timeout = EBB_TRY(ParseTimeoutSeconds(call.args.back()));
  return PopFromFirst(
      call, {.first_key = 1, .key_count = call.args.size() - 2, .end = end, .timeout = timeout});
}

Status MultiPop(Call& call, const PopEnd& one_end, const PopEnd& other_end) {
  const bool blocks = call.command.flags.HasAny(kBlocking);
  const size_t first_key = blocks ? 3 : 2;
  const size_t key_count = EBB_TRY(
      ToIntegerIn(call.args[first_key - 1], 1, INT64_MAX, "ERR numkeys should be greater than 0"));
  if (key_count >= call.args.size() - first_key) return Fail(errors::kSyntax);

  Args options = call.args.From(first_key + key_count);
  const bool is_other = options.Eat(other_end.keyword);
  if (!is_other && !options.Eat(one_end.keyword)) return Fail(errors::kSyntax);
  Pop pop{first_key, key_count, is_other ? other_end : one_end, 1};
  if (options.Eat("COUNT", 1)) pop.most = EBB_TRY(ParsePopCount(options.Take()));
  if (!options.empty()) return Fail(errors::kSyntax);
  if (blocks) pop.timeout = EBB_TRY(ParseTimeoutSeconds(call.args[1]));
  return PopFromFirst(call, pop);
}

}  // namespace ebb
