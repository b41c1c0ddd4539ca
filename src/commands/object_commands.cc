// How a key is held.
#include <span>

#include "engine/call.h"
#include "types/members.h"
#include "types/string_value.h"

namespace ebb {
namespace {

std::string_view EncodingOf(const Entry& entry) {
  if (entry.holds_object()) return entry.object().encoding();
  if (entry.type() == Type::kString) return StringEncoding(entry);
  return entry.type() == Type::kList ? "listpack" : Members(&entry).encoding();
}

Status Encoding(Call& call) {
  const Entry* entry = call.db.Inspect(call.key(2));
  return entry == nullptr ? call.reply.Null() : call.reply.Bulk(EncodingOf(*entry));
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "object", .arity = AtLeast(2), .summary = "Tells how a key is held."},
    {.name = "object|encoding", .run = Encoding, .arity = 3, .keys = KeyAt(2, use::kInspect),
     .flags = kReadOnly, .acl = Acl::kKeyspace,
     .syntax = "key", .summary = "Gives Redis's name for the form that a value is in."},
};
// clang-format on

}  // namespace

std::span<const Command> ObjectCommands() { return kRows; }

}  // namespace ebb
