#include "persist/log/append_log.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/text/format.h"
#include "persist/log/replay.h"

namespace ebb {

AppendLog::AppendLog(Env& env, ServerState& state, Sessions& sessions, Store& store,
                     Dispatcher& dispatcher, Dataset& dataset, Child& child, Snapshots& snapshots,
                     Post post)
    : worker_(std::move(post)),
      appender(env, sessions, store, worker_, child),
      env_(env),
      state_(state),
      store_(store),
      dispatcher_(dispatcher),
      dataset_(dataset),
      child_(child),
      snapshots_(snapshots),
      directory_(env.files, env.config) {}

void AppendLog::Stamp(Purpose purpose, rdb::AuxFields& aux) {
  if (is_current() && purpose == Purpose::kSnapshot) directory_.Stamp(aux, id_, snapshots_.path());
}

Outcome<> AppendLog::Claim() {
  EBB_TRY(lock_.Take(env_.files, env_.config.dir, env_.config.appenddirname));
  directory_ = LogDirectory(env_.files, env_.config);
  return {};
}

Outcome<> AppendLog::CheckOrigin() const {
  return directory_.CheckOriginOf(snapshots_.path(), env_.settings.Mentioned("appendonly"));
}

Outcome<> AppendLog::Load() {
  EBB_TRY(appender.SyncNow());
  std::vector<Path> files;
  for (const Manifest::Part& part : EBB_TRY(directory_.ReadManifest()).Parts()) {
    files.push_back(directory_.PathOf(part));
  }
  if (files.empty()) files.push_back(directory_.single_file_path());

  const std::optional<TornTail> torn =
      EBB_TRY(ReplayLog(env_, store_, dispatcher_, dataset_, files));
  if (!torn) return {};
  const std::string name = torn->path.string();
  if (!env_.config.aof_load_truncated) {
    return Problem(
        Format("cannot load {}: at offset {}: the last record is cut short, and "
               "aof-load-truncated is off",
               name, torn->offset));
  }
  log::Warning("The last record of {0} is cut short. Moving {1} bytes from offset {2} to {0}.torn",
               name, torn->size, torn->offset);
  return CutOff(env_.files, *torn);
}

Outcome<> AppendLog::Open() {
  EBB_TRY(ReadDirectory());
  enabled_ = true;
  if (!EBB_TRY(ExistsOnDisk())) return RewriteNow();
  EBB_TRY(directory_.Sync());
  if (manifest_.Parts().empty()) manifest_ = EBB_TRY(directory_.AdoptSingleFile());
  if (manifest_.increments.empty()) {
    manifest_.increments.push_back(manifest_.NextIncrement(directory_.stem()));
    EBB_TRY(directory_.CreateEmpty(manifest_.increments.back()));
    EBB_TRY(directory_.WriteManifest(manifest_));
  }
  if (EBB_TRY(directory_.ReadId()).empty()) EBB_TRY(directory_.WriteOrigin(id_, snapshots_.path()));
  directory_.Sweep(manifest_);
  EBB_TRY(AppendTo(manifest_.increments.back()));
  appender.MarkListed();
  Measure();
  return {};
}

Outcome<> AppendLog::Restart() {
  Abandon();
  if (!enabled_) EBB_TRY(ReadDirectory());
  appender.Suspend();
  enabled_ = wanted_ = true;
  if (!child_.running()) Prepare();
  return {};
}

void AppendLog::Close() {
  Abandon();
  appender.Close();
  enabled_ = wanted_ = false;
}

Outcome<> AppendLog::Finish() {
  Abandon();
  if (!enabled_) return {};
  if (appender.listed() && !appender.lost_data()) return appender.SyncNow();
  EBB_TRY(ReadDirectory());
  Outcome<> rewritten = RewriteNow();
  if (!rewritten) appender.GiveUp(rewritten.error());
  return rewritten;
}

Outcome<> AppendLog::Rewrite() {
  if (!enabled_) EBB_TRY(ReadDirectory());
  wanted_ = true;
  if (!child_.running()) Prepare();
  return {};
}

void AppendLog::Tick() {
  const bool lacked_room = appender.unwritten_bytes() > 0;
  appender.Tick();
  // However many rewrites have failed, one is worth trying now.
  if (lacked_room && appender.unwritten_bytes() == 0 && appender.has_gap() && !rewriting())
    wanted_ = true;
  if (child_.running()) return;
  if (phase_ == Phase::kPrepared) Fork();
  else if (phase_ == Phase::kIdle && (wanted_ || IsRewriteDue())) Prepare();
}

// If this fails, the previous snapshot merely passes for the latest.
void AppendLog::NoteSnapshot() {
  if (!is_current()) return;
  worker_.Run([directory = directory_, id = id_, snapshot = snapshots_.path()] {
    return directory.WriteOrigin(id, snapshot);
  });
}

Outcome<> AppendLog::ReadDirectory() {
  EBB_TRY(Claim());
  EBB_TRY(ReadManifest());
  id_ = EBB_TRY(directory_.ReadId());
  if (id_.empty()) id_ = store_.partition.storage.random.HexDigits(32);
  return {};
}

// A rewrite that failed or was abandoned may have got as far as changing it.
Outcome<> AppendLog::ReadManifest() {
  worker_.Drain();
  manifest_ = EBB_TRY(directory_.ReadManifest());
  manifest_in_doubt_ = false;
  return {};
}

bool AppendLog::IsRewriteDue() const {
  if (!enabled_ || !record_.MayStartByItself(env_.steady_now)) return false;
  if (appender.unwritten_bytes() > 0) return false;
  if (!appender.listed() || appender.lost_data()) return true;
  const uint64_t percentage = env_.config.auto_aof_rewrite_percentage;
  return percentage != 0 && std::cmp_greater(size(), env_.config.auto_aof_rewrite_min_size) &&
         (size() - size_at_offset_) * 100 / std::max<uint64_t>(size_at_offset_, 1) >= percentage;
}

void AppendLog::Prepare() {
  wanted_ = false;
  phase_ = Phase::kPreparing;
  record_.Begin(env_.steady_now);
  // The new files must not take the names of any that are listed.
  if (const Outcome<> read = manifest_in_doubt_ ? ReadManifest() : Outcome<>(); !read)
    return Conclude(read);
  planned_ = {.base = manifest_.NextBase(directory_.stem())};
  if (!enabled_) {
    const Manifest::Part base = *planned_.base;
    RunStep([directory = directory_, base] { return directory.CreateEmpty(base); },
            [this] { Fork(); });
    return;
  }
  const Manifest::Part increment = manifest_.NextIncrement(directory_.stem());
  planned_.increments = {increment};
  Manifest meanwhile = manifest_;
  meanwhile.increments.push_back(increment);
  const bool continues = appender.listed();
  RunStep(
      [=, directory = directory_]() -> Outcome<> {
        EBB_TRY(directory.CreateEmpty(increment));
        return continues ? directory.WriteManifest(meanwhile) : Outcome<>();
      },
      [=, this] {
        if (continues) manifest_ = meanwhile;
        Fork();
      });
}

void AppendLog::Fork() {
  phase_ = Phase::kPrepared;
  store_.journal.Flush();
  if (child_.running() || state_.busy()) return;
  // A record's two halves must go to one file.
  if (appender.listed() && appender.unwritten_bytes() > 0) return;
  // The gap came after the new increment was listed. Nothing may be replayed across one.
  if (appender.has_gap() && std::ranges::contains(manifest_.increments, planned_.increments.back()))
    return Abandon();
  phase_ = Phase::kWritingBase;
  Outcome<> started = enabled_ ? AppendTo(planned_.increments.back()) : Outcome<>();
  if (started) {
    const Path base = directory_.PathOf(*planned_.base);
    started = child_.Start({
        .purpose = Purpose::kLogBase,
        .work = [this, base] { return dataset_.WriteFile(Purpose::kLogBase, base); },
        .done = [this](const Outcome<>& outcome) { outcome ? List() : Conclude(outcome); },
    });
  }
  if (started) log::Notice("Background append only file rewriting started");
  else Conclude(started);
}

void AppendLog::List() {
  phase_ = Phase::kListing;
  RunStep(ListingJob(), [this] {
    manifest_ = planned_;
    if (enabled_) appender.MarkListed();
    Measure();
    Conclude({});
  });
}

Worker::Job AppendLog::ListingJob() const {
  return [directory = directory_, planned = planned_, id = id_,
          snapshot = snapshots_.path()]() -> Outcome<> {
    // A first log must not be found without its origin. An older log may not supersede the
    // snapshot, so the origin must not say so until that log has been replaced.
    const bool is_first = !EBB_TRY(directory.HasLog());
    if (is_first) EBB_TRY(directory.WriteOrigin(id, snapshot));
    EBB_TRY(directory.WriteManifest(planned));
    Outcome<> noted = is_first ? Outcome<>() : directory.WriteOrigin(id, snapshot);
    directory.Sweep(planned);  // Even if that failed, or each retry would leave a base behind.
    return noted;
  };
}

void AppendLog::Conclude(const Outcome<>& outcome) {
  record_.End(env_.steady_now, outcome.has_value());
  const Phase reached = std::exchange(phase_, Phase::kIdle);
  if (outcome) {
    log::Notice("Background AOF rewrite finished successfully");
    return;
  }
  log::Warning("The rewrite of the log failed: {}", outcome.error());
  if (reached == Phase::kWritingBase) env_.files.Remove(DraftOf(directory_.PathOf(*planned_.base)));
  if (!appender.listed()) appender.GiveUp(outcome.error());
}

void AppendLog::Abandon() {
  if (child_.IsFor(Purpose::kLogBase)) {
    child_.Kill();
    env_.files.Remove(DraftOf(directory_.PathOf(*planned_.base)));
  }
  if (phase_ == Phase::kListing) worker_.Drain();
  ++attempt_;
  phase_ = Phase::kIdle;
  record_.began.reset();
}

void AppendLog::RunStep(Worker::Job job, std::function<void()> next) {
  manifest_in_doubt_ = true;
  worker_.Run(std::move(job),
              [this, attempt = attempt_, next = std::move(next)](const Outcome<>& outcome) {
                if (attempt != attempt_) return;
                manifest_in_doubt_ = !outcome;
                outcome ? next() : Conclude(outcome);
              });
}

Outcome<> AppendLog::AppendTo(const Manifest::Part& increment) {
  appender.SwitchTo(
      EBB_TRY(env_.files.OpenFile(directory_.PathOf(increment), O_WRONLY | O_APPEND)));
  return {};
}

// In this process, where no client is waiting.
Outcome<> AppendLog::RewriteNow() {
  planned_ = {manifest_.NextBase(directory_.stem()), {manifest_.NextIncrement(directory_.stem())}};
  EBB_TRY(directory_.CreateEmpty(planned_.increments.back()));
  EBB_TRY(dataset_.WriteFile(Purpose::kLogBase, directory_.PathOf(*planned_.base)));
  manifest_in_doubt_ = true;
  EBB_TRY(ListingJob()());
  manifest_in_doubt_ = false;
  manifest_ = planned_;
  appender.Suspend();
  EBB_TRY(AppendTo(manifest_.increments.back()));
  appender.MarkListed();
  Measure();
  return {};
}

void AppendLog::Measure() {
  size_at_offset_ = directory_.SizeOf(manifest_);
  sized_offset_ = appender.offset();
}

}  // namespace ebb
