#include "commands/stream/courier.h"

#include <algorithm>

namespace ebb::streams {

Courier::Courier(Call& call, KeyWriter& key, std::string_view group_name,
                 std::string_view consumer_name)
    : call_(call),
      key_(key),
      group_name_(group_name),
      stream_(EditStream(key)),
      group_(*stream_.FindGroup(group_name)),
      journalled_position_(group_.last_delivered),
      consumer_(Meet(consumer_name)) {
  consumer_.seen_at = call.now;
  call.JournalNothing();
}

Courier::~Courier() {
  if (owes_position_ || journalled_position_ != group_.last_delivered) {
    call_.JournalAs("XGROUP", "SETID", key_.name(), group_name_,
                    StreamIdText(group_.last_delivered).view(), "ENTRIESREAD",
                    group_.entries_read.value_or(-1));
    changed_ = true;
  }
  if (owes_consumer_) {
    call_.JournalAs("XGROUP", "CREATECONSUMER", key_.name(), group_name_, consumer_.name());
  }
  if (changed_) key_.CommitBookkeeping();
}

void Courier::Deliver(StreamId id, Instant time, int64_t count) {
  Record(id, time, count);
  consumer_.active_at = call_.now;
  changed_ = true;
}

void Courier::DeliverAgain(StreamId id) {
  Record(id, call_.now, OneMoreDelivery(group_.pending().at(id).count));
}

// XCLAIM cannot carry the count of entries read, so the position is journalled once, at the end.
void Courier::Advance(StreamId id) {
  stream_.Advance(group_, id);
  owes_position_ = true;
}

void Courier::SkipTo(StreamId id) { group_.last_delivered = std::max(group_.last_delivered, id); }

void Courier::Abandon(StreamId id) {
  if (!group_.Acknowledge(id)) return;
  call_.JournalAs("XACK", key_.name(), group_name_, StreamIdText(id).view());
  changed_ = true;
}

void Courier::Record(StreamId id, Instant time, int64_t count) {
  group_.SetPending(id, {&consumer_, time, count});
  owes_consumer_ = false;
  if (!owes_position_) journalled_position_ = group_.last_delivered;
  if (!call_.journalling()) return;
  call_.JournalAs("XCLAIM", key_.name(), group_name_, consumer_.name(), "0",
                  StreamIdText(id).view(), "TIME", time, "RETRYCOUNT", count, "FORCE", "JUSTID",
                  "LASTID", StreamIdText(journalled_position_).view());
}

Consumer& Courier::Meet(std::string_view name) {
  if (Consumer* known = group_.FindConsumer(name)) return *known;
  Consumer& added = *group_.AddConsumer(name, call_.now);
  owes_consumer_ = true;
  key_.CommitBookkeeping(kConsumerCreated);
  return added;
}

}  // namespace ebb::streams
