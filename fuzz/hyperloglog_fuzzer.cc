// Any string may be handed to the HyperLogLog commands. It is either refused or stays sound.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "table/table.h"
#include "types/string/hyperloglog.h"

namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

// The input's first byte picks the form, and the rest is the body.
std::string ValueFrom(std::string_view input) {
  const bool dense = input.front() == 0;
  std::string value = "HYLL";
  value += dense ? '\0' : '\1';
  value.resize(16, '\xff');
  value += input.substr(1);
  if (dense) value.resize(16 + (ebb::kHllRegisterCount * 6 / 8), input.back());
  return value;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ebb;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  if (input.empty()) return 0;
  const std::string value = ValueFrom(input);
  const HyperLogLog given = HyperLogLog::Open(value).value();
  HllRegisters before;
  const bool sound = given.MergeInto(before).has_value();
  Require(given.Count().has_value() == sound);
  if (!given.is_dense()) given.DescribeRuns();

  static Storage storage(1);
  Table table(storage, Table::Role::kKeys);
  EntryRef ref = table.Find(storage.hash("key"));
  ref.Assign(Type::kString, value, kNever);
  const Result<bool> added = HyperLogLogEditor(ref, 64).Add(input);
  const bool raised = added.value_or(false);
  Require(sound ? added.has_value() : !raised && ref.entry().value() == value);
  if (!sound) return 0;
  HllRegisters after;
  Require(HyperLogLog::Open(ref.entry().value()).value().MergeInto(after).has_value());
  const auto [was, is] = std::ranges::mismatch(before.ranks, after.ranks);
  Require(raised == (was != before.ranks.end()));
  if (raised) Require(*is > *was && std::equal(was + 1, before.ranks.end(), is + 1));
  return 0;
}
