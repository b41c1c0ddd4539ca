// How a key is held.
#include <optional>
#include <span>

#include "dispatch/call.h"
#include "keyspace/keyspace.h"
#include "types/encoding.h"

namespace ebb {
namespace object_commands {
namespace {

Status Encoding(Call& call) {
  const Entry* entry = call.db.Peek(call.key(2));
  return entry == nullptr ? call.reply.Null() : call.reply.Bulk(EncodingOf(*entry));
}

constexpr std::string_view kAfterSwitching =
    "Please note that when switching between policies at runtime LRU and LFU data will take some "
    "time to adjust.";

Status IdleTime(Call& call) {
  const Entry* entry = call.db.Peek(call.key(2));
  if (entry == nullptr) return call.reply.Null();
  const std::optional<uint64_t> seconds = call.db.keyspace().usage().IdleSeconds(*entry);
  if (!seconds)
    return Fail("ERR An LFU maxmemory policy is selected, idle time not tracked. {}",
                kAfterSwitching);
  return call.reply.Integer(static_cast<int64_t>(*seconds));
}

Status Freq(Call& call) {
  const Entry* entry = call.db.Peek(call.key(2));
  if (entry == nullptr) return call.reply.Null();
  const std::optional<uint8_t> count = call.db.keyspace().usage().UseCount(*entry);
  if (!count)
    return Fail("ERR An LFU maxmemory policy is not selected, access frequency not tracked. {}",
                kAfterSwitching);
  return call.reply.Integer(*count);
}

// No value is ever shared.
Status RefCount(Call& call) {
  return call.db.Peek(call.key(2)) == nullptr ? call.reply.Null() : call.reply.Integer(1);
}

constexpr Command Row(std::string_view name, Status (*run)(Call&), std::string_view summary) {
  return {.name = name,
          .run = run,
          .arity = 3,
          .keys = KeyAt(2, use::kInspect),
          .flags = kReadOnly,
          .acl = Acl::kKeyspace,
          .syntax = "key",
          .summary = summary};
}

constexpr Command kRows[] = {
    {.name = "object", .arity = AtLeast(2), .summary = "Tells how a key is held."},
    Row("object|encoding", Encoding, "Gives Redis's name for the form that a value is in."),
    Row("object|idletime", IdleTime, "Tells for how many seconds a key has not been used."),
    Row("object|freq", Freq, "Gives the count of uses that an LFU or adaptive policy keeps."),
    Row("object|refcount", RefCount, "Gives 1 for any key that exists."),
};

}  // namespace
}  // namespace object_commands

std::span<const Command> ObjectCommands() { return object_commands::kRows; }

}  // namespace ebb
