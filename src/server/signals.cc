#include "server/signals.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

#include <csignal>
#include <tuple>

#include "base/log.h"
#include "replication/replication.h"

namespace ebb {
namespace {

Shutdown::Options OptionsFor(Flags<ShutdownOption> chosen) {
  using enum ShutdownOption;
  Shutdown::Options options = {.now = chosen.HasAny(kNow), .force = chosen.HasAny(kForce)};
  if (chosen.HasAny(kSave)) options.save = Persistence::FinalSave::kAlways;
  if (chosen.HasAny(kNoSave)) options.save = Persistence::FinalSave::kNever;
  return options;
}

}  // namespace

Signals::Signals(Engine& engine, Reactor& reactor) : engine_(engine), reactor_(reactor) {
  for (const int ignored : {SIGPIPE, SIGHUP, SIGXFSZ}) std::signal(ignored, SIG_IGN);
  sigset_t stopping;
  sigemptyset(&stopping);
  sigaddset(&stopping, SIGTERM);
  sigaddset(&stopping, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  descriptor_ = Descriptor(signalfd(-1, &stopping, SFD_NONBLOCK | SFD_CLOEXEC));
  reactor.poller().Watch(descriptor_.get(), EPOLLIN, this);
}

void Signals::OnReady(uint32_t /*events*/) {
  signalfd_siginfo signal{};
  if (read(descriptor_.get(), &signal, sizeof signal) <= 0) return;
  const bool is_interrupt = signal.ssi_signo == SIGINT;
  log::Notice("Received {}; shutting down", is_interrupt ? "SIGINT" : "SIGTERM");
  reactor_.Post([this, is_interrupt] {
    Shutdown& shutdown = engine_.services.replication->shutdown;
    const Config& config = engine_.config;
    Shutdown::Options options =
        OptionsFor(is_interrupt ? config.shutdown_on_sigint : config.shutdown_on_sigterm);
    options.now |= is_interrupt && shutdown.waiting();  // A second Ctrl-C cuts the wait short.
    std::ignore = shutdown.Begin(options);  // A failure is in the log, and the server goes on.
  });
}

}  // namespace ebb
