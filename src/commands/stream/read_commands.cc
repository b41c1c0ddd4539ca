// XREAD and XREADGROUP.

#include <algorithm>
#include <chrono>
#include <deque>
#include <optional>
#include <vector>

#include "base/text/format.h"
#include "commands/stream/common.h"
#include "commands/stream/courier.h"
#include "commands/stream/read_quota.h"

namespace ebb::streams {
namespace stream_read_commands {
namespace {

// As in Redis, the largest id means the same as ">".
constexpr StreamId kUndelivered = StreamId::Max();

struct Read {
  size_t most = SIZE_MAX;  // From each stream.
  ReadQuota quota;         // For all of them.
  std::optional<Nanos> timeout;
  Args reader;  // The group and the consumer.
  bool acknowledged = true;
  std::optional<int64_t> claim_after_ms;
  size_t first_key = 0;
  size_t key_count = 0;

  size_t IdIndex(size_t stream) const { return first_key + key_count + stream; }
};

Status ParseGroupOption(Args& args, bool allowed, Read& read) {
  constexpr const char* kOnlyForGroups =
      "ERR The {} option is only supported by XREADGROUP. You called XREAD instead.";
  if (args.Eat("GROUP", 2)) {
    if (!allowed) return Fail(kOnlyForGroups, "GROUP");
    read.reader = args.first(2);
    args = args.From(2);
  } else if (args.Eat("NOACK")) {
    if (!allowed) return Fail(kOnlyForGroups, "NOACK");
    read.acknowledged = false;
  } else if (args.Eat("CLAIM", 1)) {
    if (!allowed) return Fail(kOnlyForGroups, "CLAIM");
    read.claim_after_ms =
        EBB_TRY(ToInteger(args.Take(), "ERR min-idle-time is not an integer or out of range"));
    if (*read.claim_after_ms < 0) return Fail("ERR min-idle-time must be a positive integer");
  } else {
    return Fail(errors::kSyntax);
  }
  return {};
}

Result<size_t> ParseQuota(std::string_view word, std::string_view option) {
  const int64_t most = EBB_TRY(ToInteger(word));
  if (most <= 0) return Fail("ERR {} must be a positive integer", option);
  return most;
}

Result<Read> ParseRead(const Call& call, bool for_group) {
  Read read;
  Args args = call.args.From(1);
  while (!args.Eat("STREAMS", 1)) {
    if (args.Eat("COUNT", 1)) {
      const int64_t count = EBB_TRY(ToInteger(args.Take()));
      read.most = count > 0 ? count : SIZE_MAX;
    } else if (args.Eat("MAXCOUNT", 1)) {
      read.quota.entries = EBB_TRY(ParseQuota(args.Take(), "MAXCOUNT"));
    } else if (args.Eat("MAXSIZE", 1)) {
      read.quota.bytes = EBB_TRY(ParseQuota(args.Take(), "MAXSIZE"));
    } else if (args.Eat("BLOCK", 1)) {
      read.timeout = EBB_TRY(ParseTimeoutMillis(args.Take()));
    } else {
      EBB_TRY(ParseGroupOption(args, for_group, read));
    }
  }
  if (args.size() % 2 != 0) {
    return call.FailWith(
        Format("ERR Unbalanced '{}' list of streams: for each stream key an {} must be specified.",
               call.command.name, for_group ? "ID or '>'" : "ID, '+', or '$'"));
  }
  if (for_group && read.reader.empty()) return Fail("ERR Missing GROUP option for XREADGROUP");
  if (read.most != SIZE_MAX && read.quota.entries < read.most)
    return Fail("ERR MAXCOUNT must be greater than or equal to COUNT");
  read.first_key = call.args.size() - args.size();
  read.key_count = args.size() / 2;
  return read;
}

void FindKeys(Args all, KeyVisitor visit) {
  Args args = all.From(1);
  while (!args.empty() && !args.Eat("STREAMS")) {
    // An operand may be spelled like a keyword.
    if (args.Eat("GROUP", 2)) args = args.From(2);
    else args.Take();
  }
  const size_t first = all.size() - args.size();
  for (size_t i = 0; args.size() % 2 == 0 && i < args.size() / 2; ++i) visit(first + i, use::kRead);
}

// The streams that have something to say: a map in RESP3, and an array of pairs in RESP2.
class Answers {
 public:
  Answers(Reply& reply, const Read& read) : reply_(reply), read_(read), quota_(read.quota) {}

  bool empty() const { return count_ == 0; }
  // The stream's entries must follow.
  void Begin(std::string_view key) {
    if (count_++ == 0) mark_ = reply_.BeginUncounted();
    if (!reply_.resp3()) reply_.Array(2);
    reply_.Bulk(key);
    quota_.SpendOnKey(key);
  }
  // Counts an entry that has been written. One that was deleted from its stream is null.
  void Count(StreamId id, const StreamEntry* entry) { quota_.SpendOnEntry(id, entry); }
  // Whether more may follow: in any stream, or after these entries of one. A stream that has been
  // begun gives at least one.
  bool HasRoom() const { return !quota_.spent(); }
  bool HasRoom(const OpenArray& entries) const {
    return entries.size() == 0 || (entries.size() < read_.most && HasRoom());
  }
  Replied Finish() {
    if (empty()) return reply_.NullArray();
    return reply_.EndUncounted(mark_, reply_.resp3() ? Aggregate::kMap : Aggregate::kArray, count_);
  }

 private:
  Reply& reply_;
  const Read& read_;
  ReadQuota quota_;
  Reply::Mark mark_ = 0;
  size_t count_ = 0;
};

bool HasEntryAfter(const Stream& stream, StreamId id) {
  if (id >= stream.history().last_id) return false;
  const std::optional<StreamEntry> last = stream.entries().Last();
  return last && last->id() > id;
}

// A stream, and the id after which to read it.
struct Source {
  Stream* stream;
  StreamId after;
};
using Sources = absl::InlinedVector<Source, 8>;

Result<StreamId> ToPlainPosition(std::string_view word, const Stream* stream) {
  if (word == "$") return stream != nullptr ? stream->history().last_id : StreamId();
  if (word == "+") {
    const auto last = stream != nullptr ? stream->entries().Last() : std::nullopt;
    return last ? last->id().Previous().value_or(StreamId()) : StreamId();
  }
  if (word != ">") return ToId(word);
  return Fail(
      "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> "
      "<consumer> option.");
}

// "$" must keep the meaning that it had when the read arrived.
Status BlockPlainRead(Call& call, const Read& read, const Sources& sources, Nanos timeout) {
  std::vector<std::string_view> words(call.args.begin(), call.args.end());
  std::deque<StreamIdText> positions;
  for (size_t i = 0; i < sources.size(); ++i) {
    std::string_view& word = words[read.IdIndex(i)];
    if (word == "$") word = positions.emplace_back(sources[i].after);
  }
  return call.Block({.keys = call.args.subspan(read.first_key, read.key_count),
                     .type = Type::kStream,
                     .timeout = timeout,
                     .retry_as = Args(words)});
}

Status XRead(Call& call) {
  const Read read = EBB_TRY(ParseRead(call, false));
  Sources sources;
  for (size_t i = 0; i < read.key_count; ++i) {
    Stream* stream = EBB_TRY(ReadStream(call, read.first_key + i));
    sources.push_back({stream, EBB_TRY(ToPlainPosition(call.args[read.IdIndex(i)], stream))});
  }

  Answers answers(call.reply, read);
  for (size_t i = 0; i < read.key_count && answers.HasRoom(); ++i) {
    const auto [stream, after] = sources[i];
    if (stream == nullptr || !HasEntryAfter(*stream, after)) continue;
    answers.Begin(call.args[read.first_key + i]);
    OpenArray entries(call.reply);
    stream->entries().ForEach(StreamRange::After(after), [&](const StreamEntry& entry) {
      WriteEntry(entries.Add(), entry);
      answers.Count(entry.id(), &entry);
      return answers.HasRoom(entries);
    });
  }
  if (answers.empty() && read.timeout && call.may_block()) {
    return BlockPlainRead(call, read, sources, *read.timeout);
  }
  return answers.Finish();
}

Result<StreamId> CheckGroupSource(const Call& call, const Read& read, size_t index) {
  Stream* stream = EBB_TRY(ReadStream(call, read.first_key + index));
  if (stream == nullptr || stream->FindGroup(read.reader[0]) == nullptr) {
    return call.FailWith(
        Format("NOGROUP No such key '{}' or consumer group '{}' in XREADGROUP with GROUP option",
               call.args[read.first_key + index], read.reader[0]));
  }
  const std::string_view word = call.args[read.IdIndex(index)];
  if (word == ">") return kUndelivered;
  if (word != "$" && word != "+") return ToId(word);
  return call.FailWith(Format(
      "ERR The {0} ID is meaningless in the context of XREADGROUP: you want to read the history of "
      "this consumer by specifying a proper ID, or use the > ID to get new messages. The {0} ID "
      "would just return an empty result set.",
      word));
}

// One stream's part of an XREADGROUP.
class GroupRead {
 public:
  GroupRead(Call& call, const Read& read, KeyWriter& key)
      : call_(call), read_(read), courier_(call, key, read.reader[0], read.reader[1]) {}

  // What is pending for the consumer. A deleted entry has no fields.
  void WriteHistory(Answers& answers, std::string_view key, StreamId after) {
    answers.Begin(key);
    OpenArray entries(call_.reply);
    const BtreeSet<StreamId>& pending = courier_.consumer().pending();
    while (answers.HasRoom(entries)) {
      const auto next = pending.upper_bound(after);
      if (next == pending.end()) return;
      after = *next;
      Reply& reply = entries.Add();
      const std::optional<StreamEntry> entry = courier_.stream().entries().Find(after);
      answers.Count(after, entry ? &*entry : nullptr);
      if (entry) {
        WriteEntry(reply, *entry);
        courier_.DeliverAgain(after);
      } else {
        reply.Array(2);
        WriteId(reply, after);
        reply.NullArray();
      }
    }
  }

  // Entries to be claimed, if that was asked for, and then those that the group has not seen.
  void WriteFresh(Answers& answers, std::string_view key) {
    const Ids idle = FindIdle();
    const Stream& stream = courier_.stream();
    const StreamId position = courier_.group().last_delivered;
    if (idle.empty() && !HasEntryAfter(stream, position)) return;
    answers.Begin(key);
    OpenArray entries(call_.reply);
    for (const StreamId id : idle) {
      const Delivery last = courier_.group().pending().at(id);
      const StreamEntry entry = stream.entries().Find(id).value();
      Write(entries.Add(), entry, call_.now - last.time, last.count);
      answers.Count(id, &entry);
      courier_.Deliver(id, call_.now, OneMoreDelivery(last.count));
      if (!answers.HasRoom(entries)) return;
    }
    stream.entries().ForEach(StreamRange::After(position), [&](const StreamEntry& entry) {
      Write(entries.Add(), entry, 0, 0);
      answers.Count(entry.id(), &entry);
      courier_.Advance(entry.id());
      if (read_.acknowledged) courier_.Deliver(entry.id(), call_.now, 1);
      return answers.HasRoom(entries);
    });
  }

  // After WriteFresh() has found nothing: how long until there is something to claim.
  std::optional<int64_t> ms_until_idle() const { return ms_until_idle_; }

 private:
  Ids FindIdle() {
    Ids idle;
    if (!read_.claim_after_ms) return idle;
    for (const auto& [place, id] : courier_.group().line()) {
      if (idle.size() == std::min(read_.most, read_.quota.entries)) break;
      if (!courier_.stream().entries().Contains(id)) continue;
      const int64_t idle_ms = std::max<int64_t>(call_.now - place.time, 0);
      if (idle_ms < *read_.claim_after_ms && !place.released()) {
        ms_until_idle_ = *read_.claim_after_ms - idle_ms;
        break;
      }
      idle.push_back(id);
    }
    return idle;
  }

  void Write(Reply& reply, const StreamEntry& entry, int64_t idle_ms, int64_t deliveries) const {
    reply.Array(read_.claim_after_ms ? 4 : 2);
    WriteId(reply, entry.id());
    WriteFields(reply, entry);
    if (!read_.claim_after_ms) return;
    reply.Integer(std::max<int64_t>(idle_ms, 0));
    reply.Integer(deliveries);
  }

  Call& call_;
  const Read& read_;
  Courier courier_;
  std::optional<int64_t> ms_until_idle_;
};

Status XReadGroup(Call& call) {
  const Read read = EBB_TRY(ParseRead(call, true));
  Ids positions;
  for (size_t i = 0; i < read.key_count; ++i) {
    positions.push_back(EBB_TRY(CheckGroupSource(call, read, i)));
  }

  Answers answers(call.reply, read);
  Nanos retry_after{};
  for (size_t i = 0; i < read.key_count && answers.HasRoom(); ++i) {
    KeyWriter key = call.Write(read.first_key + i);
    GroupRead part(call, read, key);
    if (positions[i] != kUndelivered) {
      part.WriteHistory(answers, key.name(), positions[i]);
      continue;
    }
    part.WriteFresh(answers, key.name());
    if (const std::optional<int64_t> ms = part.ms_until_idle()) {
      constexpr int64_t kDay = 86'400'000;  // Keeps the nanoseconds in range.
      const Nanos delay = std::chrono::milliseconds(std::min(*ms, kDay));
      if (retry_after == Nanos::zero() || delay < retry_after) retry_after = delay;
    }
  }
  if (!answers.empty() || !read.timeout || !call.may_block()) return answers.Finish();
  // With no type to wait for, the read also runs again, and fails, when its stream goes.
  return call.Block({.keys = call.args.subspan(read.first_key, read.key_count),
                     .timeout = *read.timeout,
                     .retry_after = retry_after});
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "xread", .run = XRead, .arity = AtLeast(4), .find_keys = FindKeys,
     .flags = kReadOnly | kBlocking, .acl = Acl::kStream,
     .syntax = "[COUNT count] [MAXCOUNT count] [MAXSIZE bytes] [BLOCK milliseconds] "
               "STREAMS key [key ...] id [id ...]",
     .summary = "Reads the entries after an id in each stream, and can wait for some."},
    {.name = "xreadgroup", .run = XReadGroup, .arity = AtLeast(7), .find_keys = FindKeys,
     .flags = kWrite | kBlocking | kPeersApply, .acl = Acl::kStream,
     .syntax = "GROUP group consumer [COUNT count] [MAXCOUNT count] [MAXSIZE bytes] "
               "[BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] "
               "STREAMS key [key ...] id [id ...]",
     .summary = "Takes a consumer's share of a group's new entries, or rereads its pending ones."},
};
// clang-format on

}  // namespace
}  // namespace stream_read_commands

std::span<const Command> ReadCommands() { return stream_read_commands::kRows; }

}  // namespace ebb::streams
