// Reading ranges of a stream, and deleting and acknowledging single entries.
#include <algorithm>
#include <optional>

#include "commands/stream/common.h"

namespace ebb::streams {
namespace stream_entry_commands {
namespace {

constexpr Event kDeleted = {"xdel", EventClass::kStream};
constexpr Event kIdSet = {"xsetid", EventClass::kStream};

Status XLen(Call& call) {
  const Stream* stream = EBB_TRY(ReadStream(call, 1));
  return call.reply.Integer(stream != nullptr ? std::ssize(stream->entries()) : 0);
}

template <bool kBackward>
Status XRange(Call& call) {
  const StreamRange range =
      EBB_TRY(ToRange(call.args[kBackward ? 3 : 2], call.args[kBackward ? 2 : 3]));
  int64_t most = INT64_MAX;
  for (Args args = call.args.From(4); !args.empty();) {
    if (!args.Eat("COUNT", 1)) return Fail(errors::kSyntax);
    most = EBB_TRY(ToInteger(args.Take()));
  }
  const Stream* stream = EBB_TRY(ReadStream(call, 1));
  if (stream == nullptr) return call.reply.Array(0);
  if (most <= 0) return call.reply.NullArray();
  WriteEntries(call.reply, *stream, range, most, kBackward);
  return {};
}

Status XDel(Call& call) {
  KeyWriter key = call.Write(1);
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  if (stream == nullptr) return call.reply.Integer(0);
  const Ids ids = EBB_TRY(ToIds(call.args.From(2)));
  const auto deleted = std::ranges::count_if(ids, [&](StreamId id) { return stream->Delete(id); });
  if (deleted > 0) key.Commit(kDeleted);
  return call.reply.Integer(deleted);
}

Status XAck(Call& call) {
  KeyWriter key = call.Write(1);
  key.CountAsRead();
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  ConsumerGroup* group = stream != nullptr ? stream->FindGroup(call.args[2]) : nullptr;
  if (group == nullptr) return call.reply.Integer(0);
  const Ids ids = EBB_TRY(ToIds(call.args.From(3)));
  const auto done = std::ranges::count_if(ids, [&](StreamId id) { return group->Acknowledge(id); });
  if (done > 0) key.CommitBookkeeping();
  return call.reply.Integer(done);
}

struct Deletion {
  References references = References::kKeep;
  Args ids;
};

Result<Deletion> ParseDeletion(Args args) {
  std::optional<References> references;
  Args ids;
  while (!args.empty()) {
    if (EatReferences(args, references)) continue;
    if (!args.Eat("IDS", 1)) return Fail(errors::kSyntax);
    const size_t count = EBB_TRY(
        ToIntegerIn(args.Take(), 1, INT64_MAX, "ERR Number of IDs must be a positive integer"));
    if (count > args.size()) {
      return Fail("ERR The `numids` parameter must match the number of arguments");
    }
    ids = args.first(count);
    args = args.From(count);
  }
  if (ids.empty()) return Fail("ERR IDS option is required");
  return Deletion{references.value_or(References::kKeep), ids};
}

// XACKDEL, which deletes only what it has just acknowledged, and XDELEX.
template <bool kAcknowledge>
Status DeleteEach(Call& call) {
  enum Verdict : int8_t { kNotFound = -1, kGone = 1, kStillAwaited = 2 };
  KeyWriter key = call.Write(1);
  if (kAcknowledge) key.CountAsRead();
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  const Deletion deletion = EBB_TRY(ParseDeletion(call.args.From(kAcknowledge ? 3 : 2)));
  ConsumerGroup* group = kAcknowledge && stream ? stream->FindGroup(call.args[2]) : nullptr;
  if (stream == nullptr || (kAcknowledge && group == nullptr)) {
    call.reply.Array(deletion.ids.size());
    for (size_t i = 0; i < deletion.ids.size(); ++i) call.reply.Integer(kNotFound);
    return {};
  }
  const Ids ids = EBB_TRY(ToIds(deletion.ids));

  const size_t old_size = stream->entries().size();
  bool acknowledged = false;
  const auto settle = [&](StreamId id) {
    if (kAcknowledge && !group->Acknowledge(id)) return kNotFound;
    acknowledged |= kAcknowledge;
    if (deletion.references == References::kRespect && stream->IsAwaited(id)) return kStillAwaited;
    if (deletion.references == References::kDelete) {
      acknowledged |= stream->AcknowledgeEverywhere(id);
    }
    return stream->Delete(id) || kAcknowledge ? kGone : kNotFound;
  };
  call.reply.Array(ids.size());
  for (const StreamId id : ids) call.reply.Integer(settle(id));
  if (stream->entries().size() < old_size) key.Commit(kDeleted);
  else if (acknowledged) key.CommitBookkeeping();
  return {};
}

Status XSetId(Call& call) {
  const StreamId last_id = EBB_TRY(ToId(call.args[2]));
  std::optional<int64_t> entries_added;
  StreamId max_deleted_id;
  for (Args args = call.args.From(3); !args.empty();) {
    if (args.Eat("ENTRIESADDED", 1)) {
      entries_added = EBB_TRY(ToInteger(args.Take()));
      if (*entries_added < 0) return Fail("ERR entries_added must be positive");
    } else if (args.Eat("MAXDELETEDID", 1)) {
      max_deleted_id = EBB_TRY(ToId(args.Take()));
      if (last_id < max_deleted_id) {
        return Fail("ERR The ID specified in XSETID is smaller than {}",
                    "the provided max_deleted_entry_id");
      }
    } else {
      return Fail(errors::kSyntax);
    }
  }

  KeyWriter key = call.Write(1);
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  if (stream == nullptr) return Fail(errors::kNoSuchKey);
  Stream::History history = stream->history();
  if (last_id < history.max_deleted_id) {
    return Fail("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id");
  }
  if (const auto last = stream->entries().Last(); last && last_id < last->id()) {
    return Fail("ERR The ID specified in XSETID is smaller than the target stream top item");
  }
  if (entries_added && *entries_added < std::ssize(stream->entries())) {
    return Fail(
        "ERR The entries_added specified in XSETID is smaller than the target stream length");
  }

  history.last_id = last_id;
  if (entries_added) history.entries_added = *entries_added;
  if (max_deleted_id != StreamId()) history.max_deleted_id = max_deleted_id;
  stream->SetHistory(history);
  key.CommitBookkeeping(kIdSet);
  return call.reply.Ok();
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "xlen", .run = XLen, .arity = 2, .keys = KeyAt(1, use::kInspect),
     .flags = kReadOnly | kFast | kOnlyLooks, .acl = Acl::kStream, .syntax = "key",
     .summary = "Counts a stream's entries."},
    {.name = "xrange", .run = XRange<false>, .arity = AtLeast(4), .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kStream, .syntax = "key start end [COUNT count]",
     .summary = "Lists the entries between two ids, oldest first."},
    {.name = "xrevrange", .run = XRange<true>, .arity = AtLeast(4), .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly, .acl = Acl::kStream, .syntax = "key end start [COUNT count]",
     .summary = "Lists the entries between two ids, newest first."},
    {.name = "xdel", .run = XDel, .arity = AtLeast(3), .keys = KeyAt(1, use::kDelete),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kStream, .syntax = "key id [id ...]",
     .summary = "Deletes entries, and counts those that were there."},
    {.name = "xdelex", .run = DeleteEach<false>, .arity = AtLeast(5),
     .keys = KeyAt(1, use::kDelete), .flags = kWrite | kFast | kRedisApplies, .acl = Acl::kStream,
     .syntax = "key [KEEPREF|DELREF|ACKED] IDS numids id [id ...]",
     .summary = "Deletes entries, with a choice of what that means for consumer groups."},
    {.name = "xack", .run = XAck, .arity = AtLeast(4), .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kStream, .syntax = "key group id [id ...]",
     .summary = "Tells a group that delivered entries have been dealt with."},
    {.name = "xackdel", .run = DeleteEach<true>, .arity = AtLeast(6),
     .keys = KeyAt(1, use::kUpdate | Access::kDelete), .flags = kWrite | kFast | kRedisApplies,
     .acl = Acl::kStream, .syntax = "key group [KEEPREF|DELREF|ACKED] IDS numids id [id ...]",
     .summary = "Acknowledges entries in a group, and deletes them."},
    {.name = "xsetid", .run = XSetId, .arity = AtLeast(3), .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kDenyOom | kFast | kPeersApply, .acl = Acl::kStream,
     .syntax = "key last-id [ENTRIESADDED count] [MAXDELETEDID id]",
     .summary = "Sets a stream's last id and its counters."},
};
// clang-format on

}  // namespace
}  // namespace stream_entry_commands

std::span<const Command> EntryCommands() { return stream_entry_commands::kRows; }

}  // namespace ebb::streams
