// Adding to a stream and trimming it, and the idempotent producers that XADD serves.

#include <algorithm>
#include <array>
#include <optional>

#include "base/text/format.h"
#include "commands/stream/common.h"

namespace ebb::streams {
namespace stream_add_commands {
namespace {

constexpr Event kAdded = {"xadd", EventClass::kStream};
constexpr Event kTrimmed = {"xtrim", EventClass::kStream};

constexpr const char* kIdTooSmall =
    "ERR The ID specified in XADD is equal or smaller than the target stream top item";

using RecordWords = absl::InlinedVector<std::string_view, 32>;

// The options that XADD and XTRIM have in common.
class Trimming {
 public:
  bool wanted() const { return !strategy_.empty(); }

  // Says whether the next word began one of them.
  Result<bool> Eat(Args& args) {
    const std::string_view keyword = args.front();
    if (args.Eat("MAXLEN", 1)) {
      EBB_TRY(TakeThreshold(keyword, args));
      goal_.max_length = EBB_TRY(ToSize(threshold_, "ERR The MAXLEN argument must be >= 0."));
    } else if (args.Eat("MINID", 1)) {
      EBB_TRY(TakeThreshold(keyword, args));
      // No entry has the id 0-0.
      goal_.last_id = EBB_TRY(ToId(threshold_)).Previous().value_or(StreamId());
    } else if (args.Eat("LIMIT", 1)) {
      limit_ = EBB_TRY(ToSize(args.Take(), "ERR The LIMIT argument must be >= 0."));
    } else {
      return EatReferences(args, references_);
    }
    return true;
  }

  Status Settle(const Call& call, bool required) {
    if (!wanted() && limit_.value_or(0) != 0) {
      return Fail("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    }
    if (!wanted() && required) {
      return Fail("ERR syntax error, XTRIM must be called with a trimming strategy");
    }
    // Redis leaves LIMIT in a command whose "~" it has made exact.
    if (call.replaying()) return {};
    if (limit_ && !approximate()) {
      return Fail("ERR syntax error, LIMIT cannot be used without the special ~ option");
    }
    const uint64_t limit = limit_.value_or(DefaultLimit(call.config.encoding));
    if (approximate() && limit != 0) goal_.most_removed = limit;
    return {};
  }

  size_t Apply(Stream& stream) const {
    return wanted() ? stream.Trim(goal_, references_.value_or(References::kKeep)) : 0;
  }

  // An approximate trim depends on where blocks end, so it is journalled as the length it left.
  void Describe(RecordWords& words, std::string_view length_left) const {
    if (!wanted()) return;
    if (approximate()) words.insert(words.end(), {"MAXLEN", "=", length_left});
    else words.insert(words.end(), {strategy_, threshold_});
    if (references_ == References::kDelete) words.emplace_back("DELREF");
    if (references_ == References::kRespect) words.emplace_back("ACKED");
  }

 private:
  static Result<uint64_t> ToSize(std::string_view word, const char* if_negative) {
    const int64_t size = EBB_TRY(ToInteger(word));
    if (size < 0) return Fail(if_negative);
    return size;
  }

  // A hundred blocks.
  static uint64_t DefaultLimit(const EncodingLimits& limits) {
    const int64_t block = limits.stream_node_max_entries;
    return 100 * (block == 0 ? 100 : std::min<int64_t>(block, 10'000));
  }

  bool approximate() const { return goal_.whole_blocks_only; }

  Status TakeThreshold(std::string_view keyword, Args& args) {
    if (wanted()) {
      return Fail("ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    }
    strategy_ = keyword;
    goal_.whole_blocks_only = args.Eat("~", 1);
    if (!approximate()) args.Eat("=", 1);
    threshold_ = args.Take();
    return {};
  }

  std::string_view strategy_;
  std::string_view threshold_;
  TrimGoal goal_;
  std::optional<uint64_t> limit_;
  std::optional<References> references_;
};

// "*", "ms-*" or a whole id.
struct WantedId {
  static Result<WantedId> Parse(std::string_view word) {
    if (word == "*") return WantedId();
    if (!word.ends_with("-*")) return WantedId{EBB_TRY(ToId(word)), true};
    const std::optional<uint64_t> ms = ParseUnsigned(word.substr(0, word.size() - 2));
    if (!ms) return Fail(kInvalidId);
    return WantedId{StreamId{*ms, 0}};
  }

  Result<StreamId> Follow(StreamId last, Instant now) const {
    const std::optional<StreamId> next = given ? last.Next() : last.NextAt(now);
    if (!next) {
      return Fail("ERR The stream has exhausted the last possible ID, unable to add more items");
    }
    if (!given || (!whole && given->ms == next->ms)) return *next;
    if (*given <= last) return Fail(kIdTooSmall);
    return *given;
  }

  std::optional<StreamId> given;
  bool whole = false;
};

struct Addition {
  bool may_make_stream = true;
  Trimming trimming;
  Args idempotence;  // "IDMP producer message", "IDMPAUTO producer", or nothing.
  WantedId id;
  Args fields;
};

Result<bool> EatIdempotence(Args& args, Args& idempotence) {
  const Args from = args;
  const bool automatic = args.Eat("IDMPAUTO", 1);
  if (!automatic && !args.Eat("IDMP", 2)) return false;
  if (!idempotence.empty()) return Fail("ERR syntax error, IDMP/IDMPAUTO specified multiple times");
  if (args.Take().empty()) {
    return Fail("ERR syntax error, {} requires a non-empty producer ID",
                automatic ? "IDMPAUTO" : "IDMP");
  }
  if (!automatic && args.Take().empty()) {
    return Fail("ERR syntax error, IDMP requires a non-empty idempotent ID");
  }
  idempotence = from.first(automatic ? 2 : 3);
  return true;
}

Status CheckFields(Args fields) {
  if (fields.empty() || fields.size() % 2 != 0) return Fail(errors::kWrongArity, "xadd");
  size_t size = 0;
  for (const std::string_view word : fields) size += word.size();
  if (size > StreamBlock::kLargestEntry) return Fail("ERR Elements are too large to be stored");
  return {};
}

Status ParseAddition(const Call& call, Addition& addition) {
  Args args = call.args.From(2);
  while (!args.empty() && args.front() != "*") {
    if (EBB_TRY(addition.trimming.Eat(args))) continue;
    if (EBB_TRY(EatIdempotence(args, addition.idempotence))) continue;
    if (!args.Eat("NOMKSTREAM")) break;
    addition.may_make_stream = false;
  }
  if (!args.empty()) addition.id = EBB_TRY(WantedId::Parse(args.Take()));
  if (addition.id.given && !addition.idempotence.empty() && !call.replaying()) {
    return Fail("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs");
  }
  EBB_TRY(addition.trimming.Settle(call, false));
  EBB_TRY(CheckFields(addition.fields = args));
  if (addition.id.whole && addition.id.given == StreamId()) {
    return Fail("ERR The ID specified in XADD must be greater than 0-0");
  }
  return {};
}

// The name under which an idempotent producer's message is remembered.
class MessageName {
 public:
  explicit MessageName(const Addition& addition) {
    if (addition.idempotence.size() == 3) given_ = addition.idempotence[2];
    else fingerprint_ = FingerprintOf(addition.fields);
  }

  std::string_view view() const {
    return given_.empty() ? std::string_view(fingerprint_.data(), fingerprint_.size()) : given_;
  }

 private:
  std::string_view given_;
  std::array<char, 16> fingerprint_{};
};

void Remember(const Call& call, Producers& producers, std::string_view producer,
              std::string_view message, StreamId id) {
  // Nothing else clears out a replica's old messages.
  Budget a_few = Budget::OfSteps(8);
  producers.ForgetExpired(call.now, a_few);
  producers.Remember(producer, message, id);
  ++producers.messages_added;
}

// Gives the entry that the message was added as, if it has been sent before.
std::optional<StreamId> FindRepeat(const Call& call, const Addition& addition,
                                   Producers& producers) {
  // A journal has settled the question: it names an id, except where Redis passes on a repeat.
  if (call.replaying()) return addition.id.given ? std::nullopt : std::optional(StreamId());
  return producers.Find(addition.idempotence[1], MessageName(addition).view());
}

void JournalAddition(Call& call, const Addition& addition, const Stream& stream,
                     std::string_view id) {
  if (!call.journalling()) return;
  RecordWords words = {call.args[0], call.args[1]};
  const NumberText length(stream.entries().size());
  words.insert(words.end(), addition.idempotence.begin(), addition.idempotence.end());
  addition.trimming.Describe(words, length);
  words.push_back(id);
  words.insert(words.end(), addition.fields.begin(), addition.fields.end());
  call.JournalWords(Args(words));
}

Status XAdd(Call& call) {
  Addition addition;
  EBB_TRY(ParseAddition(call, addition));
  KeyWriter key = call.Write(1);
  EBB_TRY(key.Expect(Type::kStream));
  if (!key.exists() && !addition.may_make_stream) return call.reply.Null();

  Stream& stream = EditOrMakeStream(key, call.config);
  Producers& producers = stream.producers();
  const bool idempotent = !addition.idempotence.empty();
  if (const auto first = idempotent ? FindRepeat(call, addition, producers) : std::nullopt) {
    ++producers.repeats_refused;
    return WriteId(call.reply, *first);
  }
  const StreamId id = EBB_TRY(addition.id.Follow(stream.history().last_id, call.now));

  stream.Append(id, addition.fields, call.config.encoding);
  if (idempotent) {
    Remember(call, producers, addition.idempotence[1], MessageName(addition).view(), id);
  }
  const bool trimmed = addition.trimming.Apply(stream) > 0;
  const StreamIdText id_text(id);
  JournalAddition(call, addition, stream, id_text);
  key.Commit(kAdded);
  if (trimmed) call.db.Notice(call.key(1), kTrimmed);
  return call.reply.Bulk(id_text);
}

Status XTrim(Call& call) {
  Trimming trimming;
  for (Args args = call.args.From(2); !args.empty();) {
    if (!EBB_TRY(trimming.Eat(args))) return Fail(errors::kSyntax);
  }
  EBB_TRY(trimming.Settle(call, true));
  KeyWriter key = call.Write(1);
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  const size_t removed = stream != nullptr ? trimming.Apply(*stream) : 0;
  if (removed == 0) return call.reply.Integer(0);

  RecordWords words = {call.args[0], call.args[1]};
  const NumberText length(stream->entries().size());
  trimming.Describe(words, length);
  call.JournalWords(Args(words));
  key.Commit(kTrimmed);
  return call.reply.Integer(static_cast<int64_t>(removed));
}

Status TakeWindowSetting(const Call& call, Args& args, std::string_view name, int64_t most,
                         std::string_view unit, std::optional<int64_t>& setting) {
  if (setting) return Fail("ERR {} specified multiple times", name);
  setting = EBB_TRY(ToInteger(args.Take()));
  if (*setting >= 1 && *setting <= most) return {};
  return call.FailWith(Format("ERR {} must be between 1 and {} {}", name, most, unit));
}

Status XCfgSet(Call& call) {
  KeyWriter key = call.Write(1);
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  if (stream == nullptr) return Fail(errors::kNoSuchKey);
  if (call.args.size() == 2) return Fail("ERR At least one parameter must be specified");
  std::optional<int64_t> seconds;
  std::optional<int64_t> messages;
  for (Args args = call.args.From(2); !args.empty();) {
    if (args.Eat("IDMP-DURATION", 1)) {
      EBB_TRY(TakeWindowSetting(call, args, "IDMP-DURATION", IdempotenceWindow::kMostSeconds,
                                "seconds", seconds));
    } else if (args.Eat("IDMP-MAXSIZE", 1)) {
      EBB_TRY(TakeWindowSetting(call, args, "IDMP-MAXSIZE", IdempotenceWindow::kMostMessages,
                                "entries", messages));
    } else {
      return Fail(errors::kSyntax);
    }
  }

  const IdempotenceWindow old = stream->producers().window();
  const IdempotenceWindow window = {seconds.value_or(old.seconds), messages.value_or(old.messages)};
  if (window != old) {
    stream->producers().Reset(window);
    key.CommitBookkeeping();
  }
  return call.reply.Ok();
}

Status XIdmpRecord(Call& call) {
  const std::string_view producer = call.args[2];
  const std::string_view message = call.args[3];
  const StreamId id = EBB_TRY(ToId(call.args[4]));
  if (producer.empty()) return Fail("ERR producer ID must be non-empty");
  if (message.empty()) return Fail("ERR idempotent ID must be non-empty");
  KeyWriter key = call.Write(1);
  Stream* stream = EBB_TRY(EditStreamIfAny(key));
  if (stream == nullptr) return Fail(errors::kNoSuchKey);
  if (!stream->entries().Contains(id)) return Fail("ERR No such message in stream");

  const std::optional<StreamId> known = stream->producers().Find(producer, message);
  if (known == id) return call.reply.Ok();
  if (known && !call.replaying()) {
    return Fail("ERR IID already exists for this producer with a different stream ID");
  }
  Remember(call, stream->producers(), producer, message, id);
  key.CommitBookkeeping();
  return call.reply.Ok();
}

bool HasOptionOfRedis(Args record) {
  return record.size() > 2 &&
         record.From(2).HasAnyOf({"KEEPREF", "DELREF", "ACKED", "IDMP", "IDMPAUTO"});
}

// clang-format off
constexpr Command kRows[] = {
    {.name = "xadd", .run = XAdd, .arity = AtLeast(5), .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kDenyOom | kFast | kPeersApply,
     .needs_redis = HasOptionOfRedis, .acl = Acl::kStream,
     .syntax = "key [NOMKSTREAM] [KEEPREF|DELREF|ACKED] [IDMPAUTO producer|IDMP producer message] "
               "[<MAXLEN|MINID> [=|~] threshold [LIMIT count]] <*|id> field value [field value ...]",
     .summary = "Appends an entry to a stream, and may trim its oldest."},
    {.name = "xtrim", .run = XTrim, .arity = AtLeast(4), .keys = KeyAt(1, use::kDelete),
     .flags = kWrite | kPeersApply,
     .needs_redis = HasOptionOfRedis, .acl = Acl::kStream,
     .syntax = "key <MAXLEN|MINID> [=|~] threshold [LIMIT count] [KEEPREF|DELREF|ACKED]",
     .summary = "Removes a stream's oldest entries, down to a length or up to an id."},
    {.name = "xcfgset", .run = XCfgSet, .arity = AtLeast(2), .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kFast | kRedisApplies, .acl = Acl::kStream,
     .syntax = "key [IDMP-DURATION seconds] [IDMP-MAXSIZE messages]",
     .summary = "Sets for how long, and for how many messages, a stream recognises a repeat."},
    {.name = "xidmprecord", .run = XIdmpRecord, .arity = 5, .keys = KeyAt(1, use::kUpdate),
     .flags = kWrite | kDenyOom | kFast | kRedisApplies, .acl = Acl::kStream,
     .syntax = "key producer message id",
     .summary = "Records which producer's message an entry was. For logs and replicas."},
};
// clang-format on

}  // namespace
}  // namespace stream_add_commands

std::span<const Command> AddCommands() { return stream_add_commands::kRows; }

}  // namespace ebb::streams
