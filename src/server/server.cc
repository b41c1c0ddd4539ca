#include "server/server.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "base/log.h"
#include "base/text/format.h"
#include "commands/families.h"
#include "config/version.h"
#include "metrics/metrics_port.h"
#include "server/parts.h"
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
  Parts parts(settings, clock, kSystemFiles, commands, SecretSeed());
  EBB_TRY(parts.acl.Start());
  Reactor& reactor = parts.network.first_reactor();
  const Signals signals(settings.config(), parts.replication.shutdown, reactor);
  metrics::MetricsPort metrics_port(parts.admin);
  for (const std::string_view name : {"metrics-bind", "metrics-port"})
    settings.OnChange(name, [&] { return metrics_port.Listen(); });

  // The data loads inside the first turn, from where it can answer clients.
  Outcome<> started;
  parts.state.loading = true;
  reactor.Post([&] {
    const Outcome<> loaded = parts.persistence.Start();
    if (parts.state.stopped) return;
    started = loaded;
    parts.state.stopped = !started;
    if (!started) return;
    log::Notice("Ready to accept connections");
    process.AnnounceReady();
  });
  EBB_TRY(parts.tls.Load());
  EBB_TRY(parts.network.Listen());
  EBB_TRY(metrics_port.Listen());
  process.WritePidFile();
  parts.network.Run();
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
  Parts parts(settings, clock, kSystemFiles, commands, SecretSeed());
  const Turn turn(parts.dispatcher.lock);
  return parts.persistence.Check(path);
}

}  // namespace ebb
