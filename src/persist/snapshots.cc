#include "persist/snapshots.h"

#include <algorithm>

#include "base/log.h"

namespace ebb {

Snapshots::Snapshots(Env& env, ServerState& state, Store& store, const Dataset& dataset,
                     Child& child)
    : env_(env),
      state_(state),
      store_(store),
      dataset_(dataset),
      child_(child),
      last_saved_(env.clock.Now()) {}

Path Snapshots::path() const { return Path(env_.config.dir) / env_.config.dbfilename; }

Outcome<> Snapshots::Claim() {
  return lock_.Take(env_.files, env_.config.dir, env_.config.dbfilename);
}

Outcome<> Snapshots::Save() {
  ++record_.runs;
  Outcome<> outcome = Claim();
  if (outcome) outcome = dataset_.WriteFile(Purpose::kSnapshot, path());
  return Conclude(outcome, store_.partition.changes());
}

Outcome<> Snapshots::SaveInBackground() {
  scheduled_ = false;
  record_.Begin(env_.steady_now);
  draft_ = DraftOf(path());
  const uint64_t changes = store_.partition.changes();
  Outcome<> started = Claim();
  if (started) {
    started = child_.Start({
        .purpose = Purpose::kSnapshot,
        .work = [this] { return dataset_.WriteFile(Purpose::kSnapshot, path()); },
        .done =
            [this, changes](const Outcome<>& outcome) {
              env_.files.Remove(draft_);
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
  env_.files.Remove(draft_);
  record_.began.reset();
}

void Snapshots::StartIfDue() {
  if (scheduled_ || (IsAtSavePoint() && record_.MayStartByItself(env_.steady_now))) {
    std::ignore = SaveInBackground();
  }
}

void Snapshots::MarkUnchanged() { changes_saved_ = store_.partition.changes(); }

uint64_t Snapshots::unsaved_changes() const { return store_.partition.changes() - changes_saved_; }

bool Snapshots::IsAtSavePoint() const {
  const int64_t seconds = (store_.partition.keyspace.now() - last_saved_) / 1000;
  // After a failure, writes may be refused until a save succeeds, so none can be waited for.
  return std::ranges::any_of(env_.config.save, [&](const SavePoint& point) {
    return record_.failures_in_a_row > 0 ||
           (seconds >= point.seconds && std::cmp_greater_equal(unsaved_changes(), point.changes));
  });
}

Outcome<> Snapshots::Conclude(const Outcome<>& outcome, uint64_t changes) {
  record_.End(env_.clock.Steady(), outcome.has_value());
  state_.snapshot_failed = !outcome;
  if (outcome) {
    changes_saved_ = changes;
    last_saved_ = env_.clock.Now();
    log::Notice("DB saved on disk");
    after_saving();
  } else {
    log::Warning("The snapshot failed: {}", outcome.error());
  }
  return outcome;
}

}  // namespace ebb
