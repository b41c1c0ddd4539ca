
#include <cmath>

#include "base/text/format.h"
#include "dispatch/call.h"
#include "types/string/hyperloglog.h"

namespace ebb {
namespace hyperloglog_commands {
namespace {

constexpr Event kPfAdd = {"pfadd", EventClass::kString};
// The bytes change but the registers do not. No class of notification has it.
constexpr Event kReencoded = {"", EventClass()};

HyperLogLogEditor Edit(const Call& call, KeyWriter& key) {
  const bool is_new = !key.exists();
  EntryRef& ref = key.Edit(Type::kString);
  if (is_new) HyperLogLogEditor::Clear(ref);
  return {ref, static_cast<size_t>(call.config.encoding.hll_sparse_max_bytes)};
}

// Merges the keys from the first on, and says whether any was dense.
Result<bool> MergeKeys(Call& call, HllRegisters& registers) {
  bool any_dense = false;
  for (size_t index = 1; index < call.args.size(); ++index) {
    const Entry* entry = EBB_TRY(call.Read(index, Type::kString));
    if (entry == nullptr) continue;
    const HyperLogLog source = EBB_TRY(HyperLogLog::Open(entry->value()));
    EBB_TRY(source.MergeInto(registers));
    any_dense |= source.is_dense();
  }
  return any_dense;
}

Status PfAdd(Call& call) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  bool changed = !key.exists();
  if (key.exists()) EBB_TRY(HyperLogLog::Open(key.entry().value()));

  HyperLogLogEditor editor = Edit(call, key);
  for (const std::string_view element : call.args.From(2)) changed |= EBB_TRY(editor.Add(element));
  if (changed) {
    editor.ForgetCount();
    key.Commit(kPfAdd);
  }
  return call.reply.Integer(changed ? 1 : 0);
}

Status PfCount(Call& call) {
  if (call.args.size() > 2) {
    HllRegisters registers;
    EBB_TRY(MergeKeys(call, registers));
    return call.reply.Integer(static_cast<int64_t>(registers.Estimate()));
  }
  const Entry* entry = EBB_TRY(call.Read(1, Type::kString));
  if (entry == nullptr) return call.reply.Integer(0);
  const HyperLogLog counter = EBB_TRY(HyperLogLog::Open(entry->value()));
  const uint64_t count = EBB_TRY(counter.Count());
  if (!counter.has_cached_count() && !call.may_only_read()) {
    // The cached count is part of the string, so replicas must make it too.
    KeyWriter key = call.Write(1);
    Edit(call, key).CacheCount(count);
    key.Commit(kReencoded);
    call.JournalWords(call.args);
  }
  return call.reply.Integer(static_cast<int64_t>(count));
}

Status PfMerge(Call& call) {
  HllRegisters registers;
  const bool any_dense = EBB_TRY(MergeKeys(call, registers));
  KeyWriter key = call.Write(1);
  HyperLogLogEditor editor = Edit(call, key);
  if (any_dense) editor.AssignDense(registers);
  else editor.Assign(registers);
  editor.ForgetCount();
  key.Commit(kPfAdd);
  return call.reply.Ok();
}

Status PfDebug(Call& call) {
  const auto asks = [&](std::string_view name) { return EqualsIgnoringCase(call.args[1], name); };
  if (asks("SIMD")) return call.reply.Simple("enabled");  // There is no scalar form to switch to.
  KeyWriter key = call.Write(2);
  EBB_TRY(key.Expect(Type::kString));
  if (!key.exists()) return Fail("ERR The specified key does not exist");
  const HyperLogLog counter = EBB_TRY(HyperLogLog::Open(key.entry().value()));
  const bool was_dense = counter.is_dense();

  if (asks("ENCODING")) return call.reply.Simple(was_dense ? "dense" : "sparse");
  if (asks("DECODE")) {
    if (was_dense) return Fail("ERR HLL encoding is not sparse");
    return call.reply.Bulk(counter.DescribeRuns());
  }
  if (!asks("TODENSE") && !asks("GETREG")) {
    return Fail("ERR Unknown PFDEBUG subcommand '{}'", call.args[1]);
  }
  HllRegisters registers;
  EBB_TRY(counter.MergeInto(registers));
  if (!was_dense) {
    Edit(call, key).AssignDense(registers);
    key.Commit(kReencoded);
  }
  if (asks("TODENSE")) return call.reply.Integer(was_dense ? 0 : 1);
  call.reply.Array(registers.ranks.size());
  for (const uint8_t rank : registers.ranks) call.reply.Integer(rank);
  return {};
}

// Counts the same elements in both forms, which must agree and be near the truth.
Status PfSelfTest(Call& call) {
  constexpr uint64_t kMostElements = 100'000;
  constexpr double kTolerance = 0.05;  // Six standard errors.
  Table scratch(call.storage(), Table::Role::kMembers);
  EntryRef sparse = scratch.Find(call.storage().hash("sparse"));
  EntryRef dense = scratch.Find(call.storage().hash("dense"));
  HyperLogLogEditor::Clear(sparse);
  HyperLogLogEditor::Clear(dense);
  const auto count_in = [](const EntryRef& ref) -> Result<uint64_t> {
    return EBB_TRY(HyperLogLog::Open(ref.entry().value())).Count();
  };

  for (uint64_t added = 0, checkpoint = 1; checkpoint <= kMostElements; checkpoint *= 10) {
    for (; added < checkpoint; ++added) {
      EBB_TRY(
          HyperLogLogEditor(sparse, EncodingLimits().hll_sparse_max_bytes).Add(NumberText(added)));
      EBB_TRY(HyperLogLogEditor(dense, 0).Add(NumberText(added)));
    }
    const uint64_t count = EBB_TRY(count_in(dense));
    const double error = std::abs((static_cast<double>(count) / static_cast<double>(added)) - 1);
    if (count != EBB_TRY(count_in(sparse)) || error > kTolerance) {
      return call.FailWith(Format("TESTFAILED {} elements were miscounted", added));
    }
  }
  return call.reply.Ok();
}

constexpr Flags<Access> kReadAndReencode = Access::kRW | Access::kAccess;

// clang-format off
constexpr Command kRows[] = {
    {.name = "pfadd", .run = PfAdd, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kInsert), .flags = kWrite | kDenyOom | kFast | kPeersApply,
     .acl = Acl::kHyperLogLog,
     .syntax = "key [element [element ...]]",
     .summary = "Shows elements to a HyperLogLog, and says whether its estimate may have changed."},
    {.name = "pfcount", .run = PfCount, .arity = AtLeast(2),
     .keys = KeyRange(1, -1, kReadAndReencode),
     .flags = kReadOnly | kMayReplicate | kPeersApply, .acl = Acl::kHyperLogLog,
     .syntax = "key [key ...]",
     .summary = "Estimates how many distinct elements the HyperLogLogs have seen between them."},
    {.name = "pfmerge", .run = PfMerge, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kInsert | Access::kAccess) + KeyRange(2, -1, use::kRead),
     .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kHyperLogLog,
     .syntax = "destkey [sourcekey [sourcekey ...]]",
     .summary = "Adds all that some HyperLogLogs have seen to another."},
    {.name = "pfdebug", .run = PfDebug, .arity = 3,
     .keys = KeyAt(2, kReadAndReencode),
     .flags = kWrite | kDenyOom | kAdmin | kOnlyLooks | kPeersApply,
     .acl = Acl::kHyperLogLog | Acl::kWrite,
     .syntax = "ENCODING|DECODE|TODENSE|GETREG key",
     .summary = "Shows how a HyperLogLog is stored, or makes it dense."},
    {.name = "pfselftest", .run = PfSelfTest, .arity = 1,
     .flags = kAdmin, .acl = Acl::kHyperLogLog,
     .summary = "Checks that sparse and dense HyperLogLogs count alike, and closely."},
};
// clang-format on

}  // namespace
}  // namespace hyperloglog_commands

std::span<const Command> HyperLogLogCommands() { return hyperloglog_commands::kRows; }

}  // namespace ebb
