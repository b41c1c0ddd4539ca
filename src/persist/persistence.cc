#include "persist/persistence.h"

#include <chrono>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text/format.h"
#include "base/text/words.h"
#include "persist/log/replay.h"
#include "persist/saved_rules.h"

namespace ebb {

Persistence::Persistence(Env& env, ServerState& state, Sessions& sessions, Store& store,
                         Dispatcher& dispatcher, LibraryAccess libraries, Post post)
    : child(env, store),
      dataset(env, state, store, dispatcher, std::move(libraries)),
      snapshots(env, state, store, dataset, child),
      log(env, state, sessions, store, dispatcher, dataset, child, snapshots, std::move(post)),
      env_(env),
      state_(state),
      store_(store),
      dispatcher_(dispatcher) {}

Outcome<> Persistence::Start() {
  const Config& config = env_.config;
  if (config.appendonly) EBB_TRY(log.Claim());
  if (config.appendonly || !config.save.empty()) {
    EBB_TRY(snapshots.Claim());
    env_.files.Remove(DraftOf(snapshots.path()));
  }
  store_.rules.Adopt({});  // So that it shows which of the config's the files lack.
  EBB_TRY(WhileLoading([this] { return LoadAtStart(); }));
  snapshots.MarkUnchanged();
  // What was replayed is not this server's traffic.
  store_.partition.keyspace.stats() = {};
  for (CommandStats& tally : env_.stats.commands) tally = {};
  env_.stats.commands_processed = 0;
  for (ActiveRule& rule : store_.rules.all()) rule.tally = {};
  // A log that goes on is told of the config's rules. A new one has them in its base.
  if (config.appendonly && opens_loaded_log_) EBB_TRY(log.Open());
  EBB_TRY(ImposeConfiguredRules());
  if (!config.appendonly || opens_loaded_log_) return {};
  return EBB_TRY(log.ExistsOnDisk()) ? log.Restart() : log.Open();
}

Outcome<> Persistence::ImposeConfiguredRules() {
  RuleBook& book = store_.rules;
  const std::vector<Rule> loaded(std::from_range, book.all());
  for (const Rule& rule : env_.config.rules) {
    if (const Rule* saved = FindRule(loaded, rule.prefix)) {
      if (*saved == rule) continue;
      log::Warning("The config's rule for {} replaces the different one that was saved",
                   Quote(rule.prefix));
    }
    if (const Outcome<> put = book.Put(rule); !put)
      return Problem("the config's rules cannot join those that were saved: " + put.error());
    JournalRule(store_.journal, rule);
    store_.partition.CountChange();
  }
  return {};
}

Outcome<> Persistence::LoadAtStart() {
  const Nanos began = env_.clock.Steady();
  opens_loaded_log_ = env_.config.appendonly && EBB_TRY(log.ExistsOnDisk());
  if (!env_.config.appendonly && log.ExistsOnDisk().value_or(false)) {
    log::Warning("There is an append-only log here, which is not loaded: appendonly is off");
  }
  if (opens_loaded_log_) EBB_TRY(log.CheckOrigin());
  if (opens_loaded_log_) EBB_TRY(log.Load());
  else if (!EBB_TRY(env_.files.Exists(snapshots.path()))) return {};
  else EBB_TRY(dataset.LoadFile(Purpose::kSnapshot, snapshots.path()));
  log::Notice("DB loaded from {}: {} keys in {:.3f} seconds",
              opens_loaded_log_ ? "append only file" : "disk",
              store_.partition.keyspace.key_count(), InSeconds(env_.clock.Steady() - began));
  return {};
}

Outcome<> Persistence::PrepareToStop(FinalSave save) {
  if (state_.loading) return {};  // The files hold more than memory does.
  snapshots.Cancel();
  // In the middle of a script the data is not fit to save, but the journal ends before it.
  if (state_.busy()) return log.appender.SyncNow();
  EBB_TRY(log.Finish());
  if (Saves(save)) EBB_TRY(snapshots.Save());
  log.AwaitOrigin();
  return {};
}

bool Persistence::Saves(FinalSave save) const {
  return save == FinalSave::kAlways ||
         (save == FinalSave::kIfSavePoints && !env_.config.save.empty());
}

Outcome<> Persistence::WhileLoading(absl::FunctionRef<Outcome<>()> load) {
  state_.loading = true;
  Outcome<> outcome = load();
  state_.loading = state_.stopped;
  return outcome;
}

Outcome<> Persistence::AfterReplacingData() {
  snapshots.Cancel();
  return log.enabled() ? log.Restart() : Outcome<>();
}

Outcome<> Persistence::AfterFullSync() {
  Outcome<> logging = AfterReplacingData();
  store_.partition.CountChange();
  if (!log.enabled() && !env_.config.save.empty()) snapshots.Schedule();
  return logging;
}

void Persistence::AfterFlushingAll(bool is_nested) {
  snapshots.Cancel();
  if (env_.config.save.empty()) return;
  // Inside a transaction or script, more may follow that belongs with it.
  if (is_nested) snapshots.Schedule();
  else std::ignore = snapshots.Save();
}

Outcome<std::string> Persistence::Check(const Path& path) {
  std::vector<Path> files = {path};
  if (path.extension() == ".manifest") {
    files.clear();
    for (const Manifest::Part& part :
         EBB_TRY(LogDirectory::ReadManifest(env_.files, path)).Parts()) {
      files.push_back(path.parent_path() / part.name);
    }
  }
  EBB_TRY(WhileLoading([&]() -> Outcome<> {
    if (path.extension() == ".rdb") return dataset.LoadFile(Purpose::kSnapshot, path);
    const std::optional<TornTail> torn =
        EBB_TRY(ReplayLog(env_, store_, dispatcher_, dataset, files));
    if (!torn) return {};
    return Problem(
        Format("{} is sound up to offset {}, where its last record is cut short. "
               "Start-up drops that record, unless aof-load-truncated is off",
               torn->path.string(), torn->offset));
  }));
  const size_t keys = store_.partition.keyspace.key_count();
  return Format("{} is sound, and holds {} key{}", path.string(), keys, keys == 1 ? "" : "s");
}

// During the first load, Start() sees to it.
Outcome<> Persistence::FollowAppendOnly() {
  if (state_.loading || env_.config.appendonly == log.enabled()) return {};
  if (!env_.config.appendonly) {
    log.Close();
    return {};
  }
  return log.Restart();
}

Outcome<> Persistence::CheckMayMove() const {
  if (log.enabled()) return Problem("it cannot change while appendonly is on");
  return {};
}

void Persistence::Tick() {
  if (state_.loading) return;
  log.Tick();
  if (!child.running() && !log.rewriting()) snapshots.StartIfDue();
}

}  // namespace ebb
