#include "replication/local_expiry.h"

#include <chrono>

#include "resp/request_parser.h"

namespace ebb {
namespace {

using namespace std::chrono_literals;

constexpr Deadline kAtOnce = Deadline::At(0);

size_t DbIndex(std::string_view word) { return ParseUnsigned(word).value_or(0); }

// The database that a record's keys end up in.
size_t DestinationOf(const Command& command, Args record, size_t selected) {
  if (command.name == "move") return DbIndex(record[2]);
  if (command.name != "copy") return selected;
  for (Args options = record.From(3); !options.empty(); options.Take()) {
    if (options.Eat("DB", 1)) selected = DbIndex(options.front());
  }
  return selected;
}

}  // namespace

LocalExpiry::LocalExpiry(Env& env, ServerState& state, Store& store)
    : env_(env), state_(state), store_(store) {}

LocalExpiry::~LocalExpiry() {
  if (reads_journal_) store_.journal.RemoveReader(*this);
}

void LocalExpiry::FollowRole() {
  const bool wanted = state_.role.is_replica && !env_.config.replica_read_only;
  if (std::exchange(reads_journal_, wanted) != wanted) {
    if (wanted) store_.journal.AddReader(*this);
    else store_.journal.RemoveReader(*this);
  }
  if (!state_.role.is_replica) Forget();
}

Outcome<> LocalExpiry::AsPrimary(absl::FunctionRef<Outcome<>()> apply) {
  from_primary_ = true;
  Outcome<> applied = apply();
  store_.journal.Flush();
  from_primary_ = false;
  return applied;
}

void LocalExpiry::Consume(std::string_view records) {
  for (RequestWords words; !records.empty(); words.Clear()) {
    records.remove_prefix(*RequestParser().Parse(records, {.longest_bulk = UINT32_MAX}, words));
    Read(Args(words.views));
  }
}

void LocalExpiry::Read(Args record) {
  const Command& command = *env_.commands.Find(record[0]);
  if (command.name == "select") {
    selected_db_ = DbIndex(record[1]);
  } else if (command.name == "flushall") {
    Forget();
  } else if (command.name == "flushdb") {
    by_db_.erase(selected_db_);
  } else if (command.name == "swapdb") {
    std::swap(by_db_[DbIndex(record[1])], by_db_[DbIndex(record[2])]);
  } else if (!from_primary_) {
    Agenda& agenda = by_db_[DestinationOf(command, record, selected_db_)];
    command.ForEachKey(record, [&](size_t index, Flags<Access> access) {
      if (!access.HasAny(Access::kRO)) agenda.Put(record[index], kAtOnce);
    });
  }
}

void LocalExpiry::RunSlice() {
  env_.timers.Cancel(next_slice_);
  if (state_.pause.active()) return;
  Budget budget(env_.clock, 1ms);
  for (auto& [index, agenda] : by_db_) agenda.Run(store_.partition, index, budget);
  if (budget.exhausted())
    next_slice_ = env_.timers.At(env_.steady_now + 1ns, [this] { RunSlice(); });
}

void LocalExpiry::Agenda::Put(std::string_view key, Deadline when) {
  const auto item = by_key_.emplace(key, when).first;
  by_time_.erase({item->second, item->first});
  item->second = when;
  if (when == kNever) by_key_.erase(item);
  else by_time_.emplace(when, item->first);
}

void LocalExpiry::Agenda::Run(Partition& partition, size_t db_index, Budget& budget) {
  Db& db = partition.keyspace.db(db_index);
  constexpr int64_t kStepsPerKey = 8;
  const Instant now = db.keyspace().now();
  while (!by_time_.empty() && by_time_.begin()->first.PassedAt(now) && budget.Spend(kStepsPerKey)) {
    const std::string_view key = by_time_.begin()->second;
    EntryRef ref = db.raw_table().Find(db.keyspace().storage().hash(key));
    const auto next_deadline = [&] {
      return ref.exists() ? ref.entry().EarliestDeadline() : kNever;
    };
    if (next_deadline().PassedAt(now)) db.Reap(ref, budget);
    partition.Commit();
    Put(key, next_deadline());
  }
}

}  // namespace ebb
