// Snapshots and the log: their commands, DEBUG's levers and INFO's section.
#include "commands/admin/persistence_commands.h"

#include <chrono>
#include <span>

#include "admin/context.h"
#include "base/log.h"
#include "base/text/format.h"
#include "commands/admin/info.h"
#include "persist/saved_rules.h"

namespace ebb {
namespace {

constexpr const char* kSaveInProgress = "ERR Background save already in progress";

Persistence& Files(const AdminCall& call) { return call.admin.persistence; }

Status Answer(Call& call, const Outcome<>& outcome, std::string_view success = "OK") {
  if (!outcome) return call.FailWith("ERR " + outcome.error());
  return call.reply.Simple(success);
}

Status Save(AdminCall& call) {
  if (Files(call).snapshots.in_progress()) return Fail(kSaveInProgress);
  return Answer(call, Files(call).snapshots.Save());
}

Status BackgroundSave(AdminCall& call) {
  Args args = call.args.From(1);
  const bool may_wait = args.Eat("SCHEDULE") || call.nested();
  if (!args.empty()) return Fail(errors::kSyntax);
  Persistence& files = Files(call);
  if (files.snapshots.in_progress()) return Fail(kSaveInProgress);
  if (!files.child.running() && !files.log.rewriting() && !call.nested()) {
    return Answer(call, files.snapshots.SaveInBackground(), "Background saving started");
  }
  if (!may_wait) {
    return Fail(
        "ERR Another child process is active (AOF?): can't BGSAVE right now. Use BGSAVE SCHEDULE "
        "in order to schedule a BGSAVE whenever possible.");
  }
  files.snapshots.Schedule();
  return call.reply.Simple("Background saving scheduled");
}

Status RewriteLog(AdminCall& call) {
  Persistence& files = Files(call);
  if (files.log.rewriting()) {
    return Fail("ERR Background append only file rewriting already in progress");
  }
  const Outcome<> outcome = files.log.Rewrite();
  return Answer(call, outcome,
                files.log.scheduled() || call.nested()
                    ? "Background append only file rewriting scheduled"
                    : "Background append only file rewriting started");
}

Status LastSave(AdminCall& call) {
  return call.reply.Integer(Files(call).snapshots.last_saved() / 1000);
}

Status CheckMayLoad(const AdminCall& call) {
  if (call.admin.state.loading) return Fail(errors::kLoadingData);
  if (call.nested()) return Fail("ERR Command not allowed inside a transaction");
  return {};
}

// Adds what the server holds to a snapshot. Where both have a key or library, the snapshot's stands
// if they `may_overlap`. Its rules always do.
Outcome<> AddPresentData(AdminContext& admin, rdb::Snapshot& snapshot, bool may_overlap) {
  Keyspace& keyspace = admin.store.partition.keyspace;
  keyspace.RevealMembers();
  snapshot.tables.resize(std::max(snapshot.tables.size(), keyspace.open_db_count()));
  bool overlaps = false;
  for (const Db& db : keyspace.open_dbs()) {
    Owned<Table>& table = snapshot.tables[db.index()];
    if (!table) table = keyspace.NewTable();
    db.table().ForEach([&](const Entry& entry) {
      EntryRef ref = table->Find(keyspace.storage().hash(entry.key()));
      overlaps |= ref.exists();
      if (ref.exists()) return;
      ref.AssignCopy(entry);
      if (db.blessings().Has(entry.key()))
        snapshot.blessings[db.index()].Add(keyspace.storage(), ref.key());
    });
  }
  if (overlaps && !may_overlap) return Problem("it holds a key that exists already");

  std::string& rules = snapshot.aux[std::string(kRulesField)];
  rules.insert(0, FormatRules(admin.store.rules));
  EBB_TRY(ParseRules(rules));  // Before the libraries change.

  FunctionLibraries& libraries = admin.scripting.libraries;
  const std::vector<std::string_view> saved(snapshot.libraries.begin(), snapshot.libraries.end());
  EBB_TRY(libraries.Load(saved, may_overlap ? LoadPolicy::kReplace : LoadPolicy::kAppend, true));
  const std::vector<std::string_view> all = libraries.Codes();
  snapshot.libraries.assign(all.begin(), all.end());
  return {};
}

int64_t Seconds(std::optional<Nanos> time) { return time ? *time / std::chrono::seconds(1) : -1; }

void DescribeJob(const AdminContext& admin, const JobRecord& record, std::string_view last_time,
                 std::string_view current_time, std::string_view status, std::string_view runs,
                 InfoText& out) {
  out.Add(last_time, Seconds(record.last_took));
  out.Add(current_time, record.began ? Seconds(admin.env.steady_now - *record.began) : -1);
  out.Add(status, record.failures_in_a_row == 0 ? "ok" : "err");
  out.Add(runs, record.runs);
  out.Add(Format("{}_consecutive_failures", runs), record.failures_in_a_row);
}

void DescribeLoad(const Dataset::Progress& progress, InfoText& out) {
  out.Add("loading_start_time", progress.began / 1000);
  out.Add("loading_total_bytes", progress.total_bytes);
  out.Add("loading_loaded_bytes", progress.loaded_bytes);
  out.Add("loading_loaded_perc",
          100.0 * static_cast<double>(progress.loaded_bytes) /
              static_cast<double>(std::max<uint64_t>(progress.total_bytes, 1)));
}

// clang-format off
constexpr Command kPersistenceRows[] = {
    {.name = "save", .run = Save, .arity = 1,
     .flags = kAdmin | kNoScript | kNoAsyncLoading | kNoMulti,
     .summary = "Writes a snapshot, while every client waits."},
    {.name = "bgsave", .run = BackgroundSave, .arity = AtLeast(1),
     .flags = kAdmin | kNoScript | kNoAsyncLoading,
     .syntax = "[SCHEDULE]", .summary = "Writes a snapshot in a child process."},
    {.name = "bgrewriteaof", .run = RewriteLog, .arity = 1,
     .flags = kAdmin | kNoScript | kNoAsyncLoading,
     .summary = "Replaces the log with a snapshot and the writes that follow it."},
    {.name = "lastsave", .run = LastSave, .arity = 1,
     .flags = kLoading | kStale | kFast, .acl = Acl::kAdmin | Acl::kDangerous,
     .summary = "Gives the Unix time of the last snapshot."},
};
// clang-format on

}  // namespace

std::span<const Command> PersistenceCommands() { return kPersistenceRows; }

void SaveAfterFlushAll(const AdminCall& call) {
  if (!call.admin.state.loading) Files(call).AfterFlushingAll(call.nested() || call.replaying());
}

Status DebugReload(AdminCall& call) {
  bool saves = true, flushes = true, merges = false;
  for (Args args = call.args.From(2); !args.empty();) {
    if (args.Eat("NOSAVE")) saves = false;
    else if (args.Eat("NOFLUSH")) flushes = false;
    else if (args.Eat("MERGE")) merges = true;
    else return Fail("ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.");
  }
  const auto amend = [&](rdb::Snapshot& snapshot) {
    return flushes ? Outcome<>() : AddPresentData(call.admin, snapshot, merges);
  };
  EBB_TRY(CheckMayLoad(call));
  Persistence& files = Files(call);
  return Answer(call, files.WhileLoading([&]() -> Outcome<> {
    files.snapshots.Cancel();
    if (saves) EBB_TRY(files.snapshots.Save());
    const Outcome<> loaded =
        files.dataset.LoadFile(Purpose::kSnapshot, files.snapshots.path(), amend);
    if (!loaded) return Problem("Error trying to load the RDB dump: " + loaded.error());
    files.snapshots.MarkUnchanged();
    return saves ? Outcome<>() : files.AfterReplacingData();
  }));
}

Status DebugLoadLog(AdminCall& call) {
  EBB_TRY(CheckMayLoad(call));
  Persistence& files = Files(call);
  return Answer(call, files.WhileLoading([&]() -> Outcome<> {
    if (!files.log.ExistsOnDisk()) return Problem("there is no append-only log");
    EBB_TRY(files.dataset.Install(Purpose::kLogBase, {}));
    return files.log.Load();
  }));
}

void info::Persistence(AdminContext& admin, InfoText& out) {
  const ebb::Persistence& files = admin.persistence;
  out.Add("loading", admin.state.loading);
  out.Add("async_loading", false);
  if (admin.state.loading) DescribeLoad(files.dataset.progress(), out);

  out.Add("rdb_changes_since_last_save", files.snapshots.unsaved_changes());
  out.Add("rdb_bgsave_in_progress",
          files.snapshots.in_progress() || files.child.IsFor(Purpose::kReplica));
  out.Add("rdb_last_save_time", files.snapshots.last_saved() / 1000);
  DescribeJob(admin, files.snapshots.record(), "rdb_last_bgsave_time_sec",
              "rdb_current_bgsave_time_sec", "rdb_last_bgsave_status", "rdb_saves", out);
  out.Add("rdb_last_load_keys_expired", files.dataset.due_keys_loaded());
  out.Add("rdb_last_load_keys_loaded",
          files.dataset.keys_loaded() - files.dataset.due_keys_loaded());

  const AppendLog& log = files.log;
  out.Add("aof_enabled", log.enabled());
  out.Add("aof_rewrite_in_progress", log.rewriting() && !log.scheduled());
  out.Add("aof_rewrite_scheduled", log.scheduled());
  DescribeJob(admin, log.record(), "aof_last_rewrite_time_sec", "aof_current_rewrite_time_sec",
              "aof_last_bgrewrite_status", "aof_rewrites", out);
  out.Add("aof_last_write_status", admin.sessions.durability.failure().empty() ? "ok" : "err");
  if (!log.enabled()) return;
  out.Add("aof_current_size", log.size());
  out.Add("aof_base_size", log.size_after_rewrite());
  out.Add("aof_pending_rewrite", log.scheduled());
  out.Add("aof_buffer_length", log.appender.unwritten_bytes());
  out.Add("aof_pending_bio_fsync", log.appender.syncing());
}

}  // namespace ebb
