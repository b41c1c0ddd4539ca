#include "server/parts.h"

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/log.h"
#include "persist/rdb/payload.h"

namespace ebb {
namespace {

LibraryAccess AccessTo(FunctionLibraries& libraries) {
  return {
      .codes = [&libraries] { return libraries.Codes(); },
      .replace = [&libraries](std::span<const std::string_view> codes) -> Outcome<> {
        if (!codes.empty()) return libraries.Load(codes, LoadPolicy::kFlush, true);
        libraries.Clear();
        return {};
      },
  };
}

}  // namespace

Parts::Parts(Settings& all_settings, const Clock& time_source, const FileSystem& file_system,
             const CommandTable& commands, uint64_t seed)
    : admin{env, state, sessions, store, acl, dispatcher, scripting, tls, persistence, replication},
      env{all_settings, time_source, file_system, commands},
      store(env, sessions, rdb::DumpValue, seed),
      persistence(env, state, sessions, store, dispatcher, AccessTo(scripting.libraries),
                  [this](std::function<void()> task) { post(std::move(task)); }) {
  state.run_id = store.partition.storage.random.HexDigits(40);
  state.pause.after_easing = [this] {
    store.partition.waiters.PauseEased();
    sessions.WakePostponed();
  };
  persistence.snapshots.after_saving = [this] { persistence.log.NoteSnapshot(); };
  persistence.log.appender.OnSynced([this] { replication.ReviewProgress(); });
  FollowSettings();
  ExtendSnapshots();
  env.timers.At(env.steady_now + kTickPeriod, [this] { Tick(); });
  env.stats.ReadRates(env.steady_now);
}

void Parts::FollowSettings() {
  const auto on_change = [this](std::initializer_list<std::string_view> names, auto act) {
    for (const std::string_view name : names) {
      env.settings.OnChange(name, [act]() -> Outcome<> {
        if constexpr (std::is_void_v<decltype(act())>) return act(), Outcome<>();
        else return act();
      });
    }
  };
  on_change({"maxmemory", "maxmemory-policy"}, [this] { store.partition.evictor.Reconsider(); });
  on_change({"requirepass"}, [this] { acl.FollowRequirepass(); });
  for (const Setting& setting : env.settings.table()) {
    if (setting.name.starts_with("tls-"))
      on_change({setting.name}, [this] { return tls.Reload(); });
  }
  on_change({"bind", "port", "tls-port"}, [this] { return network.Listen(); });
  on_change({"appendonly"}, [this] { return persistence.FollowAppendOnly(); });
  on_change({"dir"}, [this] { return persistence.CheckMayMove(); });
  on_change({"replica-read-only"}, [this] { replication.local_expiry.FollowRole(); });
}

// What other parts keep in a snapshot's auxiliary fields, or must do when one has been loaded.
void Parts::ExtendSnapshots() {
  static constexpr std::string_view kTokensField = "ebb-lock-tokens";
  TokenTable& tokens = store.partition.lock_tokens;
  persistence.dataset.before_writing = [this, &tokens](Purpose purpose, rdb::AuxFields& aux) {
    persistence.log.Stamp(purpose, aux);
    if (std::string saved = tokens.Save(); !saved.empty())
      aux.emplace(kTokensField, std::move(saved));
    replication.Stamp(purpose, aux);
  };
  persistence.dataset.after_installing = [this, &tokens](Purpose purpose,
                                                         const rdb::AuxFields& aux) {
    if (const auto saved = aux.find(kTokensField); saved != aux.end()) {
      if (const Outcome<> loaded = tokens.Load(saved->second); !loaded)
        log::Warning("Some locks will get new tokens: {}", loaded.error());
    }
    replication.AfterReplacingData(purpose);
  };
}

void Parts::Tick() {
  constexpr int64_t kLeasesSwept = 4096;
  env.timers.At(env.steady_now + kTickPeriod, [this] { Tick(); });
  env.stats.ReadRates(env.steady_now);
  sessions.limits.Patrol();
  store.partition.leases.Sweep(kLeasesSwept);
  persistence.Tick();
  replication.Tick();
}

}  // namespace ebb
