// The Bloom filter commands. Some of Redis's errors here have no code.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "dispatch/call.h"
#include "types/bloom_filter.h"

namespace ebb {
namespace bloom_commands {
namespace {

using Shape = BloomFilter::Shape;
using Addition = BloomFilter::Addition;

constexpr Event kReserved = {"bf.reserve", EventClass::kModule};
constexpr Event kAdded = {"bf.add", EventClass::kModule};

constexpr const char* kNotFound = "ERR not found";

// What the journal holds was accepted once, and must be again.
size_t MostBytes(const Call& call) {
  return call.config.maxmemory == 0 || call.replaying() ? SIZE_MAX : call.config.maxmemory;
}

Result<const BloomFilter*> ReadFilter(const Call& call) {
  const Entry* entry = EBB_TRY(call.Read(1, Type::kBloomFilter));
  return entry == nullptr ? nullptr : &entry->object<BloomFilter>();
}

Status MakeFilter(Call& call, KeyWriter& key, const Shape& shape) {
  Owned<BloomFilter> filter = BloomFilter::Make(call.storage(), shape, MostBytes(call));
  if (filter == nullptr) return Fail("ERR Insufficient memory to create filter");
  key.Overwrite().Assign(Type::kBloomFilter, std::move(filter), kNever);
  return {};
}

Result<double> ToErrorRate(std::string_view word, const char* if_no_number,
                           const char* if_outside) {
  constexpr double kWorst = 0.25;
  const double rate = EBB_TRY(ToDouble(word, if_no_number));
  if (rate <= 0 || rate >= 1) return Fail(if_outside);
  return std::min(rate, kWorst);
}

Result<Shape> ParseReservation(Args args) {
  Shape shape;
  shape.error_rate =
      EBB_TRY(ToErrorRate(args.Take(), "ERR bad error rate",
                          "ERR error rate must be in the range (0.000000, 1.000000)"));
  EBB_TRY(ToInteger(args.front(), "ERR bad capacity"));
  shape.capacity = EBB_TRY(ToIntegerIn(args.Take(), 1, Shape::kMostCapacity,
                                       "ERR capacity must be in the range [1, 1073741824]"));
  bool fixed = false;
  std::optional<int64_t> expansion;
  while (!args.empty()) {
    if (args.Eat("NONSCALING")) fixed = true;
    else if (!args.Eat("EXPANSION")) return Fail(errors::kSyntax);
    else if (args.empty()) return Fail("ERR no expansion");
    else expansion = EBB_TRY(ToInteger(args.Take(), "ERR bad expansion"));
  }
  shape.expansion = expansion.value_or(fixed ? 0 : shape.expansion);
  if (fixed && shape.expansion != 0) return Fail("Nonscaling filters cannot expand");
  if (shape.expansion < 0 || shape.expansion > Shape::kMostExpansion) {
    return Fail("ERR expansion must be in the range [0, 32768]");
  }
  return shape;
}

Status Reserve(Call& call) {
  const Shape shape = EBB_TRY(ParseReservation(call.args.From(2)));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kBloomFilter));
  if (key.exists()) return Fail("ERR item exists");
  EBB_TRY(MakeFilter(call, key, shape));
  key.Commit(kReserved);
  return call.reply.Ok();
}

struct Insertion {
  Args items;  // The end of the command.
  std::optional<Shape> shape_if_missing = Shape();
  bool as_array = true;
};

// Null if the item is in the filter now.
const char* RefusalFor(Addition addition) {
  if (addition == Addition::kFull) return "ERR non scaling filter is full";
  return addition == Addition::kTooLarge ? "ERR problem inserting into filter" : nullptr;
}

// An array ends with an error at the first item that finds no room.
Status InsertItems(Call& call, const Insertion& insertion) {
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kBloomFilter));
  if (!key.exists()) {
    if (!insertion.shape_if_missing) return Fail(kNotFound);
    EBB_TRY(MakeFilter(call, key, *insertion.shape_if_missing));
  }
  auto& filter = key.Edit(Type::kBloomFilter).entry().object<BloomFilter>();
  const int64_t old_count = filter.count();
  const size_t most_bytes = MostBytes(call);

  const Reply::Mark mark = insertion.as_array ? call.reply.BeginUncounted() : 0;
  size_t taken = 0;
  const char* refusal = nullptr;
  for (const std::string_view item : insertion.items) {
    const Addition addition = filter.Add(item, most_bytes);
    refusal = RefusalFor(addition);
    if (refusal != nullptr) break;
    call.reply.Bool(addition == Addition::kAdded);
    ++taken;
  }
  if (filter.count() > old_count) {
    call.JournalWords(call.args.first(call.args.size() - insertion.items.size() + taken));
    key.Commit(kAdded);
  }
  if (!insertion.as_array) return refusal != nullptr ? Fail(refusal) : Status();
  if (refusal != nullptr) call.reply.Error(refusal);
  return call.reply.EndUncounted(mark, Aggregate::kArray, taken + (refusal != nullptr ? 1 : 0));
}

template <bool kMany>
Status Add(Call& call) {
  return InsertItems(call, {.items = call.args.From(2), .as_array = kMany});
}

Status Insert(Call& call) {
  Shape shape;
  bool fixed = false;
  bool may_make = true;
  Args args = call.args.From(2);
  while (!args.Eat("ITEMS", 1)) {
    if (args.size() < 2) return Fail(errors::kWrongArity, call.command.name);
    if (args.Eat("ERROR")) {
      shape.error_rate = EBB_TRY(ToErrorRate(args.Take(), "Bad error rate", "Bad error rate"));
    } else if (args.Eat("CAPACITY")) {
      shape.capacity = EBB_TRY(ToIntegerIn(args.Take(), 1, Shape::kMostCapacity, "Bad capacity"));
    } else if (args.Eat("EXPANSION")) {
      shape.expansion =
          EBB_TRY(ToIntegerIn(args.Take(), 0, Shape::kMostExpansion, "Bad expansion"));
    } else if (args.Eat("NONSCALING")) {
      fixed = true;
    } else if (args.Eat("NOCREATE")) {
      may_make = false;
    } else {
      return Fail("Unknown argument received");
    }
  }
  if (fixed) shape.expansion = 0;
  return InsertItems(call, {args, may_make ? std::optional(shape) : std::nullopt});
}

template <bool kMany>
Status Exists(Call& call) {
  const BloomFilter* filter = EBB_TRY(ReadFilter(call));
  if (kMany) call.reply.Array(call.args.size() - 2);
  for (const std::string_view item : call.args.From(2)) {
    call.reply.Bool(filter != nullptr && filter->MayContain(item));
  }
  return {};
}

Status Card(Call& call) {
  const BloomFilter* filter = EBB_TRY(ReadFilter(call));
  return call.reply.Integer(filter != nullptr ? filter->count() : 0);
}

struct Figure {
  std::string_view keyword;
  std::string_view name;
  std::optional<int64_t> value;
};

std::array<Figure, 5> FiguresOf(const BloomFilter& filter) {
  const int64_t expansion = filter.shape().expansion;
  return {
      {{"CAPACITY", "Capacity", filter.capacity()},
       {"SIZE", "Size", filter.MemoryUsage(0)},
       {"FILTERS", "Number of filters", filter.layer_count()},
       {"ITEMS", "Number of items inserted", filter.count()},
       {"EXPANSION", "Expansion rate", expansion != 0 ? std::optional(expansion) : std::nullopt}}};
}

Status Info(Call& call) {
  if (call.args.size() > 3) return Fail(errors::kWrongArity, call.command.name);
  const BloomFilter* filter = EBB_TRY(ReadFilter(call));
  if (filter == nullptr) return Fail(kNotFound);
  const std::array all = FiguresOf(*filter);
  std::span<const Figure> wanted = all;
  if (call.args.size() == 3) {
    const auto* const found = std::ranges::find_if(all, [&](const Figure& figure) {
      return EqualsIgnoringCase(call.args[2], figure.keyword);
    });
    if (found == all.end()) return Fail("Invalid information value");
    wanted = {found, 1};
  }

  const bool named = wanted.size() > 1 || call.reply.resp3();
  call.reply.Begin(named ? Aggregate::kMap : Aggregate::kArray, wanted.size());
  for (const Figure& figure : wanted) {
    if (named) call.reply.Simple(figure.name);
    if (figure.value) call.reply.Integer(*figure.value);
    else call.reply.Null();
  }
  return {};
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "bf.reserve", .run = Reserve, .arity = AtLeast(4), .keys = KeyAt(1, use::kInsert),
     .flags = kWrite | kDenyOom | kFast, .acl = Acl::kBloom,
     .syntax = "key error-rate capacity [EXPANSION expansion] [NONSCALING]",
     .summary = "Makes an empty Bloom filter for a number of items and a rate of false positives."},
    {.name = "bf.add", .run = Add<false>, .arity = 3, .keys = KeyAt(1, use::kReadAndUpdate),
     .member_at = 2, .flags = kWrite | kDenyOom | kFast, .acl = Acl::kBloom, .syntax = "key item",
     .summary = "Adds an item to a Bloom filter, and says whether it was new."},
    {.name = "bf.madd", .run = Add<true>, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kReadAndUpdate), .member_at = 2, .flags = kWrite | kDenyOom | kFast,
     .acl = Acl::kBloom, .syntax = "key item [item ...]",
     .summary = "Adds items to a Bloom filter, and says which were new."},
    {.name = "bf.insert", .run = Insert, .arity = AtLeast(4), .keys = KeyAt(1, use::kReadAndUpdate),
     .flags = kWrite | kDenyOom | kFast, .acl = Acl::kBloom,
     .syntax = "key [CAPACITY capacity] [ERROR error-rate] [EXPANSION expansion] [NOCREATE] "
               "[NONSCALING] ITEMS item [item ...]",
     .summary = "Adds items to a Bloom filter, first making it as described if it is missing."},
    {.name = "bf.exists", .run = Exists<false>, .arity = 3, .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kBloom, .syntax = "key item",
     .summary = "Says whether an item may have been added to a Bloom filter."},
    {.name = "bf.mexists", .run = Exists<true>, .arity = AtLeast(3), .keys = KeyAt(1, use::kRead),
     .member_at = 2, .flags = kReadOnly | kFast, .acl = Acl::kBloom,
     .syntax = "key item [item ...]",
     .summary = "Says which items may have been added to a Bloom filter."},
    {.name = "bf.card", .run = Card, .arity = 2, .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kBloom, .syntax = "key",
     .summary = "Counts the items that a Bloom filter took as new."},
    {.name = "bf.info", .run = Info, .arity = AtLeast(2), .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kBloom,
     .syntax = "key [CAPACITY|SIZE|FILTERS|ITEMS|EXPANSION]",
     .summary = "Describes a Bloom filter's size and how far it has grown."},
};
// clang-format on

}  // namespace
}  // namespace bloom_commands

std::span<const Command> BloomCommands() { return bloom_commands::kRows; }

}  // namespace ebb
