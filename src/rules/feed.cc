#include "rules/feed.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "base/log.h"
#include "base/text/words.h"
#include "engine/engine.h"
#include "keyspace/stream_access.h"
#include "types/members/members.h"
#include "types/stream/stream.h"

namespace ebb {
namespace {

using WordList = absl::InlinedVector<std::string_view, 32>;

constexpr Event kAdded = {"xadd", EventClass::kStream};

// The size of a string, or about the memory of anything else.
size_t SizeOf(const Entry& entry) {
  constexpr size_t kSamples = 64;
  return entry.holds_object() ? entry.MemoryUsage(kSamples) : entry.value().size();
}

}  // namespace

void Feed::NoteKey(Db& db, ActiveRule& rule, const Entry& entry, Death cause) {
  if (cause == Death::kEvicted && !HasRoomFor(cause))
    return ReportLoss(db, rule, 1, "unread entries take a quarter of maxmemory");
  Begin(db, rule, entry, cause, entry.deadline());
  const size_t words_before = word_ends_.size();
  const size_t bytes_before = text_.size();
  size_t size = SizeOf(entry);
  if (size <= kLargestContents) {
    AddContents(entry);
    if (!entry.holds_object()) return;
    size = text_.size() - bytes_before;  // The samples may have missed a huge member.
    if (size <= kLargestContents) return;
    word_ends_.resize(words_before);
    text_.resize(bytes_before);
  }
  AddField("omitted", NumberText(size));
}

void Feed::NoteMember(Db& db, ActiveRule& rule, const Entry& collection,
                      const DyingMember& member) {
  Begin(db, rule, collection, Death::kExpired, member.deadline);
  AddField("member", member.name);
  if (member.value.size() > kLargestContents) {
    AddField("omitted", NumberText(member.value.size()));
  } else if (collection.type() == Type::kHash) {
    AddHashField(member.name, member.value);
  } else if (collection.type() == Type::kSortedSet) {
    AddField("score", NumberText(Load<double>(member.value.data())));
  }
}

void Feed::Begin(Db& db, ActiveRule& rule, const Entry& entry, Death cause, Deadline deadline) {
  notices_.push_back({&db, &rule, word_ends_.size()});
  AddField("key", entry.key());
  AddField("type", TypeName(entry.type()));
  AddField("reason", cause == Death::kExpired ? "expired" : "evicted");
  AddField("deadline", NumberText(deadline.unix_ms()));
}

void Feed::AddContents(const Entry& entry) {
  if (entry.type() == Type::kString) {
    AddField("value", entry.value());
  } else if (entry.type() == Type::kHash) {
    Members(&entry).ForEach(
        [this](const Member& field) { AddHashField(field.name.text(), field.value.text()); });
  } else if (const auto dump = engine_.services.dump_value) {
    AddField("dump", dump(entry, engine_.config));
  } else {
    AddField("omitted", NumberText(SizeOf(entry)));
  }
}

void Feed::AddWord(std::string_view start, std::string_view rest) {
  text_ += start;
  if (!rest.empty()) text_ += rest;
  word_ends_.push_back(text_.size());
}

void Feed::AddField(std::string_view name, std::string_view value) {
  AddWord(name);
  AddWord(value);
}

void Feed::AddHashField(std::string_view name, std::string_view value) {
  AddWord("f:", name);
  AddWord(value);
}

void Feed::Deliver() {
  constexpr size_t kMostBytesKept = 64 << 10;
  if (notices_.empty()) return;
  const size_t used_before = engine_.storage.used_bytes();
  size_t offset = 0;
  for (size_t i = 0; i < notices_.size(); ++i) {
    const size_t end = i + 1 < notices_.size() ? notices_[i + 1].first_word : word_ends_.size();
    WordList fields;
    for (size_t word = notices_[i].first_word; word < end; offset = word_ends_[word++])
      fields.emplace_back(text_.data() + offset, word_ends_[word] - offset);
    Append(notices_[i], fields);
  }
  // A stream grows by blocks, so most entries take no new memory at once.
  const size_t used = engine_.storage.used_bytes();
  bytes_delivered_ += std::max(text_.size(), used - std::min(used, used_before));
  space_.NoteAdded(text_.size());
  notices_.clear();
  word_ends_.clear();
  text_.clear();
  if (text_.capacity() > kMostBytesKept) {
    notices_.shrink_to_fit();
    word_ends_.shrink_to_fit();
    text_.shrink_to_fit();
  }
}

void Feed::Append(const Notice& notice, std::span<const std::string_view> fields) {
  const Config& config = engine_.config;
  Storage& storage = engine_.storage;
  const std::string_view name = notice.rule->feed.value();  // NOLINT(*-unchecked-optional-access)
  const auto lose = [&](size_t count, std::string_view why) {
    ReportLoss(*notice.db, *notice.rule, count, why);
  };
  KeyWriter key = notice.db->Write(storage.hash(name));
  if (!key.Expect(Type::kStream)) return lose(1, "it is not a stream");
  auto& stream = EditOrMakeStream(key, config);
  const std::optional<StreamId> id = stream.history().last_id.NextAt(engine_.keyspace.now());
  if (!id) return lose(1, "it has no id left");

  const auto max_length = static_cast<uint64_t>(notice.rule->feed_max_length);
  stream.Append(*id, fields, config.encoding);
  const bool trims = max_length != 0 && stream.entries().size() > max_length;
  if (trims) {
    lose(stream.CountUnread(stream.entries().size() - max_length), "MAXLEN drops entries unread");
    stream.Trim({.max_length = max_length});
  }
  key.Commit(kAdded);

  if (!engine_.journal.has_readers()) return;
  const NumberText length_text(max_length);
  const StreamIdText id_text(*id);
  WordList record = {"XADD", name};
  if (trims) record.insert(record.end(), {"MAXLEN", length_text.view()});
  record.push_back(id_text);
  record.insert(record.end(), fields.begin(), fields.end());
  engine_.journal.Append(notice.db->index(), Args(record));
}

void Feed::ReportLoss(const Db& db, ActiveRule& rule, size_t count, std::string_view why) {
  constexpr Nanos kBetweenWarnings = std::chrono::minutes(1);
  engine_.keyspace.stats().unfed += count;
  rule.tally.unfed += count;
  if (count == 0 || engine_.steady_now() < next_warning_at_) return;
  next_warning_at_ = engine_.steady_now() + kBetweenWarnings;
  log::Warning("The feed {} of database {} is losing deaths ({} so far): {}",
               Quote(rule.feed.value_or("")), db.index(), rule.tally.unfed, why);
}

}  // namespace ebb
