#include "server/server.h"

#include <sys/resource.h>

#include <cstdlib>
#include <random>

#include "base/log.h"
#include "commands/families.h"
#include "config/version.h"
#include "engine/engine.h"
#include "net/network.h"
#include "script/scripting.h"
#include "server/signals.h"

namespace ebb {
namespace {

Outcome<> StartLog(Settings& settings) {
  const auto set_level = [&config = settings.config()]() -> Outcome<> {
    log::SetLevel(config.loglevel);
    return {};
  };
  EBB_TRY(log::Open(settings.config().logfile));
  settings.OnChange("loglevel", set_level);
  return set_level();
}

void AllowAllDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

uint64_t SecretSeed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

Outcome<> Serve(Settings& settings) {
  EBB_TRY(StartLog(settings));
  log::Notice("Ebb {} is starting", EbbVersion());
  settings.LogThoseWithoutMeaning();
  AllowAllDescriptors();

  const SystemClock clock;
  const CommandTable commands = AllCommands();
  Engine engine(settings, clock, commands, SecretSeed());
  Scripting scripting(engine);
  Network network(engine);
  engine.services.network = &network;
  const Signals signals(engine, network.first_reactor());

  EBB_TRY(network.Listen());
  log::Notice("Ready to accept connections");
  network.Run();
  log::Notice("Ebb has stopped");
#ifdef NDEBUG
  // The system frees gigabytes far sooner than destructors would. Debug builds check for leaks.
  std::exit(EXIT_SUCCESS);
#endif
  return {};
}

}  // namespace ebb
