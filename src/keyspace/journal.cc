#include "keyspace/journal.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text/numbers.h"
#include "resp/resp_writer.h"

namespace ebb {

void Journal::AddReader(JournalReader& reader) {
  Cut();
  readers_.push_back(&reader);
}

void Journal::RemoveReader(JournalReader& reader) {
  Flush();
  std::erase(readers_, &reader);
}

void Journal::AppendMessage(size_t db, Args words) {
  if (std::ranges::none_of(readers_, &JournalReader::wants_messages)) return;
  BeginRecord(db);
  const size_t begin = pending_.size();
  AppendRequest(pending_, words);
  messages_.push_back({begin, pending_.size() - begin});
}

void Journal::Flush() {
  const size_t closed = unit_records_ == 0 ? pending_.size() : unit_begin_;
  if (closed == 0) return;
  const std::string_view records = pending_.view().substr(0, closed);
  for (JournalReader* reader : readers_) {
    if (messages_.empty() || reader->wants_messages()) reader->Consume(records);
    else if (const std::string rest = WithoutMessages(records); !rest.empty())
      reader->Consume(rest);
  }
  pending_.Consume(closed);
  std::erase_if(messages_, [closed](const Extent& message) { return message.begin < closed; });
  for (Extent& message : messages_) message.begin -= closed;
  unit_begin_ = 0;
}

void Journal::Cut() {
  Flush();
  selected_db_.reset();
}

void Journal::Abandon() {
  Flush();
  readers_.clear();
}

void Journal::Record(std::optional<size_t> db, Args words) {
  BeginRecord(db);
  AppendRequest(pending_, words);
}

void Journal::BeginRecord(std::optional<size_t> db) {
  if (depth_ > 0 && unit_records_++ == 0) unit_begin_ = pending_.size();
  if (db && db != selected_db_) {
    const NumberText index(*db);
    AppendRequest(pending_, std::array<std::string_view, 2>{"SELECT", index});
    selected_db_ = db;
  }
}

void Journal::CloseUnit() {
  if (unit_records_ > 1) {
    pending_.Insert(unit_begin_, kMulti);
    pending_.Append(kExec);
    for (Extent& message : std::views::reverse(messages_)) {
      if (message.begin < unit_begin_) break;
      message.begin += kMulti.size();
    }
  }
  unit_records_ = 0;
}

// Requires: `records` are the first of those pending.
std::string Journal::WithoutMessages(std::string_view records) const {
  std::string kept;
  size_t from = 0;
  for (const Extent& message : messages_) {
    if (message.begin >= records.size()) break;
    kept += records.substr(from, message.begin - from);
    from = message.begin + message.size;
  }
  kept += records.substr(from);
  return kept;
}

}  // namespace ebb
