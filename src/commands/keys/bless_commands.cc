// BLESS: single keys that are never evicted.
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "commands/scan_options.h"
#include "dispatch/call.h"

namespace ebb {
namespace bless_commands {
namespace {

constexpr std::string_view kNoEvict = "NO-EVICT";

template <bool kBlessed>
Status SetBlessing(Call& call) {
  if (!EqualsIgnoringCase(call.args[3], kNoEvict)) return Fail(errors::kSyntax);
  KeyWriter key = call.Write(2);
  if (!key.exists()) return Fail(errors::kNoSuchKey);
  const bool changed = key.SetBlessed(kBlessed);
  if (changed) key.Commit(kBlessed ? events::kBless : events::kUnbless);
  return call.reply.Integer(changed ? 1 : 0);
}

Status GetBlessing(Call& call) {
  if (call.db.Inspect(call.key(2)) == nullptr) return Fail(errors::kNoSuchKey);
  const bool is_blessed = call.db.blessings().Has(call.args[2]);
  call.reply.Array(is_blessed ? 1 : 0);
  if (is_blessed) call.reply.Bulk(kNoEvict);
  return {};
}

Status ScanBlessings(Call& call) {
  constexpr int64_t kDefaultCount = 1024;
  uint64_t cursor = EBB_TRY(ParseCursor(call.args[2]));
  Args args = call.args.From(3);
  if (!args.Eat(kNoEvict)) return Fail(errors::kSyntax);
  int64_t count = args.Eat("COUNT", 1) ? EBB_TRY(ToInteger(args.Take())) : kDefaultCount;
  if (!args.empty()) return Fail(errors::kSyntax);
  if (count < 1) {
    return Fail("ERR value is out of range, value must between 1 and 9223372036854775807");
  }

  std::vector<std::string_view> found;
  const Table* names = call.db.blessings().names();
  const auto gather = [&](const Entry& name) {
    --count;
    const Entry* entry = call.db.table().Get(call.storage().hash(name.key()));
    if (!call.db.IsDead(*entry)) found.push_back(name.key());
  };
  // The table shrinks with its names, so empty buckets add little to the work.
  do {
    cursor = names != nullptr ? names->Scan(cursor, gather) : 0;
  } while (cursor != 0 && count > 0);

  call.reply.Array(2);
  call.reply.Bulk(NumberText(cursor));
  call.reply.Array(found.size());
  for (const std::string_view name : found) call.reply.Bulk(name);
  return {};
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "bless", .arity = AtLeast(2), .summary = "Keeps chosen keys from being evicted."},
    {.name = "bless|set", .run = SetBlessing<true>, .arity = 4, .keys = KeyAt(2, use::kUpdate),
     .flags = kWrite | kDenyOom | kFast | kOnlyLooks, .acl = Acl::kDangerous,
     .syntax = "key NO-EVICT", .summary = "Exempts a key from eviction, until it is deleted."},
    {.name = "bless|clear", .run = SetBlessing<false>, .arity = 4, .keys = KeyAt(2, use::kUpdate),
     .flags = kWrite | kFast | kOnlyLooks, .acl = Acl::kDangerous,
     .syntax = "key NO-EVICT", .summary = "Lets a key be evicted again."},
    {.name = "bless|get", .run = GetBlessing, .arity = 3, .keys = KeyAt(2, use::kInspect),
     .flags = kFast | kOnlyLooks, .acl = Acl::kKeyspace,
     .syntax = "key", .summary = "Gives NO-EVICT if a key is blessed, in a list."},
    {.name = "bless|scan", .run = ScanBlessings, .arity = AtLeast(4), .acl = Acl::kKeyspace,
     .syntax = "cursor NO-EVICT [COUNT count]",
     .summary = "Walks the blessed keys of the database, as SCAN walks them all."},
};
// clang-format on

}  // namespace
}  // namespace bless_commands

std::span<const Command> BlessCommands() { return bless_commands::kRows; }

}  // namespace ebb
