#include "replication/local_expiry.h"

#include <chrono>

#include "engine/engine.h"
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

LocalExpiry::LocalExpiry(Engine& engine) : engine_(engine) {
  engine.EveryTick([this] { RunSlice(); });
  engine.settings.OnChange("replica-read-only", [this]() -> Outcome<> {
    FollowRole();
    return {};
  });
}

LocalExpiry::~LocalExpiry() {
  if (reads_journal_) engine_.journal.RemoveReader(*this);
}

void LocalExpiry::FollowRole() {
  const bool wanted = engine_.role.is_replica && !engine_.config.replica_read_only;
  if (std::exchange(reads_journal_, wanted) != wanted) {
    if (wanted) engine_.journal.AddReader(*this);
    else engine_.journal.RemoveReader(*this);
  }
  if (!engine_.role.is_replica) Forget();
}

Outcome<> LocalExpiry::AsPrimary(absl::FunctionRef<Outcome<>()> apply) {
  from_primary_ = true;
  Outcome<> applied = apply();
  engine_.journal.Flush();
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
  const Command& command = *engine_.commands.Find(record[0]);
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
  engine_.timers.Cancel(next_slice_);
  if (engine_.pause.active()) return;
  Budget budget(engine_.clock, 1ms);
  for (auto& [index, agenda] : by_db_) agenda.Run(engine_.keyspace.db(index), budget);
  if (budget.exhausted())
    next_slice_ = engine_.timers.At(engine_.steady_now() + 1ns, [this] { RunSlice(); });
}

void LocalExpiry::Agenda::Put(std::string_view key, Deadline when) {
  const auto item = by_key_.emplace(key, when).first;
  by_time_.erase({item->second, item->first});
  item->second = when;
  if (when == kNever) by_key_.erase(item);
  else by_time_.emplace(when, item->first);
}

void LocalExpiry::Agenda::Run(Db& db, Budget& budget) {
  constexpr int64_t kStepsPerKey = 8;
  const Instant now = db.keyspace().now();
  while (!by_time_.empty() && by_time_.begin()->first.PassedAt(now) && budget.Spend(kStepsPerKey)) {
    const std::string_view key = by_time_.begin()->second;
    EntryRef ref = db.raw_table().Find(db.keyspace().storage().hash(key));
    const auto next_deadline = [&] {
      return ref.exists() ? ref.entry().EarliestDeadline() : kNever;
    };
    if (next_deadline().PassedAt(now)) db.Reap(ref, budget);
    Put(key, next_deadline());
  }
}

}  // namespace ebb
