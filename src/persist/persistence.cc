#include "persist/persistence.h"

#include <chrono>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text/format.h"
#include "base/text/words.h"
#include "engine/engine.h"
#include "persist/log/replay.h"
#include "persist/rdb/payload.h"
#include "persist/saved_rules.h"

namespace ebb {
namespace {

void KeepLockTokens(Dataset& dataset, TokenTable& tokens) {
  static constexpr std::string_view kField = "ebb-lock-tokens";
  dataset.KeepInAux(
      [&tokens](Purpose /*purpose*/, rdb::AuxFields& aux) {
        if (std::string saved = tokens.Save(); !saved.empty())
          aux.emplace(kField, std::move(saved));
      },
      [&tokens](Purpose /*purpose*/, const rdb::AuxFields& aux) {
        const auto saved = aux.find(kField);
        if (saved == aux.end()) return;
        if (const Outcome<> loaded = tokens.Load(saved->second); !loaded)
          log::Warning("Some locks will get new tokens: {}", loaded.error());
      });
}

}  // namespace

Persistence::Persistence(Engine& engine, LibraryAccess libraries, Post post)
    : child(engine),
      dataset(engine, std::move(libraries)),
      snapshots(engine, dataset, child),
      log(engine, dataset, child, snapshots, std::move(post)),
      engine_(engine) {
  engine.services.persistence = this;
  engine.services.dump_value = rdb::DumpValue;
  KeepLockTokens(dataset, engine.lock_tokens);
  engine.EveryTick([this] { Tick(); });
  engine.settings.OnChange("appendonly", [this] { return FollowAppendOnly(); });
  engine.settings.OnChange("dir", [this]() -> Outcome<> {
    if (log.enabled()) return Problem("it cannot change while appendonly is on");
    return {};
  });
}

Outcome<> Persistence::Start() {
  const Config& config = engine_.config;
  if (config.appendonly) EBB_TRY(log.Claim());
  if (config.appendonly || !config.save.empty()) {
    EBB_TRY(snapshots.Claim());
    RemoveFile(DraftOf(snapshots.path()));
  }
  engine_.keyspace.rules().Adopt({});  // So that it shows which of the config's the files lack.
  EBB_TRY(WhileLoading([this] { return LoadAtStart(); }));
  snapshots.MarkUnchanged();
  // What was replayed is not this server's traffic.
  engine_.keyspace.stats() = {};
  for (CommandStats& tally : engine_.stats.commands) tally = {};
  engine_.stats.commands_processed = 0;
  for (ActiveRule& rule : engine_.keyspace.rules().all()) rule.tally = {};
  // A log that goes on is told of the config's rules. A new one has them in its base.
  if (config.appendonly && opens_loaded_log_) EBB_TRY(log.Open());
  EBB_TRY(ImposeConfiguredRules());
  if (!config.appendonly || opens_loaded_log_) return {};
  return log.ExistsOnDisk() ? log.Restart() : log.Open();
}

Outcome<> Persistence::ImposeConfiguredRules() {
  RuleBook& book = engine_.keyspace.rules();
  const std::vector<Rule> loaded(std::from_range, book.all());
  for (const Rule& rule : engine_.config.rules) {
    if (const Rule* saved = FindRule(loaded, rule.prefix)) {
      if (*saved == rule) continue;
      log::Warning("The config's rule for {} replaces the different one that was saved",
                   Quote(rule.prefix));
    }
    if (const Outcome<> put = book.Put(rule); !put)
      return Problem("the config's rules cannot join those that were saved: " + put.error());
    JournalRule(engine_.journal, rule);
    engine_.keyspace.CountChange();
  }
  return {};
}

Outcome<> Persistence::LoadAtStart() {
  const Nanos began = engine_.clock.Steady();
  opens_loaded_log_ = engine_.config.appendonly && log.ExistsOnDisk();
  if (!opens_loaded_log_ && log.ExistsOnDisk()) {
    log::Warning("There is an append-only log here, which is not loaded: appendonly is off");
  }
  if (opens_loaded_log_) EBB_TRY(log.CheckOrigin());
  if (opens_loaded_log_) EBB_TRY(log.Load());
  else if (!MayExist(snapshots.path())) return {};
  else EBB_TRY(dataset.LoadFile(Purpose::kSnapshot, snapshots.path()));
  log::Notice("DB loaded from {}: {} keys in {:.3f} seconds",
              opens_loaded_log_ ? "append only file" : "disk", engine_.keyspace.key_count(),
              InSeconds(engine_.clock.Steady() - began));
  return {};
}

Outcome<> Persistence::PrepareToStop(FinalSave save) {
  if (engine_.loading) return {};  // The files hold more than memory does.
  snapshots.Cancel();
  // In the middle of a script the data is not fit to save, but the journal ends before it.
  if (engine_.busy()) return log.appender.SyncNow();
  EBB_TRY(log.Finish());
  if (Saves(save)) EBB_TRY(snapshots.Save());
  log.AwaitOrigin();
  return {};
}

bool Persistence::Saves(FinalSave save) const {
  return save == FinalSave::kAlways ||
         (save == FinalSave::kIfSavePoints && !engine_.config.save.empty());
}

Outcome<> Persistence::WhileLoading(absl::FunctionRef<Outcome<>()> load) {
  engine_.loading = true;
  Outcome<> outcome = load();
  engine_.loading = engine_.stopped();
  return outcome;
}

Outcome<> Persistence::AfterReplacingData() {
  snapshots.Cancel();
  return log.enabled() ? log.Restart() : Outcome<>();
}

Outcome<> Persistence::AfterFullSync() {
  Outcome<> logging = AfterReplacingData();
  engine_.keyspace.CountChange();
  if (!log.enabled() && !engine_.config.save.empty()) snapshots.Schedule();
  return logging;
}

void Persistence::AfterFlushingAll(bool is_nested) {
  snapshots.Cancel();
  if (engine_.config.save.empty()) return;
  // Inside a transaction or script, more may follow that belongs with it.
  if (is_nested) snapshots.Schedule();
  else std::ignore = snapshots.Save();
}

Outcome<std::string> Persistence::Check(const Path& path) {
  std::vector<Path> files = {path};
  if (path.extension() == ".manifest") {
    files.clear();
    for (const Manifest::Part& part : EBB_TRY(LogDirectory::ReadManifest(path)).Parts()) {
      files.push_back(path.parent_path() / part.name);
    }
  }
  EBB_TRY(WhileLoading([&]() -> Outcome<> {
    if (path.extension() == ".rdb") return dataset.LoadFile(Purpose::kSnapshot, path);
    const std::optional<TornTail> torn = EBB_TRY(ReplayLog(engine_, dataset, files));
    if (!torn) return {};
    return Problem(
        Format("{} is sound up to offset {}, where its last record is cut short. "
               "Start-up drops that record, unless aof-load-truncated is off",
               torn->path.string(), torn->offset));
  }));
  const size_t keys = engine_.keyspace.key_count();
  return Format("{} is sound, and holds {} key{}", path.string(), keys, keys == 1 ? "" : "s");
}

// During the first load, Start() sees to it.
Outcome<> Persistence::FollowAppendOnly() {
  if (engine_.loading || engine_.config.appendonly == log.enabled()) return {};
  if (!engine_.config.appendonly) {
    log.Close();
    return {};
  }
  return log.Restart();
}

void Persistence::Tick() {
  if (engine_.loading) return;
  log.Tick();
  if (!child.running() && !log.rewriting()) snapshots.StartIfDue();
}

}  // namespace ebb
