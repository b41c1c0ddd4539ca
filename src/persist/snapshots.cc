#include "persist/snapshots.h"

#include <algorithm>

#include "base/log.h"
#include "engine/engine.h"

namespace ebb {

Snapshots::Snapshots(Engine& engine, const Dataset& dataset, Child& child)
    : engine_(engine), dataset_(dataset), child_(child), last_saved_(engine.clock.Now()) {}

Path Snapshots::path() const { return Path(engine_.config.dir) / engine_.config.dbfilename; }

Outcome<> Snapshots::Claim() { return lock_.Take(engine_.config.dir, engine_.config.dbfilename); }

Outcome<> Snapshots::Save() {
  ++record_.runs;
  Outcome<> outcome = Claim();
  if (outcome) outcome = dataset_.WriteFile(Purpose::kSnapshot, path());
  return Conclude(outcome, engine_.keyspace.changes());
}

Outcome<> Snapshots::SaveInBackground() {
  scheduled_ = false;
  record_.Begin(engine_.steady_now());
  draft_ = DraftOf(path());
  const uint64_t changes = engine_.keyspace.changes();
  Outcome<> started = Claim();
  if (started) {
    started = child_.Start({
        .purpose = Purpose::kSnapshot,
        .work = [this] { return dataset_.WriteFile(Purpose::kSnapshot, path()); },
        .done =
            [this, changes](const Outcome<>& outcome) {
              RemoveFile(draft_);
              std::ignore = Conclude(outcome, changes);
            },
    });
  }
  if (!started) return Conclude(started, changes);
  log::Notice("Background saving started");
  return {};
}

void Snapshots::Cancel() {
  scheduled_ = false;
  if (!in_progress()) return;
  child_.Kill();
  RemoveFile(draft_);
  record_.began.reset();
}

void Snapshots::StartIfDue() {
  if (scheduled_ || (IsAtSavePoint() && record_.MayStartByItself(engine_.steady_now()))) {
    std::ignore = SaveInBackground();
  }
}

void Snapshots::MarkUnchanged() { changes_saved_ = engine_.keyspace.changes(); }

uint64_t Snapshots::unsaved_changes() const { return engine_.keyspace.changes() - changes_saved_; }

bool Snapshots::IsAtSavePoint() const {
  const int64_t seconds = (engine_.keyspace.now() - last_saved_) / 1000;
  // After a failure, writes may be refused until a save succeeds, so none can be waited for.
  return std::ranges::any_of(engine_.config.save, [&](const SavePoint& point) {
    return record_.failures_in_a_row > 0 ||
           (seconds >= point.seconds && std::cmp_greater_equal(unsaved_changes(), point.changes));
  });
}

Outcome<> Snapshots::Conclude(const Outcome<>& outcome, uint64_t changes) {
  record_.End(engine_.clock.Steady(), outcome.has_value());
  engine_.snapshot_failed = !outcome;
  if (outcome) {
    changes_saved_ = changes;
    last_saved_ = engine_.clock.Now();
    log::Notice("DB saved on disk");
    after_saving();
  } else {
    log::Warning("The snapshot failed: {}", outcome.error());
  }
  return outcome;
}

}  // namespace ebb
