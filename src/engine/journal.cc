#include "engine/journal.h"

#include <algorithm>
#include <array>

#include "resp/request_parser.h"
#include "resp/resp_writer.h"

namespace ebb {
namespace {

std::string WithoutMessages(std::string_view records) {
  std::string kept;
  for (Words words; !records.empty(); words.Clear()) {
    const size_t length = *RequestParser().Parse(records, {.longest_bulk = UINT32_MAX}, words);
    if (Args args(words.views); !args.Eat("PUBLISH") && !args.Eat("SPUBLISH")) {
      kept += records.substr(0, length);
    }
    records.remove_prefix(length);
  }
  return kept;
}

}  // namespace

void Journal::AddReader(JournalReader& reader) {
  Cut();
  readers_.push_back(&reader);
}

void Journal::RemoveReader(JournalReader& reader) {
  Flush();
  std::erase(readers_, &reader);
}

void Journal::AppendMessage(size_t db, Args words) {
  if (std::ranges::any_of(readers_, &JournalReader::wants_messages)) {
    Record(db, words);
    has_messages_ = true;
  }
}

void Journal::Flush() {
  const size_t closed = unit_records_ == 0 ? pending_.size() : unit_begin_;
  if (closed == 0) return;
  const std::string_view records = pending_.view().substr(0, closed);
  for (JournalReader* reader : readers_) {
    if (!has_messages_ || reader->wants_messages()) reader->Consume(records);
    else if (const std::string rest = WithoutMessages(records); !rest.empty())
      reader->Consume(rest);
  }
  pending_.Consume(closed);
  has_messages_ &= !pending_.empty();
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
  if (depth_ > 0 && unit_records_++ == 0) unit_begin_ = pending_.size();
  if (db && db != selected_db_) {
    const NumberText index(*db);
    AppendRequest(pending_, std::array<std::string_view, 2>{"SELECT", index});
    selected_db_ = db;
  }
  AppendRequest(pending_, words);
}

void Journal::CloseUnit() {
  if (unit_records_ > 1) {
    pending_.Insert(unit_begin_, "*1\r\n$5\r\nMULTI\r\n");
    pending_.Append("*1\r\n$4\r\nEXEC\r\n");
  }
  unit_records_ = 0;
}

}  // namespace ebb
