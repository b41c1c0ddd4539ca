// XGROUP.
#include <algorithm>
#include <optional>

#include "commands/stream/common.h"
#include "commands/stream/courier.h"

namespace ebb::streams {
namespace stream_group_commands {
namespace {

constexpr Event kCreated = {"xgroup-create", EventClass::kStream};
constexpr Event kMoved = {"xgroup-setid", EventClass::kStream};
constexpr Event kDestroyed = {"xgroup-destroy", EventClass::kStream};
constexpr Event kConsumerDeleted = {"xgroup-delconsumer", EventClass::kStream};

Result<Stream*> RequireStream(KeyWriter& key) {
  if (Stream* stream = EBB_TRY(EditStreamIfAny(key))) return stream;
  return Fail(
      "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to "
      "use the MKSTREAM option to create an empty stream automatically.");
}

struct Placement {
  // No `id` stands for "$".
  void Apply(const Stream& stream, ConsumerGroup& group, std::optional<StreamId> id) const {
    const Stream::History& history = stream.history();
    group.last_delivered = id.value_or(history.last_id);
    group.entries_read.reset();
    if (entries_read >= 0) {
      group.entries_read = std::min(entries_read, static_cast<int64_t>(history.entries_added));
    }
  }

  bool make_stream = false;
  int64_t entries_read = -1;
};

Result<Placement> ParsePlacement(const Call& call, bool creating) {
  Placement placement;
  for (Args args = call.args.From(5); !args.empty();) {
    if (creating && args.Eat("MKSTREAM")) {
      placement.make_stream = true;
    } else if (args.Eat("ENTRIESREAD", 1)) {
      placement.entries_read = EBB_TRY(ToInteger(args.Take()));
      if (placement.entries_read < -1) {
        return Fail("ERR value for ENTRIESREAD must be positive or -1");
      }
    } else {
      return FailSubcommandSyntax(call, "XGROUP");
    }
  }
  return placement;
}

Status Create(Call& call) {
  const Placement placement = EBB_TRY(ParsePlacement(call, true));
  KeyWriter key = call.Write(2);
  EBB_TRY(placement.make_stream ? EditStreamIfAny(key) : RequireStream(key));
  if (call.args.size() > 8) return FailSubcommandSyntax(call, "XGROUP");
  std::optional<StreamId> id;
  if (call.args[4] != "$") id = EBB_TRY(ToId(call.args[4]));

  const bool is_new = !key.exists();
  Stream& stream = EditOrMakeStream(key, call.config);
  ConsumerGroup* group = stream.AddGroup(call.args[3]);
  if (group == nullptr) return Fail("BUSYGROUP Consumer Group name already exists");
  placement.Apply(stream, *group, id);
  if (is_new) key.Commit(kCreated);
  else key.CommitBookkeeping(kCreated);
  return call.reply.Ok();
}

Status SetId(Call& call) {
  const Placement placement = EBB_TRY(ParsePlacement(call, false));
  KeyWriter key = call.Write(2);
  Stream* stream = EBB_TRY(RequireStream(key));
  ConsumerGroup* group = EBB_TRY(RequireGroupOfSubcommand(call, *stream));
  if (call.args.size() > 7) return FailSubcommandSyntax(call, "XGROUP");
  std::optional<StreamId> id;
  if (call.args[4] != "$") id = EBB_TRY(ToIdOrExtreme(call.args[4]));

  placement.Apply(*stream, *group, id);
  key.CommitBookkeeping(kMoved);
  call.WakeBlocked(key.name());
  return call.reply.Ok();
}

Status Destroy(Call& call) {
  KeyWriter key = call.Write(2);
  if (!EBB_TRY(RequireStream(key))->RemoveGroup(call.args[3])) return call.reply.Integer(0);
  key.CommitBookkeeping(kDestroyed);
  call.WakeBlocked(key.name());
  return call.reply.Integer(1);
}

Result<ConsumerGroup*> EditGroup(const Call& call, KeyWriter& key) {
  return RequireGroupOfSubcommand(call, *EBB_TRY(RequireStream(key)));
}

Status CreateConsumer(Call& call) {
  KeyWriter key = call.Write(2);
  ConsumerGroup* group = EBB_TRY(EditGroup(call, key));
  if (group->AddConsumer(call.args[4], call.now) == nullptr) return call.reply.Integer(0);
  key.CommitBookkeeping(kConsumerCreated);
  return call.reply.Integer(1);
}

Status DeleteConsumer(Call& call) {
  KeyWriter key = call.Write(2);
  ConsumerGroup* group = EBB_TRY(EditGroup(call, key));
  Consumer* consumer = group->FindConsumer(call.args[4]);
  if (consumer == nullptr) return call.reply.Integer(0);
  const int64_t pending = std::ssize(consumer->pending());
  group->RemoveConsumer(*consumer);
  key.CommitBookkeeping(kConsumerDeleted);
  return call.reply.Integer(pending);
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "xgroup", .arity = AtLeast(2), .flags = kPeersApply,
     .summary = "Manages a stream's consumer groups."},
    {.name = "xgroup|create", .run = Create, .arity = AtLeast(5), .keys = KeyAt(2, use::kInsert),
     .flags = kWrite | kDenyOom, .acl = Acl::kStream,
     .syntax = "key group <id|$> [MKSTREAM] [ENTRIESREAD entries-read]",
     .summary = "Starts a group that will read the entries after an id."},
    {.name = "xgroup|setid", .run = SetId, .arity = AtLeast(5), .keys = KeyAt(2, use::kUpdate),
     .flags = kWrite, .acl = Acl::kStream, .syntax = "key group <id|$> [ENTRIESREAD entries-read]",
     .summary = "Moves a group to another place in its stream."},
    {.name = "xgroup|destroy", .run = Destroy, .arity = 4, .keys = KeyAt(2, use::kDelete),
     .flags = kWrite, .acl = Acl::kStream, .syntax = "key group",
     .summary = "Removes a group, with its consumers and all that is pending."},
    {.name = "xgroup|createconsumer", .run = CreateConsumer, .arity = 5,
     .keys = KeyAt(2, use::kInsert), .flags = kWrite | kDenyOom, .acl = Acl::kStream,
     .syntax = "key group consumer", .summary = "Adds a consumer to a group."},
    {.name = "xgroup|delconsumer", .run = DeleteConsumer, .arity = 5,
     .keys = KeyAt(2, use::kDelete), .flags = kWrite, .acl = Acl::kStream,
     .syntax = "key group consumer",
     .summary = "Removes a consumer, and counts the pending entries that went with it."},
};
// clang-format on

}  // namespace
}  // namespace stream_group_commands

std::span<const Command> GroupCommands() { return stream_group_commands::kRows; }

}  // namespace ebb::streams
