#include "rules/feed.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <utility>

#include "base/log.h"
#include "base/text/words.h"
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

void AddWord(Effects::Deaths& deaths, std::string_view start, std::string_view rest = {}) {
  deaths.text += start;
  if (!rest.empty()) deaths.text += rest;
  deaths.word_ends.push_back(deaths.text.size());
}

void AddField(Effects::Deaths& deaths, std::string_view name, std::string_view value) {
  AddWord(deaths, name);
  AddWord(deaths, value);
}

void AddHashField(Effects::Deaths& deaths, std::string_view name, std::string_view value) {
  AddWord(deaths, "f:", name);
  AddWord(deaths, value);
}

}  // namespace

void Feed::NoteKey(Db& db, ActiveRule& rule, const Entry& entry, Death cause) {
  if (cause == Death::kEvicted && !HasRoomFor(cause))
    return ReportLoss(db, rule, 1, "unread entries take a quarter of maxmemory");
  Effects::Deaths& deaths = Begin(db, rule, entry, cause, entry.deadline());
  const size_t words_before = deaths.word_ends.size();
  const size_t bytes_before = deaths.text.size();
  size_t size = SizeOf(entry);
  if (size <= kLargestContents) {
    AddContents(deaths, entry);
    if (!entry.holds_object()) return;
    size = deaths.text.size() - bytes_before;  // The samples may have missed a huge member.
    if (size <= kLargestContents) return;
    deaths.word_ends.resize(words_before);
    deaths.text.resize(bytes_before);
  }
  AddField(deaths, "omitted", NumberText(size));
}

void Feed::NoteMember(Db& db, ActiveRule& rule, const Entry& collection,
                      const DyingMember& member) {
  Effects::Deaths& deaths = Begin(db, rule, collection, Death::kExpired, member.deadline);
  AddField(deaths, "member", member.name);
  if (member.value.size() > kLargestContents) {
    AddField(deaths, "omitted", NumberText(member.value.size()));
  } else if (collection.type() == Type::kHash) {
    AddHashField(deaths, member.name, member.value);
  } else if (collection.type() == Type::kSortedSet) {
    AddField(deaths, "score", NumberText(LoadAt<double>(member.value.data())));
  }
}

Effects::Deaths& Feed::Begin(Db& db, ActiveRule& rule, const Entry& entry, Death cause,
                             Deadline deadline) {
  Effects::Deaths& deaths = keyspace_.effects().rare().deaths;
  deaths.each.push_back({&db, &rule, deaths.word_ends.size()});
  AddField(deaths, "key", entry.key());
  AddField(deaths, "type", TypeName(entry.type()));
  AddField(deaths, "reason", cause == Death::kExpired ? "expired" : "evicted");
  AddField(deaths, "deadline", NumberText(deadline.unix_ms()));
  return deaths;
}

void Feed::AddContents(Effects::Deaths& deaths, const Entry& entry) const {
  if (entry.type() == Type::kString) {
    AddField(deaths, "value", entry.value());
  } else if (entry.type() == Type::kHash) {
    Members(&entry).ForEach(
        [&](const Member& field) { AddHashField(deaths, field.name.text(), field.value.text()); });
  } else {
    AddField(deaths, "dump", dump_(entry, keyspace_.config()));
  }
}

void Feed::Deliver(Effects::Deaths& deaths) {
  constexpr size_t kMostBytesKept = 64 << 10;
  if (deaths.each.empty()) return;
  const size_t used_before = keyspace_.storage().used_bytes();
  size_t offset = 0;
  for (size_t i = 0; i < deaths.each.size(); ++i) {
    const size_t end =
        i + 1 < deaths.each.size() ? deaths.each[i + 1].first_word : deaths.word_ends.size();
    WordList fields;
    for (size_t word = deaths.each[i].first_word; word < end; offset = deaths.word_ends[word++])
      fields.emplace_back(deaths.text.data() + offset, deaths.word_ends[word] - offset);
    Append(deaths.each[i], fields);
  }
  // A stream grows by blocks, so most entries take no new memory at once.
  const size_t used = keyspace_.storage().used_bytes();
  bytes_delivered_ += std::max(deaths.text.size(), used - std::min(used, used_before));
  space_.NoteAdded(deaths.text.size());
  deaths.each.clear();
  deaths.word_ends.clear();
  deaths.text.clear();
  if (deaths.text.capacity() > kMostBytesKept) std::exchange(deaths, {});
}

void Feed::Append(const Effects::Deaths::Death& death, std::span<const std::string_view> fields) {
  const Config& config = keyspace_.config();
  Storage& storage = keyspace_.storage();
  const std::string_view name = death.rule->feed.value();  // NOLINT(*-unchecked-optional-access)
  const auto lose = [&](size_t count, std::string_view why) {
    ReportLoss(*death.db, *death.rule, count, why);
  };
  KeyWriter key = death.db->Write(storage.hash(name));
  if (!key.Expect(Type::kStream)) return lose(1, "it is not a stream");
  auto& stream = EditOrMakeStream(key, config);
  const std::optional<StreamId> id = stream.history().last_id.NextAt(keyspace_.now());
  if (!id) return lose(1, "it has no id left");

  const auto max_length = static_cast<uint64_t>(death.rule->feed_max_length);
  stream.Append(*id, fields, config.encoding);
  const bool trims = max_length != 0 && stream.entries().size() > max_length;
  if (trims) {
    lose(stream.CountUnread(stream.entries().size() - max_length), "MAXLEN drops entries unread");
    stream.Trim({.max_length = max_length});
  }
  key.Commit(kAdded);

  if (!keyspace_.effects().journalling()) return;
  const NumberText length_text(max_length);
  const StreamIdText id_text(*id);
  WordList record = {"XADD", name};
  if (trims) record.insert(record.end(), {"MAXLEN", length_text.view()});
  record.push_back(id_text);
  record.insert(record.end(), fields.begin(), fields.end());
  keyspace_.effects().Record(death.db->index(), Args(record));
}

void Feed::ReportLoss(const Db& db, ActiveRule& rule, size_t count, std::string_view why) {
  constexpr Nanos kBetweenWarnings = std::chrono::minutes(1);
  keyspace_.stats().unfed += count;
  rule.tally.unfed += count;
  if (count == 0 || clock_.Steady() < next_warning_at_) return;
  next_warning_at_ = clock_.Steady() + kBetweenWarnings;
  log::Warning("The feed {} of database {} is losing deaths ({} so far): {}",
               Quote(rule.feed.value_or("")), db.index(), rule.tally.unfed, why);
}

}  // namespace ebb
