#include "persist/dataset.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "base/log.h"
#include "base/text/words.h"
#include "config/version.h"
#include "persist/file_input.h"
#include "persist/saved_rules.h"

namespace ebb {

Dataset::Dataset(Env& env, ServerState& state, Store& store, Dispatcher& dispatcher,
                 LibraryAccess libraries)
    : env_(env),
      state_(state),
      store_(store),
      dispatcher_(dispatcher),
      libraries_(std::move(libraries)) {}

bool Dataset::Write(Purpose purpose, const rdb::Sink& sink, rdb::Scope scope) const {
  rdb::AuxFields aux = {
      {"ebb-ver", std::string(EbbVersion())},
      {"redis-ver", std::string(kRedisVersion)},
      {"redis-bits", "64"},
      {"ctime", std::to_string(store_.partition.keyspace.now() / 1000)},
      {"used-mem", std::to_string(store_.partition.storage.used_bytes())},
      {"aof-base", purpose == Purpose::kLogBase ? "1" : "0"},
  };
  if (scope == rdb::Scope::kEverything) {
    aux.emplace(kRulesField, FormatRules(store_.rules));
    before_writing(purpose, aux);
  }
  return rdb::WriteSnapshot(store_.partition.keyspace, aux, libraries_.codes(), sink, scope);
}

Outcome<> Dataset::WriteFile(Purpose purpose, const Path& path) const {
  return env_.files.WriteWhole(path, [&](const rdb::Sink& sink) { return Write(purpose, sink); });
}

Outcome<> Dataset::Install(Purpose purpose, rdb::Snapshot snapshot) {
  std::optional<std::vector<Rule>> rules;
  if (const auto field = snapshot.aux.find(kRulesField); field != snapshot.aux.end())
    rules = EBB_TRY(ParseRules(field->second));
  EBB_TRY(libraries_.replace(
      std::vector<std::string_view>(snapshot.libraries.begin(), snapshot.libraries.end())));
  Keyspace& keyspace = store_.partition.keyspace;
  snapshot.tables.resize(std::max(snapshot.tables.size(), keyspace.open_db_count()));
  for (size_t index = 0; index < snapshot.tables.size(); ++index) {
    Owned<Table>& table = snapshot.tables[index];
    if (!table && !keyspace.IsOpen(index)) continue;
    keyspace.Install(keyspace.db(index), table ? std::move(table) : keyspace.NewTable(),
                     std::move(snapshot.blessings[index]));
  }
  if (rules) ReplaceRules(purpose, *rules);
  keys_loaded_ = snapshot.keys;
  due_keys_loaded_ = snapshot.due_keys;
  for (const std::string& what : snapshot.passed_over) {
    log::Warning("The snapshot has {}, which Ebb does not load", what);
  }
  store_.partition.Commit();
  after_installing(purpose, snapshot.aux);
  return {};
}

void Dataset::ReplaceRules(Purpose purpose, std::span<const Rule> rules) {
  RuleBook& book = store_.rules;
  for (const Rule& own : book.all()) {
    if (purpose == Purpose::kReplica && FindRule(rules, own.prefix) == nullptr)
      log::Warning("Dropping the rule for {}, which the primary does not have", Quote(own.prefix));
  }
  book.Adopt(rules);
  store_.partition.evictor.Reconsider();
}

Outcome<> Dataset::LoadFile(Purpose purpose, const Path& path,
                            const std::function<Outcome<>(rdb::Snapshot&)>& amend) {
  const uint64_t size = EBB_TRY(env_.files.SizeOf(path));
  rdb::Input in = EBB_TRY(Open(path, size));
  Outcome<rdb::Snapshot> snapshot = rdb::ReadSnapshot(in, store_.partition.keyspace);
  if (snapshot && amend) EBB_TRY(amend(*snapshot));
  const Outcome<> installed =
      snapshot ? Install(purpose, std::move(*snapshot)) : Problem(snapshot.error());
  if (!installed) return Problem("cannot load " + path.string() + ": " + installed.error());
  return {};
}

Outcome<rdb::Input> Dataset::Open(const Path& path, uint64_t size) {
  constexpr Nanos kReportPeriod = std::chrono::seconds(2);
  progress_ = {.began = env_.clock.Now(), .total_bytes = size};
  auto before_read = [=, this,
                      reported = env_.clock.Steady()](uint64_t loaded) mutable -> Outcome<> {
    progress_.loaded_bytes = loaded;
    if (loaded == 0) return {};
    if (const Nanos now = env_.clock.Steady(); now - reported >= kReportPeriod) {
      reported = now;
      log::Notice("Loading {}: {}%", path.string(), 100 * loaded / size);
    }
    dispatcher_.lock.ServeWhileBusy(errors::kLoadingData);
    if (state_.stopped) return Problem("the server was stopped");
    return {};
  };
  return ReadInSteps(env_.files, path, size, env_.config.loading_process_events_interval_bytes,
                     before_read);
}

}  // namespace ebb
