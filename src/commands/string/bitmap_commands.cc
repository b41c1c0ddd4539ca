#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "commands/string/strings.h"
#include "dispatch/call.h"
#include "types/string/bitmap.h"
#include "types/string/string_value.h"

namespace ebb {
namespace bitmap_commands {
namespace {

constexpr Event kSetBit = {"setbit", EventClass::kString};

// A missing key reads as no bytes.
Result<std::string_view> ReadBytes(Call& call, size_t index) {
  const Entry* entry = EBB_TRY(call.Read(index, Type::kString));
  return entry == nullptr ? std::string_view() : entry->value();
}

// The number is in units of `scale` bits.
Result<uint64_t> ParseOffset(const Call& call, std::string_view word, unsigned scale = 1) {
  constexpr const char* kBadOffset = "ERR bit offset is not an integer or out of range";
  const int64_t offset = EBB_TRY(ToIntegerIn(word, 0, INT64_MAX / scale, kBadOffset)) * scale;
  if (std::cmp_greater_equal(offset / 8, LongestString(call))) return Fail(kBadOffset);
  return offset;
}

// Whether the string is shorter than `size`. Fails if it is, and could never fit in memory.
Result<bool> MustGrow(const Call& call, const KeyWriter& key, size_t size) {
  if (key.exists() && key.entry().value().size() >= size) return false;
  // Only its offset is bound by the longest string: a field may reach a few bytes further.
  EBB_TRY(CheckStringSize(call, std::min(size, LongestString(call)), 0));
  return true;
}

Status GetBit(Call& call) {
  const BitField bit{.offset = EBB_TRY(ParseOffset(call, call.args[2]))};
  return call.reply.Integer(bit.Read(EBB_TRY(ReadBytes(call, 1))));
}

Status SetBit(Call& call) {
  const BitField bit{.offset = EBB_TRY(ParseOffset(call, call.args[2]))};
  const int64_t value =
      EBB_TRY(ToIntegerIn(call.args[3], 0, 1, "ERR bit is not an integer or out of range"));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));

  const bool grows = EBB_TRY(MustGrow(call, key, bit.bytes_needed()));
  EntryRef& ref = key.Edit(Type::kString);
  const int64_t old = bit.Read(ref.entry().value());
  bit.Write(ExtendString(ref, bit.bytes_needed()), value);
  if (grows || old != value) key.Commit(kSetBit);
  return call.reply.Integer(old);
}

// A stretch of a string as BITCOUNT and BITPOS take it: both ends are included, and negative ones
// count from the right.
struct Bounds {
  BitRange In(std::string_view bytes) const {
    const auto size = static_cast<int64_t>(bytes.size() * 8 / unit);
    const auto resolve = [&](int64_t at) { return at < 0 ? std::max<int64_t>(at + size, 0) : at; };
    return {std::min(resolve(start), size) * unit, (std::min(resolve(end), size - 1) + 1) * unit};
  }

  int64_t start = 0;
  int64_t end = -1;
  uint64_t unit = 8;  // In bits.
};

Result<uint64_t> ParseUnit(std::string_view word) {
  if (EqualsIgnoringCase(word, "BIT")) return 1;
  if (EqualsIgnoringCase(word, "BYTE")) return 8;
  return Fail(errors::kSyntax);
}

Status BitCount(Call& call) {
  const Args words = call.args.From(2);
  if (words.size() == 1 || words.size() > 3) return Fail(errors::kSyntax);
  Bounds bounds;
  if (!words.empty()) bounds = {EBB_TRY(ToInteger(words[0])), EBB_TRY(ToInteger(words[1]))};
  if (words.size() == 3) bounds.unit = EBB_TRY(ParseUnit(words[2]));
  const std::string_view bytes = EBB_TRY(ReadBytes(call, 1));
  if (bounds.start < 0 && bounds.start > bounds.end) return call.reply.Integer(0);
  return call.reply.Integer(static_cast<int64_t>(CountBits(bytes, bounds.In(bytes))));
}

Status BitPos(Call& call) {
  const int64_t bit = EBB_TRY(ToInteger(call.args[2]));
  if (bit != 0 && bit != 1) return Fail("ERR The bit argument must be 1 or 0.");
  const Args words = call.args.From(3);
  if (words.size() > 3) return Fail(errors::kSyntax);
  const bool has_end = words.size() >= 2;
  Bounds bounds;
  if (!words.empty()) bounds.start = EBB_TRY(ToInteger(words[0]));
  if (words.size() == 3) bounds.unit = EBB_TRY(ParseUnit(words[2]));
  if (has_end) bounds.end = EBB_TRY(ToInteger(words[1]));

  const Entry* entry = EBB_TRY(call.Read(1, Type::kString));
  if (entry == nullptr) return call.reply.Integer(bit == 1 ? -1 : 0);
  const BitRange range = bounds.In(entry->value());
  std::optional<uint64_t> found = FindBit(entry->value(), range, bit == 1);
  // With no end given, the zeros that are imagined after the string count.
  if (!found && bit == 0 && !has_end && !range.empty()) found = range.end;
  return call.reply.Integer(found ? static_cast<int64_t>(*found) : -1);
}

Result<BitOperator> ParseOperator(std::string_view word, size_t sources) {
  using enum BitOperator;
  constexpr std::array<std::pair<std::string_view, BitOperator>, 8> kOperators = {{
      {"AND", kAnd},
      {"OR", kOr},
      {"XOR", kXor},
      {"NOT", kNot},
      {"DIFF", kDiff},
      {"DIFF1", kDiff1},
      {"ANDOR", kAndOr},
      {"ONE", kOne},
  }};
  for (const auto& [name, op] : kOperators) {
    if (!EqualsIgnoringCase(word, name)) continue;
    if (op == kNot && sources != 1) {
      return Fail("ERR BITOP NOT must be called with a single source key.");
    }
    if (SetsFirstApart(op) && sources < 2) {
      return Fail("ERR BITOP {} must be called with at least two source keys.", name);
    }
    return op;
  }
  return Fail(errors::kSyntax);
}

Status BitOp(Call& call) {
  constexpr size_t kFirstSource = 3;
  const BitOperator op = EBB_TRY(ParseOperator(call.args[1], call.args.size() - kFirstSource));
  absl::InlinedVector<std::string_view, 8> sources;
  std::string old_target;  // If it is a source too.
  size_t size = 0;
  for (size_t index = kFirstSource; index < call.args.size(); ++index) {
    std::string_view bytes = EBB_TRY(ReadBytes(call, index));
    if (call.args[index] == call.args[2]) {
      if (old_target.empty()) old_target = bytes;
      bytes = old_target;
    }
    sources.push_back(bytes);
    size = std::max(size, bytes.size());
  }

  KeyWriter target = call.Write(2);
  if (size > 0) {
    EntryRef& ref = target.Overwrite();
    CombineBits(op, sources, {ref.AssignUninitialized(Type::kString, size, kNever), size});
    ref.SetVariant(true);
    target.Commit(events::kSet);
  } else if (target.exists()) {
    target.Erase();
  }
  return call.reply.Integer(static_cast<int64_t>(size));
}

// One operation of BITFIELD.
struct FieldStep {
  enum class Verb : uint8_t { kGet, kSet, kIncrement };

  // What to store in place of `old`, or nothing if it fails. Requires: it is no kGet.
  std::optional<int64_t> Apply(int64_t old) const {
    if (verb == Verb::kIncrement) return field.Fit(__int128_t{old} + operand, overflow);
    // To an unsigned field, a negative number is a very large one.
    if (field.is_signed) return field.Fit(operand, overflow);
    return field.Fit(static_cast<uint64_t>(operand), overflow);
  }

  Verb verb = Verb::kGet;
  BitField field;
  int64_t operand = 0;
  BitField::Overflow overflow = BitField::Overflow::kWrap;
};

struct FieldProgram {
  absl::InlinedVector<FieldStep, 8> steps;
  size_t bytes_written = 0;  // 0 if it only reads.
};

Result<BitField> ParseField(const Call& call, std::string_view type, std::string_view offset) {
  constexpr const char* kBadType =
      "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but "
      "i64 is.";
  const bool is_signed = type.starts_with('i');
  if (!is_signed && !type.starts_with('u')) return Fail(kBadType);
  const unsigned width = EBB_TRY(ToIntegerIn(type.substr(1), 1, is_signed ? 64 : 63, kBadType));
  const bool in_fields = offset.starts_with('#');
  if (in_fields) offset.remove_prefix(1);
  return BitField{EBB_TRY(ParseOffset(call, offset, in_fields ? width : 1)), width, is_signed};
}

Result<BitField::Overflow> ParseOverflow(std::string_view word) {
  if (EqualsIgnoringCase(word, "WRAP")) return BitField::Overflow::kWrap;
  if (EqualsIgnoringCase(word, "SAT")) return BitField::Overflow::kSaturate;
  if (EqualsIgnoringCase(word, "FAIL")) return BitField::Overflow::kFail;
  return Fail("ERR Invalid OVERFLOW type specified");
}

Status ParseProgram(const Call& call, FieldProgram& program) {
  using enum FieldStep::Verb;
  FieldStep step;
  for (Args words = call.args.From(2); !words.empty();) {
    if (words.Eat("OVERFLOW", 1)) {
      step.overflow = EBB_TRY(ParseOverflow(words.Take()));
      continue;
    }
    if (words.Eat("GET", 2)) step.verb = kGet;
    else if (words.Eat("SET", 3)) step.verb = kSet;
    else if (words.Eat("INCRBY", 3)) step.verb = kIncrement;
    else return Fail(errors::kSyntax);

    const std::string_view type = words.Take();
    step.field = EBB_TRY(ParseField(call, type, words.Take()));
    if (step.verb != kGet) {
      step.operand = EBB_TRY(ToInteger(words.Take()));
      program.bytes_written = std::max(program.bytes_written, step.field.bytes_needed());
    }
    program.steps.push_back(step);
  }
  return {};
}

// Returns whether it changed anything. `writable` is where `bytes` are, unless it only reads.
bool RunProgram(const FieldProgram& program, std::string_view bytes, char* writable, Reply& reply) {
  bool changed = false;
  reply.Array(program.steps.size());
  for (const FieldStep& step : program.steps) {
    const int64_t old = step.field.Read(bytes);
    if (step.verb == FieldStep::Verb::kGet) {
      reply.Integer(old);
    } else if (const std::optional<int64_t> value = step.Apply(old)) {
      step.field.Write(writable, *value);
      changed |= *value != old;
      reply.Integer(step.verb == FieldStep::Verb::kSet ? old : *value);
    } else {
      reply.Null();
    }
  }
  return changed;
}

Status BitFieldCommand(Call& call) {
  FieldProgram program;
  EBB_TRY(ParseProgram(call, program));
  if (program.bytes_written == 0) {
    RunProgram(program, EBB_TRY(ReadBytes(call, 1)), nullptr, call.reply);
    return {};
  }
  if (call.command.flags.HasAny(kReadOnly)) {
    return Fail("ERR BITFIELD_RO only supports the GET subcommand");
  }
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kString));
  const bool grows = EBB_TRY(MustGrow(call, key, program.bytes_written));
  EntryRef& ref = key.Edit(Type::kString);
  char* const bytes = ExtendString(ref, program.bytes_written);
  if (RunProgram(program, ref.entry().value(), bytes, call.reply) || grows) key.Commit(kSetBit);
  return {};
}

// A BITFIELD that only gets needs no permission to write.
void FindBitFieldKey(Args args, KeyVisitor visit) {
  Args words = args.From(2);
  while (true) {
    if (words.Eat("GET", 2)) words = words.From(2);
    else if (words.Eat("OVERFLOW", 1)) words.Take();
    else return visit(1, words.empty() ? use::kRead : use::kReadAndUpdate);
  }
}

bool HasOperatorOfRedis(Args record) {
  return record.size() > 1 && !Args(record.subspan(1, 1)).HasAnyOf({"AND", "OR", "XOR", "NOT"});
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "getbit", .run = GetBit, .arity = 3,
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly | kFast, .acl = Acl::kBitmap,
     .syntax = "key offset",
     .summary = "Reads one bit of a string."},
    {.name = "setbit", .run = SetBit, .arity = 4,
     .keys = KeyAt(1, use::kReadAndUpdate), .flags = kWrite | kDenyOom | kPeersApply,
     .acl = Acl::kBitmap,
     .syntax = "key offset value",
     .summary = "Writes one bit of a string, lengthening it if need be, and returns the old bit."},
    {.name = "bitcount", .run = BitCount, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kBitmap,
     .syntax = "key [start end [BYTE|BIT]]",
     .summary = "Counts the bits that are 1 in a string, or in part of it."},
    {.name = "bitpos", .run = BitPos, .arity = AtLeast(3),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly, .acl = Acl::kBitmap,
     .syntax = "key bit [start [end [BYTE|BIT]]]",
     .summary = "Finds the first 0 or 1 in a string, or in part of it."},
    {.name = "bitop", .run = BitOp, .arity = AtLeast(4),
     .keys = KeyAt(2, use::kOverwrite) + KeyRange(3, -1, use::kRead),
     .flags = kWrite | kDenyOom | kPeersApply,
     .needs_redis = HasOperatorOfRedis, .acl = Acl::kBitmap,
     .syntax = "AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE destkey key [key ...]",
     .summary = "Combines strings bit by bit into a key."},
    {.name = "bitfield", .run = BitFieldCommand, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kReadAndUpdate | Access::kVariable), .find_keys = FindBitFieldKey,
     .flags = kWrite | kDenyOom | kPeersApply, .acl = Acl::kBitmap,
     .syntax = "key [GET encoding offset] [OVERFLOW WRAP|SAT|FAIL] [SET encoding offset value] "
               "[INCRBY encoding offset increment]",
     .summary = "Reads, writes and adds to integers of any width within a string, in the order given."},
    {.name = "bitfield_ro", .run = BitFieldCommand, .arity = AtLeast(2),
     .keys = KeyAt(1, use::kRead), .flags = kReadOnly | kFast, .acl = Acl::kBitmap,
     .syntax = "key [GET encoding offset ...]",
     .summary = "Reads integers of any width within a string."},
};
// clang-format on

}  // namespace
}  // namespace bitmap_commands

std::span<const Command> BitmapCommands() { return bitmap_commands::kRows; }

}  // namespace ebb
