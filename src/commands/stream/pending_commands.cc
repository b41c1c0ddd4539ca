// Listing, claiming and releasing the entries that a group has delivered.

#include <algorithm>
#include <optional>

#include "base/text/format.h"
#include "commands/stream/common.h"
#include "commands/stream/courier.h"

namespace ebb::streams {
namespace stream_pending_commands {
namespace {

// The group that `XCOMMAND key group` names.
Result<ConsumerGroup*> RequireGroup(const Call& call, Stream* stream) {
  if (ConsumerGroup* group = stream != nullptr ? stream->FindGroup(call.args[2]) : nullptr) {
    return group;
  }
  return call.FailWith(
      Format("NOGROUP No such key '{}' or consumer group '{}'", call.args[1], call.args[2]));
}

Result<ConsumerGroup*> ReadGroup(const Call& call) {
  return RequireGroup(call, EBB_TRY(ReadStream(call, 1)));
}

// A released entry counts as idle for long enough, however long that is.
bool HasIdled(const Delivery& delivery, int64_t least_ms, Instant now) {
  return delivery.owner == nullptr || std::max<int64_t>(now - delivery.time, 0) >= least_ms;
}

Status WritePendingSummary(Reply& reply, const ConsumerGroup& group) {
  reply.Array(4);
  reply.Integer(std::ssize(group.pending()));
  if (group.pending().empty()) {
    reply.Null();
    reply.Null();
    return reply.NullArray();
  }
  WriteId(reply, group.pending().begin()->first);
  WriteId(reply, group.pending().rbegin()->first);
  OpenArray owners(reply);
  for (const auto& [name, consumer] : group.consumers()) {
    if (consumer.pending().empty()) continue;
    owners.Add().Array(2);
    reply.Bulk(name);
    reply.Bulk(NumberText(consumer.pending().size()));
  }
  return {};
}

struct PendingQuery {
  int64_t least_idle_ms = 0;
  StreamRange range;
  size_t most = 0;
  std::optional<std::string_view> consumer;
};

Result<PendingQuery> ParsePendingQuery(Args args) {
  if (args.size() < 3 || args.size() > 6) return Fail(errors::kSyntax);
  PendingQuery query;
  if (args.Eat("IDLE")) query.least_idle_ms = EBB_TRY(ToInteger(args.Take()));
  if (args.size() < 3) return Fail(errors::kSyntax);
  query.most = std::max<int64_t>(EBB_TRY(ToInteger(args[2])), 0);
  query.range = EBB_TRY(ToRange(args[0], args[1]));
  if (args.size() > 3) query.consumer = args[3];
  return query;
}

void WritePendingList(Call& call, ConsumerGroup& group, const PendingQuery& query) {
  OpenArray list(call.reply);
  // Says whether to go on.
  const auto offer = [&](StreamId id, const Delivery& delivery) {
    if (id > query.range.last || list.size() == query.most) return false;
    if (!HasIdled(delivery, query.least_idle_ms, call.now)) return true;
    Reply& reply = list.Add();
    reply.Array(4);
    WriteId(reply, id);
    reply.Bulk(delivery.owner != nullptr ? delivery.owner->name() : "");
    reply.Integer(delivery.owner != nullptr ? std::max<int64_t>(call.now - delivery.time, 0) : -1);
    reply.Integer(delivery.count);
    return true;
  };
  if (!query.consumer) {
    auto at = group.pending().lower_bound(query.range.first);
    while (at != group.pending().end() && offer(at->first, at->second)) ++at;
  } else if (const Consumer* consumer = group.FindConsumer(*query.consumer)) {
    auto at = consumer->pending().lower_bound(query.range.first);
    while (at != consumer->pending().end() && offer(*at, group.pending().at(*at))) ++at;
  }
}

Status XPending(Call& call) {
  std::optional<PendingQuery> query;
  if (call.args.size() > 3) query = EBB_TRY(ParsePendingQuery(call.args.From(3)));
  ConsumerGroup* group = EBB_TRY(ReadGroup(call));
  if (!query) return WritePendingSummary(call.reply, *group);
  WritePendingList(call, *group, *query);
  return {};
}

// The terms on which XCLAIM and XAUTOCLAIM take entries over.
struct Claim {
  int64_t least_idle_ms = 0;
  Instant time = 0;
  int64_t count = -1;  // If negative, this delivery is counted as usual.
  bool force = false;
  bool just_id = false;
  StreamId last_id;
};

enum class Verdict : uint8_t { kLeft, kClaimed, kDeleted };

Verdict TryClaim(const Call& call, Courier& courier, const Claim& claim, StreamId id,
                 OpenArray& claimed) {
  const std::optional<StreamEntry> entry = courier.stream().entries().Find(id);
  if (!entry) {
    courier.Abandon(id);
    return Verdict::kDeleted;
  }
  const std::optional<Delivery> last = courier.group().FindPending(id);
  if (last ? !HasIdled(*last, claim.least_idle_ms, call.now) : !claim.force) return Verdict::kLeft;

  const int64_t so_far = last ? last->count : 1;
  const int64_t usual_count = claim.just_id ? so_far : OneMoreDelivery(so_far);
  courier.Deliver(id, claim.time, claim.count < 0 ? usual_count : claim.count);
  if (claim.just_id) WriteId(claimed.Add(), id);
  else WriteEntry(claimed.Add(), *entry);
  return Verdict::kClaimed;
}

Status ParseClaimOptions(const Call& call, Args args, Claim& claim) {
  const Instant now = call.now;
  claim.time = now;
  while (!args.empty()) {
    if (args.Eat("FORCE")) {
      claim.force = true;
    } else if (args.Eat("JUSTID")) {
      claim.just_id = true;
    } else if (args.Eat("IDLE", 1)) {
      const int64_t idle =
          EBB_TRY(ToInteger(args.Take(), "ERR Invalid IDLE option argument for XCLAIM"));
      claim.time = now - std::max<int64_t>(idle, 0);
    } else if (args.Eat("TIME", 1)) {
      claim.time = EBB_TRY(ToInteger(args.Take(), "ERR Invalid TIME option argument for XCLAIM"));
    } else if (args.Eat("RETRYCOUNT", 1)) {
      claim.count =
          EBB_TRY(ToInteger(args.Take(), "ERR Invalid RETRYCOUNT option argument for XCLAIM"));
    } else if (args.Eat("LASTID", 1)) {
      claim.last_id = EBB_TRY(ToId(args.Take()));
    } else {
      return Fail("ERR Unrecognized XCLAIM option '{}'", args.front());
    }
  }
  // The caller's clock may differ from this one, which is no reason to refuse it. A journal's time
  // stands: were it pulled back, the entry would seem idle too soon once this clock caught up.
  if (claim.time < 0 || (claim.time > now && !call.replaying())) claim.time = now;
  return {};
}

Status XClaim(Call& call) {
  EBB_TRY(ReadGroup(call));
  Claim claim;
  claim.least_idle_ms =
      EBB_TRY(ToInteger(call.args[4], "ERR Invalid min-idle-time argument for XCLAIM"));
  Ids ids;
  for (const std::string_view word : call.args.From(5)) {
    const std::optional<StreamId> id = StreamId::Parse(word);
    if (!id) break;
    ids.push_back(*id);
  }
  EBB_TRY(ParseClaimOptions(call, call.args.From(5 + ids.size()), claim));

  KeyWriter key = call.Write(1);
  Courier courier(call, key, call.args[2], call.args[3]);
  courier.SkipTo(claim.last_id);
  OpenArray claimed(call.reply);
  for (const StreamId id : ids) TryClaim(call, courier, claim, id, claimed);
  // An entry may now fall idle sooner than a waiting XREADGROUP CLAIM expects.
  if (claim.force || claim.time < call.now) call.WakeBlocked(key.name());
  return {};
}

// The reply starts with where the scan stopped, so the scan is made before anything is claimed.
struct ClaimPlan {
  Ids ids;
  StreamId cursor;
};

ClaimPlan PlanClaims(const Call& call, const Courier& courier, const Claim& claim, StreamId start,
                     size_t most) {
  constexpr size_t kLooksPerClaim = 10;
  ClaimPlan plan;
  const auto& pending = courier.group().pending();
  auto at = pending.lower_bound(start);
  for (size_t looks = most * kLooksPerClaim;
       looks > 0 && plan.ids.size() < most && at != pending.end(); --looks, ++at) {
    if (HasIdled(at->second, claim.least_idle_ms, call.now) ||
        !courier.stream().entries().Contains(at->first)) {
      plan.ids.push_back(at->first);
    }
  }
  if (at != pending.end()) plan.cursor = at->first;
  return plan;
}

Status XAutoClaim(Call& call) {
  Claim claim = {.time = call.now};
  claim.least_idle_ms =
      EBB_TRY(ToInteger(call.args[4], "ERR Invalid min-idle-time argument for XAUTOCLAIM"));
  const StreamId start = EBB_TRY(ToRangeStart(call.args[5]));
  size_t most = 100;
  for (Args args = call.args.From(6); !args.empty();) {
    if (args.Eat("JUSTID")) claim.just_id = true;
    else if (!args.Eat("COUNT", 1)) return Fail(errors::kSyntax);
    else most = EBB_TRY(ToIntegerIn(args.Take(), 1, INT64_MAX / 16, "ERR COUNT must be > 0"));
  }
  EBB_TRY(ReadGroup(call));

  KeyWriter key = call.Write(1);
  Courier courier(call, key, call.args[2], call.args[3]);
  const ClaimPlan plan = PlanClaims(call, courier, claim, start, most);
  call.reply.Array(3);
  WriteId(call.reply, plan.cursor);
  Ids deleted;
  {
    OpenArray claimed(call.reply);
    for (const StreamId id : plan.ids) {
      if (TryClaim(call, courier, claim, id, claimed) == Verdict::kDeleted) deleted.push_back(id);
    }
  }
  call.reply.Array(deleted.size());
  for (const StreamId id : deleted) WriteId(call.reply, id);
  return {};
}

struct Release {
  enum class Mode : uint8_t { kSilent, kFail, kFatal };

  int64_t CountAfter(int64_t deliveries) const {
    if (count) return *count;
    if (mode == Mode::kFatal) return INT64_MAX;
    return mode == Mode::kSilent ? std::max<int64_t>(deliveries - 1, 0) : deliveries;
  }

  Mode mode = Mode::kFail;
  Args ids;
  std::optional<int64_t> count;
  bool force = false;
};

Result<Release> ParseRelease(Args args) {
  Release release;
  if (args.Eat("SILENT")) release.mode = Release::Mode::kSilent;
  else if (args.Eat("FATAL")) release.mode = Release::Mode::kFatal;
  else if (!args.Eat("FAIL")) return Fail("ERR mode must be SILENT, FAIL, or FATAL");
  while (!args.empty()) {
    if (args.Eat("IDS", 1)) {
      const size_t count =
          EBB_TRY(ToIntegerIn(args.Take(), 1, INT64_MAX, "ERR numids must be a positive integer"));
      if (count > args.size()) return Fail("ERR number of IDs doesn't match numids");
      release.ids = args.first(count);
      args = args.From(count);
    } else if (args.Eat("RETRYCOUNT", 1)) {
      release.count = EBB_TRY(ToInteger(args.Take()));
      if (*release.count < 0) return Fail("ERR Invalid RETRYCOUNT value, must be >= 0");
    } else if (args.Eat("FORCE")) {
      release.force = true;
    } else {
      return Fail("ERR Unrecognized XNACK option '{}'", args.front());
    }
  }
  if (release.ids.empty()) return Fail("ERR syntax error, expected IDS keyword");
  return release;
}

Status XNack(Call& call) {
  KeyWriter key = call.Write(1);
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  ConsumerGroup* group = EBB_TRY(RequireGroup(call, stream));
  const Release release = EBB_TRY(ParseRelease(call.args.From(3)));
  const Ids ids = EBB_TRY(ToIds(release.ids));

  int64_t released = 0;
  for (const StreamId id : ids) {
    const std::optional<Delivery> last = group->FindPending(id);
    if (!last && !(release.force && stream->entries().Contains(id))) continue;
    group->SetPending(id, {.count = release.CountAfter(last ? last->count : 0)});
    ++released;
  }
  if (released > 0) {
    key.CommitBookkeeping();
    call.WakeBlocked(key.name());
  }
  return call.reply.Integer(released);
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "xpending", .run = XPending, .arity = AtLeast(3), .keys = KeyAt(1, use::kRead),
     .flags = kReadOnly | kOnlyLooks, .acl = Acl::kStream,
     .syntax = "key group [[IDLE min-idle-time] start end count [consumer]]",
     .summary = "Sums up, or lists, what a group has delivered and is waiting to hear of."},
    {.name = "xclaim", .run = XClaim, .arity = AtLeast(6), .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kStream,
     .syntax = "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-milliseconds] "
               "[RETRYCOUNT count] [FORCE] [JUSTID] [LASTID last-id]",
     .summary = "Takes over the named pending entries, if they have been idle for long enough."},
    {.name = "xautoclaim", .run = XAutoClaim, .arity = AtLeast(6), .keys = KeyAt(1, use::kDelete),
     .flags = kWrite | kFast | kPeersApply, .acl = Acl::kStream,
     .syntax = "key group consumer min-idle-time start [COUNT count] [JUSTID]",
     .summary = "Scans a group's pending entries, and takes over the idle ones."},
    {.name = "xnack", .run = XNack, .arity = AtLeast(7), .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kFast | kRedisApplies, .acl = Acl::kStream,
     .syntax = "key group <SILENT|FAIL|FATAL> IDS numids id [id ...] [RETRYCOUNT count] [FORCE]",
     .summary = "Gives pending entries back, for any consumer to claim at once."},
};
// clang-format on

}  // namespace
}  // namespace stream_pending_commands

std::span<const Command> PendingCommands() { return stream_pending_commands::kRows; }

}  // namespace ebb::streams
