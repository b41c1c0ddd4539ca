#include "server/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "acl/access_control.h"
#include "base/log.h"
#include "base/text/format.h"
#include "commands/admin/persistence_commands.h"
#include "commands/families.h"
#include "config/version.h"
#include "engine/engine.h"
#include "metrics/metrics_port.h"
#include "net/network.h"
#include "persist/persistence.h"
#include "replication/replication.h"
#include "script/scripting.h"
#include "server/process.h"
#include "server/signals.h"

namespace ebb {
namespace {

// Other settings' relative paths start from `dir`.
Outcome<> EnterDirectory(Settings& settings) {
  const auto enter = [&config = settings.config()]() -> Outcome<> {
    if (chdir(config.dir.c_str()) != 0) return SystemProblem("Could not enter " + config.dir);
    return {};
  };
  settings.OnChange("dir", enter);
  return enter();
}

Outcome<> StartLog(Settings& settings) {
  const auto set_level = [&config = settings.config()]() -> Outcome<> {
    log::SetLevel(config.loglevel);
    return {};
  };
  EBB_TRY(log::Open(settings.config().logfile));
  settings.OnChange("loglevel", set_level);
  return set_level();
}

// Clients must leave descriptors for the log and for snapshots.
void FitClientsToDescriptors(Settings& settings) {
  constexpr int64_t kOwnDescriptors = 32;
  constexpr int64_t kDescriptorsOfAReactor = 2;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);

  Config& config = settings.config();
  const int64_t spare = static_cast<int64_t>(std::min<rlim_t>(limit.rlim_max, INT64_MAX)) -
                        kOwnDescriptors - (kDescriptorsOfAReactor * (config.io_threads - 1));
  const int64_t most = std::max<int64_t>(spare, 1);
  if (config.maxclients > most) {
    log::Warning("maxclients is lowered from {} to {}, because 'ulimit -Hn' is {}",
                 config.maxclients, most, limit.rlim_max);
    config.maxclients = most;
  }
  settings.OnChange("maxclients", [&config, most]() -> Outcome<> {
    if (config.maxclients <= most) return {};
    return Problem(Format(
        "The operating system is not able to handle the specified number of clients, try with {}",
        most));
  });
}

uint64_t SecretSeed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

Outcome<> Serve(Settings& settings) {
  EBB_TRY(EnterDirectory(settings));
  EBB_TRY(StartLog(settings));
  Process process(settings.config());
  EBB_TRY(process.Detach());
  log::Notice("Ebb {} is starting", EbbVersion());
  settings.LogThoseWithoutMeaning();
  FitClientsToDescriptors(settings);

  const SystemClock clock;
  CommandTable commands = AllCommands();
  EBB_TRY(commands.Rename(settings.config().renamed_commands));
  Engine engine(settings, clock, commands, SecretSeed());
  EBB_TRY(engine.acl->Start());
  Scripting scripting(engine);
  Network network(engine);
  engine.services.network = &network;
  const Signals signals(engine, network.first_reactor());

  Reactor& reactor = network.first_reactor();
  const auto persistence =
      MakePersistence(engine, [&](std::function<void()> task) { reactor.Post(std::move(task)); });
  Replication replication(engine);

  // The data loads inside the first turn, from where it can answer clients.
  Outcome<> started;
  engine.loading = true;
  reactor.Post([&] {
    const Outcome<> loaded = persistence->Start();
    if (engine.stopped()) return;
    started = loaded;
    if (!started) return engine.Stop();
    log::Notice("Ready to accept connections");
    process.AnnounceReady();
  });
  EBB_TRY(network.Start());
  metrics::MetricsPort metrics_port(engine);
  EBB_TRY(metrics_port.Listen());
  process.WritePidFile();
  network.Run();
  process.AnnounceStop();
  metrics_port.Stop();
  if (!started && !settings.config().logfile.empty()) log::Warning("{}", started.error());
  EBB_TRY(started);
  log::Notice("Ebb has stopped");
#ifdef NDEBUG
  // The system frees gigabytes far sooner than destructors would. Debug builds check for leaks.
  std::exit(EXIT_SUCCESS);
#endif
  return {};
}

Outcome<std::string> CheckFile(Settings& settings, const std::string& path) {
  EBB_TRY(StartLog(settings));
  const SystemClock clock;
  CommandTable commands = AllCommands();
  EBB_TRY(commands.Rename(settings.config().renamed_commands));
  Engine engine(settings, clock, commands, SecretSeed());
  Scripting scripting(engine);
  const auto persistence = MakePersistence(engine, nullptr);
  const Engine::Turn turn(engine);
  return persistence->Check(path);
}

}  // namespace ebb
